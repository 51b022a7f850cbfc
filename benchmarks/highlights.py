"""Whether highlights follow cues, on NEWTS; or a sheet of real articles' leads and passages, to be read.

Each NEWTS article has two topics, each with its words and a person's summary. With a topic's words as the
cues, the margin is the highlight's ROUGE-1 against that topic's summary, less that against the other's.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
import polars as pl
from rouge_score.rouge_scorer import RougeScorer
from scipy.stats import bootstrap
from tqdm import tqdm

from benchmarks.harness import report
from perducer_core.core.paths import PARAMS
from perducer_core.core.settings import LogSettings, load_settings
from perducer_core.serving.inputs import read_articles
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.highlights import Highlighter
from perducer_core.text.embedder import make_embedder

TUNED = 200  # NEWTS's first rows, which were read while the rules were written
LONG = 250  # words


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks highlights", description=__doc__)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("--newts", type=Path, metavar="FILE", help="NEWTS_test_600.csv")
    given.add_argument("--articles", type=Path, metavar="FILE", help="a table with title and body")
    parser.add_argument("--language", default="en")
    options = parser.parse_args(arguments)
    embedder = make_embedder(load_settings(PARAMS), language=options.language)
    highlighter = Highlighter(embedder, language=options.language)
    if options.newts:
        _follow_cues(highlighter, pl.read_csv(options.newts)[TUNED:])
    else:
        _print_sheet(highlighter, options.articles)


def _follow_cues(highlighter: Highlighter, rows: pl.DataFrame) -> None:
    scorer, totals = RougeScorer(["rouge1"], use_stemmer=True), []
    for row in tqdm(rows.iter_rows(named=True), total=rows.height):
        margins = []
        for own, other in ("12", "21"):
            cues = tuple(row[f"words{own}"].replace(",", " ").split())
            if text := highlighter.highlight(Request("", row["article"], cues)).highlight:
                near, far = (scorer.score(row[f"summary{x}"], text)["rouge1"].fmeasure for x in (own, other))
                margins.append(near - far)
        totals.append((sum(margins), len(margins), sum(each > 0 for each in margins)))
    sums, counts, nearer = np.array(totals).T
    low, high = bootstrap(  # over articles
        (sums, counts), lambda a, b: a.sum() / b.sum(), paired=True, vectorized=False, rng=0
    ).confidence_interval
    figures = {"margin": sums.sum() / counts.sum(), "low": low, "high": high}
    report(
        "highlights",
        topics=2 * rows.height,
        highlighted=int(counts.sum()),
        nearer=int(nearer.sum()),
        **figures,
    )


def _print_sheet(highlighter: Highlighter, path: Path) -> None:
    """Any passage may be some reader's highlight, so they come in a random order."""
    offered = []
    for doc_id, (title, body, _) in tqdm(read_articles(path, LogSettings())):
        lead, passages = highlighter.pick(title, body, "")
        shuffled = random.Random(doc_id).sample(passages, len(passages))
        print(
            json.dumps(
                {"doc_id": doc_id, "title": title, "lead": lead, "passages": shuffled}, ensure_ascii=False
            )
        )
        offered += [len(passages) >= 2] * (len(body.split()) > LONG)
    report("highlights", long_articles=len(offered), with_two_passages=sum(offered))
