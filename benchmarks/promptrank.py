"""PromptRank on a 512-word article with T5-base, against encoding it once and the published method.

The published method shows T5 only an article's first 512 tokens, so all three do, in float32, and their
scores must agree. Models are loaded and warm before any timing.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import torch
import yaml

from benchmarks.harness import Result, Timed, report, require, timed
from benchmarks.promptrank_baseline import EncodeOnce, PublishedPromptRank
from perducer_core.text.phrases.candidates import Candidate, candidates
from perducer_core.text.phrases.promptrank.rank import PromptRank

ARTICLES = Path(__file__).parent.parent / "sample/articles/news.yaml"
WORDS, TOLERANCE, REPEATS = 512, 1e-4, 3


def sample_article() -> str:
    bodies = " ".join(each["body"] for each in yaml.safe_load(ARTICLES.read_bytes()))
    return " ".join(bodies.split()[:WORDS])


def occurrences_in(article: str) -> list[Candidate]:
    return candidates([article], language="en")[0]


def median_run(work: Callable[[], Result]) -> Timed[Result]:
    """A run takes seconds, in which one hiccup of the machine would show."""
    runs = [timed(work) for _ in range(REPEATS)]
    return sorted(runs, key=lambda run: run.seconds)[REPEATS // 2]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks promptrank", description=__doc__)
    parser.add_argument("--model", default="google-t5/t5-base")
    parser.add_argument(
        "--phrases",
        type=int,
        metavar="N",
        help="run the published method on N phrases only, and extrapolate its time",
    )
    options = parser.parse_args(arguments)
    if options.phrases is not None and options.phrases < 1:
        parser.error("--phrases must be at least 1")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # A GPU's bfloat16 could not agree to within the tolerance.

    article = sample_article()
    found = occurrences_in(article)
    ranker, baseline = PromptRank(options.model), PublishedPromptRank(options.model)
    plain = EncodeOnce(options.model)
    baseline.scores("A first text", found[:1])

    ours = median_run(lambda: ranker.read([article], [found], cut=True)[0].scores)
    once = median_run(lambda: plain.scores(article, found))
    # The best, the worst and those evenly between.
    ranking = list(ours.result)
    count = min(options.phrases or len(ranking), len(ranking))
    phrases = {ranking[(len(ranking) - 1) * place // max(count - 1, 1)] for place in range(count)}
    chosen = [each for each in found if each.phrase in phrases or not options.phrases]
    published = timed(lambda: baseline.scores(article, chosen))

    require(published.result.keys() == phrases, "the two methods scored different phrases")
    theirs = (*published.result.items(), *once.result.items())
    difference = max(abs(score - ours.result[phrase]) for phrase, score in theirs)
    require(difference <= TOLERANCE, f"the scores differ by {difference:.2g}, which is over {TOLERANCE}")
    scale = len(found) / len(chosen)
    if scale > 1:
        print(f"The published method's time is extrapolated from {len(chosen)} of {len(found)} occurrences.")
    report(
        "promptrank",
        model=options.model,
        threads=torch.get_num_threads(),
        occurrences=len(found),
        phrases=len(ranking),
        extrapolated=scale > 1,
        largest_difference=difference,
        seconds=ours.seconds,
        baseline_seconds=once.seconds,
        published_seconds=scale * published.seconds,
        published_ratio=scale * published.seconds / ours.seconds,
        ratio=once.seconds / ours.seconds,
    )
