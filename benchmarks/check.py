"""The check's errors, against people's labels of summaries and on real editors' titles.

CLIFF's XSum sentences and SummEdits' news summaries are each split in two by article. The limits were set on
the `tuned` halves. Every title is taken to be true, so the share that is doubted is an error rate at most.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import bootstrap
from sklearn.metrics import balanced_accuracy_score

from benchmarks.harness import report, timed
from perducer_core.core.errors import plain_errors
from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import Embedders, LogSettings, VariantSettings
from perducer_core.serving.inputs import read_articles
from perducer_core.summarizers.variants.check import DRAFTS, EDITORS, Checker, Claim, Standard
from perducer_core.summarizers.variants.write import Articles
from perducer_core.text.language import language_of
from perducer_core.text.sentences import sentences

Labelled = tuple[str, str, bool]  # an article, a summary of it, and whether that is true


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks check", description=__doc__)
    parser.add_argument("--cliff", type=Path, metavar="FILE", help="CLIFF_error_types.csv")
    parser.add_argument("--summedits", type=Path, metavar="FILE", help="summedits_news.json")
    parser.add_argument("--titles", type=Path, metavar="FILE", help="a table with title and body")
    parser.add_argument("--half", choices=("held", "tuned"), default="held")
    parser.add_argument("--most", type=int, default=200, help="of each set, drawn at random")
    parser.add_argument("--checker", default=VariantSettings().checker)
    parser.add_argument("--drafts", action="store_true", help="use the stricter limits for a model's drafts")
    options = parser.parse_args(arguments)
    if not (options.cliff or options.summedits or options.titles):
        parser.error("give --cliff, --summedits or --titles; docs/results.md says where they come from")
    checker = Checker(VariantSettings(checker=options.checker))
    with plain_errors():
        for name, rows in _read(options).items():
            drawn = random.Random(0).sample(rows, min(options.most, len(rows)))
            _measure(name, drawn, checker, DRAFTS if options.drafts else EDITORS)


def _read(options: argparse.Namespace) -> dict[str, list[Labelled]]:
    def is_wanted(article: str) -> bool:
        return derive_seed(0, article) % 2 == (options.half == "held")

    sets = {}
    if options.cliff:
        rows = pl.read_csv(options.cliff, infer_schema=False).filter(origin="xsum").iter_rows(named=True)
        sets["cliff"] = [
            (x["doc"], x["summ"], x["error_type"] == "correct") for x in rows if is_wanted(x["id"])
        ]
    if options.summedits:
        edits = json.loads(options.summedits.read_bytes())
        sets["summedits"] = [
            (x["doc"], x["summary"], int(x["label"]) == 1) for x in edits if is_wanted(x["doc"])
        ]
    if options.titles:
        found = [each for _, each in read_articles(options.titles, LogSettings()) if each.title]
        sets["titles"] = [(x.body, x.title, True) for x in found if language_of(x.body, "en") == "en"]
    return sets


def _measure(name: str, rows: list[Labelled], checker: Checker, standard: Standard) -> None:
    """A summary passes if each of its sentences does."""
    reader = Articles(Embedders(), "en")
    articles = {body: reader.read("", body) for body in dict.fromkeys(body for body, _, _ in rows)}
    parts = [sentences(text, "en") if name == "summedits" else [text] for _, text, _ in rows]
    claims = [Claim(each, articles[row[0]]) for row, own in zip(rows, parts, strict=True) for each in own]
    verdicts, seconds, _ = timed(lambda: iter(checker.judge(claims, standard)))
    reasons = [[next(verdicts).reason for _ in own] for own in parts]
    passed, true = np.array([not any(own) for own in reasons]), np.array([row[2] for row in rows])
    figures: dict[str, object] = {"true_doubted": 1 - passed[true].mean()}
    if not true.all():
        low, high = bootstrap(
            (true, passed), balanced_accuracy_score, paired=True, vectorized=False, n_resamples=1000, rng=0
        ).confidence_interval
        figures |= {
            "false_doubted": 1 - passed[~true].mean(),
            "balanced_accuracy": balanced_accuracy_score(true, passed),
        }
        figures |= {"low": low, "high": high}
    kinds = [first.partition(":")[0] for own in reasons if (first := next(filter(None, own), None))]
    counts = {kind: kinds.count(kind) for kind in kinds}
    report("check", set=name, rows=len(rows), true=int(true.sum()), **figures, doubts=counts, seconds=seconds)
