"""Keyphrase F1 on Inspec (Hulth, 2003): PromptRank, YAKE, and PromptRank's candidates sorted by length.

FILE holds one JSON object a line, with a `body` and a list of `keyphrases`. The measure is that of
PromptRank's authors (Kong et al., 2023), whose F1@10 with T5-base is 37.88.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from nltk.stem import PorterStemmer

from benchmarks.harness import report, timed
from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.core.settings import Precision
from perducer_core.inducer.vocabulary import yake_phrases
from perducer_core.text.phrases.candidates import candidates, tidy
from perducer_core.text.phrases.embeddings import NodeEmbedder

CUTS = (5, 10, 15)
_stem = cache(PorterStemmer().stem)


class Abstract(NamedTuple):
    body: str
    keyphrases: list[str]


def read_abstracts(path: Path) -> list[Abstract]:
    abstracts = []
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        if line.strip():
            try:
                abstracts.append(_abstract(json.loads(line)))
            except ValueError as error:
                raise PerDucerError(
                    f"{path}, line {number}: {error}. Each line needs a JSON object such as "
                    '{"body": "The text", "keyphrases": ["a phrase"]}.'
                ) from error
    if not abstracts:
        raise PerDucerError(f"{path} has no abstracts. Give a JSON Lines file with `body` and `keyphrases`.")
    return abstracts


def _abstract(row: object) -> Abstract:
    match row:
        case {"body": str(body), "keyphrases": [*gold]} if gold and all(
            isinstance(each, str) for each in gold
        ):
            return Abstract(body, [each.lower() for each in gold])
    raise ValueError("no `body` or no `keyphrases`")


def f1(rankings: Sequence[Sequence[str]], golds: Sequence[Sequence[str]], *, k: int) -> float:
    """In per cent, over the whole corpus. A phrase is right if its stems are a gold phrase's."""
    right = 0
    for ranking, gold in zip(rankings, golds, strict=True):
        wanted = set(map(_stems, gold))
        right += sum(_stems(phrase) in wanted for phrase in ranking[:k])
    return 200 * right / (sum(len(ranking[:k]) for ranking in rankings) + sum(map(len, golds)))


def _stems(phrase: str) -> tuple[str, ...]:
    return tuple(map(_stem, phrase.split()))


def by_length(bodies: Sequence[str]) -> list[list[str]]:
    """Most words first, and then in order of appearance. It needs no model, so it checks the candidates."""
    return [
        sorted(dict.fromkeys(each.phrase for each in found), key=lambda phrase: -len(phrase.split()))
        for found in candidates(list(map(tidy, bodies)), language="en")
    ]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks inspec", description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--model", default="google-t5/t5-base")
    parser.add_argument("--precision", choices=get_args(Precision), default="auto")
    parser.add_argument("--first", type=int, metavar="N", help="use only the first N abstracts")
    options = parser.parse_args(arguments)
    if options.first is not None and options.first < 1:
        parser.error("--first must be at least 1")

    with plain_errors(), tempfile.TemporaryDirectory() as os.environ["PERDUCER_CACHE"]:
        bodies, golds = zip(*read_abstracts(options.file)[: options.first], strict=True)
        node_embedder = NodeEmbedder(
            "promptrank", model=options.model, language="en", precision=options.precision
        )
        node_embedder.seed(["Loading the model is not timed."])
        seeding = timed(lambda: node_embedder.seed(bodies))
    systems = {
        "promptrank": [seed.phrases for seed in seeding.result],
        "yake": [yake_phrases(body, language="en", top=max(CUTS)) for body in bodies],
        "by_length": by_length(bodies),
    }
    report(
        "inspec",
        model=options.model,
        precision=options.precision,
        abstracts=len(bodies),
        seconds=seeding.seconds,
        processor_seconds=seeding.processor_seconds,
        **{f"{name}_f1_at_{k}": f1(rankings, golds, k=k) for name, rankings in systems.items() for k in CUTS},
    )
