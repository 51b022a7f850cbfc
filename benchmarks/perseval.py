"""PerSEval under JSD, SU4 and METEOR, against scipy and NLTK pair by pair.

Our time starts cold: it includes reading WordNet, and every first look-up of a lemma, stem or synonym.
The baseline's leaves out its loading of WordNet, and neither counts imports.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from benchmarks import perseval_baseline as baseline
from benchmarks.harness import report, require, timed
from benchmarks.perseval_baseline import Case
from perducer_core.evaluation.metrics.perseval import ArticleScorer
from perducer_core.text.wordnet import wordnet_folder

ARTICLES = Path(__file__).parent.parent / "sample/articles"
MEASURES = ("jsd", "su4", "meteor")
WORDS, READERS = 550, 5
TOLERANCE = 1e-9


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks perseval", description=__doc__)
    parser.add_argument("--articles", type=int, default=160)
    cases = make_cases(parser.parse_args(arguments).articles)

    with TemporaryDirectory() as folder:
        copy = baseline.copy_for_nltk(wordnet_folder(), Path(folder))
        ours = timed(lambda: score(cases))
        wordnet = baseline.load_wordnet(copy)
        theirs = timed(lambda: baseline.score(cases, wordnet))

    difference = float(np.abs(np.array(ours.result) - np.array(theirs.result)).max())
    require(difference <= TOLERANCE, f"a reader's PerSEval differs from the baseline's by {difference:.2g}")
    report(
        "perseval",
        articles=len(cases),
        mean_score=float(np.mean(ours.result)),
        max_difference=difference,
        ours_ms_a_reader=1000 * ours.seconds / (READERS * len(cases)),
        baseline_ms_a_reader=1000 * theirs.seconds / (READERS * len(cases)),
        processor_ratio=theirs.processor_seconds / ours.processor_seconds,
        ratio=theirs.seconds / ours.seconds,
    )


def score(cases: Sequence[Case]) -> list[list[np.ndarray]]:
    articles = ((ArticleScorer(case.title, case.body, case.references), case.outputs) for case in cases)
    return [
        [article.score(outputs, measure=measure).perseval for measure in MEASURES]
        for article, outputs in articles
    ]


def make_cases(count: int) -> list[Case]:
    """Sample articles, each filled out with others. The references are its headlines, then excerpts."""
    sample = [each for path in sorted(ARTICLES.glob("*.yaml")) for each in yaml.safe_load(path.read_bytes())]
    draw, cases = random.Random(0), []
    for number in range(count):
        lead = sample[number % len(sample)]
        words = " ".join(each["body"] for each in (lead, *draw.sample(sample, 6))).split()[:WORDS]
        excerpts = [" ".join(words[start : start + 10]) for start in range(0, 10 * READERS, 10)]
        references = [lead["title"], *lead["angles"].values(), *excerpts][:READERS]
        # An output is its reference with about a third of the words redrawn from the article.
        outputs = [
            " ".join(draw.choice(words) if draw.random() < 1 / 3 else word for word in reference.split())
            for reference in references
        ]
        cases.append(Case(lead["title"], " ".join(words), references, outputs))
    return cases
