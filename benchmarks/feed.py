"""Headlines for a feed of 20 prepared articles and a reader with 200 events, against one article at a time.

Both sides rank each article's cues and choose among its variants, through the public API. Writing them is
not timed, and is kept in the usual cache. The network is the default one, with random weights.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import torch

from benchmarks.harness import report, require, timed
from benchmarks.rollout import READ_ARTICLES, ROOT, long_article, nth_event, random_model
from perducer_core.api import Article
from perducer_core.core.settings import load_settings
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import by_id

ARTICLES, EVENTS, TURNS = 20, 200, 100


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks feed", description=__doc__)
    parser.add_argument(
        "--articles", type=Path, metavar="FOLDER", help="of text files, each with its title first"
    )
    folder = parser.parse_args(arguments).articles
    settings = load_settings(ROOT / "params.yaml")
    documents = list(by_id(read_corpus(ROOT / "data/raw/sample").documents).values())
    feed = [long_article(documents[READ_ARTICLES + 2 * number :]) for number in range(ARTICLES)]
    if folder:
        texts = (path.read_text("utf-8") for path in sorted(folder.glob("*.txt"))[:ARTICLES])
        feed = [Article(body, title) for title, _, body in (text.partition("\n") for text in texts)]
    with tempfile.TemporaryDirectory() as scratch:
        model = random_model(documents, settings, Path(scratch), width=settings.active.training.width)
        reader = model.reader(nth_event(number, documents[:READ_ARTICLES]) for number in range(EVENTS))
        pairs = [(reader, article) for article in feed]
        model.summarize(pairs)
        ours = [timed(lambda: model.summarize(pairs)) for _ in range(TURNS)]
        singly = [timed(lambda: list(map(reader.summarize, feed))) for _ in range(TURNS)]
    require(ours[0].result == singly[0].result, "the headlines or the cues differ")
    seconds, baseline = (median(each.seconds for each in runs) for runs in (ours, singly))
    report(
        "feed",
        threads=torch.get_num_threads(),
        words=sum(len(each.body.split()) for each in feed) // len(feed),
        milliseconds=1000 * seconds,
        baseline_milliseconds=1000 * baseline,
        ratio=baseline / seconds,
    )
