"""The default writer's beam search, against one plain call of CTranslate2 and against transformers.

All three search four beams for the same prompts. The first two run the same 8-bit model, and transformers
runs it in float32, so `same_as_transformers` is below 1.
"""

import argparse
import os
import tempfile

import ctranslate2
import polars as pl
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.generate import NEWS
from benchmarks.harness import report, require, timed
from perducer_core.runtime.parallel import usable_cores
from perducer_core.runtime.pretrained import locate
from perducer_core.summarizers.variants.beam_search import BEAMS, BeamSearch

SHORTEST, LONGEST, WORDS = 12, 36, 90


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks write", description=__doc__)
    parser.add_argument("--model", default="google/flan-t5-large")
    parser.add_argument("--prompts", type=int, default=16)
    options = parser.parse_args(arguments)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    bodies = pl.read_csv(NEWS, separator="\t")["News body"][: options.prompts]
    prompts = [" ".join([*body.split()[:WORDS], "Write a headline for this article."]) for body in bodies]
    tokenizer, search = AutoTokenizer.from_pretrained(locate(options.model)), BeamSearch(options.model)
    ids = tokenizer(prompts, padding=True, return_tensors="pt")

    with tempfile.TemporaryDirectory() as os.environ["PERDUCER_CACHE"]:
        search.draft([("A storm shut the port.", "")], shortest=1)  # No side is charged for loading.
        ours = timed(lambda: search.draft([(prompt, "") for prompt in prompts], shortest=SHORTEST))
    translator = ctranslate2.Translator(str(search._converted()), intra_threads=usable_cores())
    plain = timed(
        lambda: translator.translate_batch(
            [tokenizer.convert_ids_to_tokens(own) for own in tokenizer(prompts).input_ids],
            beam_size=BEAMS,
            num_hypotheses=BEAMS,
            min_decoding_length=SHORTEST,
            max_decoding_length=LONGEST,
            no_repeat_ngram_size=4,
            disable_unk=True,
        )
    )
    network = AutoModelForSeq2SeqLM.from_pretrained(locate(options.model))
    limits = {"min_new_tokens": SHORTEST, "max_new_tokens": LONGEST, "no_repeat_ngram_size": 4}
    library = timed(lambda: network.generate(**ids, num_beams=BEAMS, early_stopping=True, **limits))

    def same(texts: list[str]) -> float:
        return sum(own[0].text == text for own, text in zip(ours.result, texts, strict=True)) / len(texts)

    agreement = same([tokenizer.convert_tokens_to_string(each.hypotheses[0]) for each in plain.result])
    require(agreement >= 0.75, f"only {agreement:.0%} of the headlines are the same")
    report(
        "write",
        model=options.model,
        threads=torch.get_num_threads(),
        seconds=ours.seconds,
        baseline_seconds=plain.seconds,
        transformers_seconds=library.seconds,
        same=agreement,
        same_as_transformers=same(tokenizer.batch_decode(library.result, skip_special_tokens=True)),
        ratio=plain.seconds / ours.seconds,
    )
