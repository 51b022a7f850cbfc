"""Headlines for several readers of each article, against batched `transformers.generate`."""

import argparse
import os
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import polars as pl
import torch

from benchmarks.harness import report, require, timed
from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.backends.local import CausalSummarizer
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.cleaning import clean
from perducer_core.text.words import content_words

NEWS = Path(__file__).parent.parent / "data/raw/sample/news.tsv"
WORDS, READERS, CUES = 550, 5, 10
GREEDY = Decoding(
    "headline", 10, max_new_tokens=25, temperature=0, top_p=1, steering=0, seed=0, language="en"
)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks generate", description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--articles", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=10, help="for both sides")
    options = parser.parse_args(arguments)
    requests = make_requests(options.articles)
    summarizer = CausalSummarizer(
        SummarizerSettings(backend="causal", model=options.model, batch_size=options.batch_size), GREEDY
    )

    with tempfile.TemporaryDirectory() as folder:
        # Neither side is charged for loading the model and the sentence splitter.
        os.environ["PERDUCER_CACHE"] = folder
        summarizer.summarize([Request("", "A storm shut the port.", ("storm",))])
        ours = timed(lambda: summarizer.summarize(requests))
        prompts = [summarizer.encode(prompt.text) for prompt in summarizer.prompts(requests)]
    baseline = timed(lambda: batched_generate(summarizer, prompts))

    require(ours.result == baseline.result, f"the headlines differ: {ours.result} and {baseline.result}")
    report(
        "generate",
        model=options.model,
        headlines=len(requests),
        prompt_tokens=sum(map(len, prompts)) // len(prompts),
        threads=torch.get_num_threads(),
        seconds=ours.seconds,
        baseline_seconds=baseline.seconds,
        processor_ratio=baseline.processor_seconds / ours.processor_seconds,
        ratio=baseline.seconds / ours.seconds,
    )


def make_requests(articles: int) -> list[Request]:
    """The sample's articles are short, so they are run together. A reader's cues are random words."""
    text = " ".join(pl.read_csv(NEWS, separator="\t")["News body"]).split()
    require(0 < articles <= len(text) // WORDS, f"--articles must be from 1 to {len(text) // WORDS}")
    draw = random.Random(0)
    bodies = [" ".join(text[start : start + WORDS]) for start in range(0, articles * WORDS, WORDS)]
    return [
        Request("", body, tuple(draw.sample(sorted(set(content_words(body, "en"))), CUES)))
        for body in bodies
        for _ in range(READERS)
    ]


def batched_generate(summarizer: CausalSummarizer, prompts: Sequence[list[int]]) -> list[str]:
    """The baseline: the same network and prompts, padded on the left."""
    network, tokenizer = summarizer.network, summarizer.vocabulary.tokenizer
    headlines = []
    for start in range(0, len(prompts), summarizer.batch_size):
        batch = {"input_ids": prompts[start : start + summarizer.batch_size]}
        inputs = tokenizer.pad(batch, padding_side="left", return_tensors="pt").to(network.device)
        with torch.inference_mode():
            outputs = network.generate(**inputs, max_new_tokens=GREEDY.max_new_tokens, do_sample=False)
        for tokens in outputs[:, inputs["input_ids"].shape[1] :].tolist():
            ended = any(token in network.generation_config.eos_token_id for token in tokens)
            headlines.append(
                clean(tokenizer.decode(tokens, skip_special_tokens=True), GREEDY, cut_off=not ended)
            )
    return headlines
