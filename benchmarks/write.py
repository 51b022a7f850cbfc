"""The default writer's drafts, against one plain call of transformers' `generate` for the same conversations.

One baseline runs the same 8-bit network, and shows what sharing the examples saves. The other runs it as
transformers would, in float32, which takes 14 GB. Rounding changes some drafts, so the shares that are the
same are reported.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import fmean

import polars as pl
import torch

from benchmarks.harness import report, require, timed
from perducer_core.core.generation import until_end
from perducer_core.core.paths import PARAMS, PROMPTS
from perducer_core.core.settings import load_settings
from perducer_core.summarizers.backends.local import FrozenModel, LocalChat
from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.prompts import VARIANT, Templates
from perducer_core.summarizers.variants.examples import FILE, read_examples

NEWS = Path(__file__).parent.parent / "data/raw/sample/news.tsv"
LONGEST, WORDS = 36, 100


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks write", description=__doc__)
    parser.add_argument("--summarizer", default="auto", help="an entry of `summarizers` that is causal")
    parser.add_argument("--prompts", type=int, default=8)
    options = parser.parse_args(arguments)
    settings, templates = load_settings(PARAMS, summarizer=options.summarizer), Templates(PROMPTS)
    entry = settings.summarizers[settings.summarizer]
    chat = LocalChat(entry, Decoding("headline", 10, LONGEST, 0, 1, 0, "en"), templates)

    def turn(text: str, *, first: bool = False) -> str:
        return templates.render(
            VARIANT, is_first=first, is_angle=False, words=10, text=text, language="English"
        )

    examples = [each for each in read_examples(PROMPTS / FILE) if not each.story]
    shown = [text for at, each in enumerate(examples) for text in (turn(each.body, first=not at), each.title)]
    bodies = pl.read_csv(NEWS, separator="\t")["News body"][: options.prompts]
    conversations = [(*shown, turn(" ".join(body.split()[:WORDS]))) for body in bodies]
    with tempfile.TemporaryDirectory() as os.environ["PERDUCER_CACHE"]:
        chat.reply([("Hello.",)], max_new_tokens=1)  # No side is charged for loading.
        ours = timed(lambda: [each.text for each in chat.reply(conversations, max_new_tokens=LONGEST)])
    prompts, figures = list(map(chat.encode, conversations)), dict[str, float]()
    for name, frozen in (
        ("plain", chat.frozen),
        ("float32", FrozenModel(str(entry.model), precision="auto", encoder_decoder=False)),
    ):
        frozen.network  # noqa: B018
        texts, seconds, _ = timed(lambda frozen=frozen: _generate(frozen, prompts))  # type: ignore[misc]
        same = fmean(own == text.strip() for own, text in zip(ours.result, texts, strict=True))
        figures |= {f"{name}_seconds": seconds, f"{name}_same": same, f"{name}_ratio": seconds / ours.seconds}
        del frozen.network
    require(figures["plain_same"] >= 0.5, f"only {figures['plain_same']:.0%} of the drafts are the same")
    tokens = sum(map(len, prompts)) // len(prompts)
    report(
        "write",
        model=entry.model,
        threads=torch.get_num_threads(),
        prompt_tokens=tokens,
        seconds=ours.seconds,
        **figures,
    )


def _generate(frozen: FrozenModel, prompts: list[list[int]]) -> list[str]:
    network, vocabulary = frozen.network, frozen.vocabulary
    batch = vocabulary.tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    rows = network.generate(**batch.to(network.device), max_new_tokens=LONGEST, use_cache=True)
    ends = network.generation_config.eos_token_id
    return [vocabulary.text(until_end(row, ends)) for row in rows[:, batch.input_ids.shape[1] :].tolist()]
