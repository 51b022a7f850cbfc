"""The next cues for a reader with 200 events: from their kept state, against encoding the history again.

Both sides run the public API of one exported model, with every text already seeded and in memory, so only the
reader's encoding differs. Speed does not depend on what the weights have learned, so they are random.

Each side takes in the newest event and gives the cues. `ratio` is for the default width, and the `paper_`
figures are for the paper's.
"""

import argparse
import os
import statistics
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
import torch

from benchmarks.harness import Result, Timed, report, require, timed
from perducer_core.api import Article, Event, Model
from perducer_core.core import tables
from perducer_core.core.settings import DatasetSettings, Settings, load_settings
from perducer_core.core.task import Task
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import Document, by_id
from perducer_core.inducer.nodes import make_node_embedder
from perducer_core.inducer.reader_features import FEATURES
from perducer_core.inducer.train_fold import TOPICS
from perducer_core.inducer.vocabulary import kept_words
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.serving.export import Trained, export_model
from perducer_core.text.embedder import make_embedder

ROOT = Path(__file__).parent.parent
READ_ARTICLES = 25  # A history goes round these. More would lengthen only the seeding, which is not timed.
ASKED_ARTICLES = 3
ASKED_WORDS = 550  # as in PENS
ACTIONS = ("click", "skip", "click", "click", "skip", "click", "skip", "summarize")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks rollout", description=__doc__)
    parser.add_argument("--events", type=int, default=200)
    parser.add_argument("--turns", type=int, default=24, help="timed turns, of which the median is taken")
    options = parser.parse_args(arguments)

    settings = load_settings(ROOT / "params.yaml").model_copy(update={"summarizer": "extractive"})
    documents = list(by_id(read_corpus(ROOT / "data/raw/sample").documents).values())
    events = [
        nth_event(number, documents[:READ_ARTICLES]) for number in range(options.events + options.turns)
    ]
    asked = [long_article(documents[READ_ARTICLES + 10 * number :]) for number in range(ASKED_ARTICLES)]
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PERDUCER_CACHE"] = str(Path(scratch) / "cache")
        for profile in ("paper", "quick"):
            width = settings.profiles[profile].training.width
            model = random_model(documents, settings, Path(scratch) / profile, width=width)
            figures[profile] = _compare(model, events, asked, known=options.events) | {"width": width}
            print(
                "width {width}: {milliseconds:.2f} ms against {baseline_milliseconds:.1f}".format(
                    **figures[profile]
                )
            )
    paper = {f"paper_{name}": figure for name, figure in figures["paper"].items()}
    report("rollout", events=options.events, threads=torch.get_num_threads(), **paper, **figures["quick"])


def _compare(model: Model, events: list[Event], asked: list[Article], *, known: int) -> dict[str, float]:
    warm = model.reader(events)
    for article in asked:
        warm.keyphrases(article)
    reader = model.reader(events[: known - 1])

    def start_again(history: list[Event], article: Article) -> list[str]:
        return model.reader(history).keyphrases(article)

    records, ours, baseline = [], [], []
    for count in range(known, len(events)):
        history, newest, article = events[:count], events[count - 1], asked[count % len(asked)]
        records.append(timed(partial(reader.record, newest.action, newest.article, newest.summary)))
        ours.append(timed(partial(reader.keyphrases, article)))
        baseline.append(timed(partial(start_again, history, article)))
        require(ours[-1].result == baseline[-1].result, f"the cues differ after {count} events")
    require(ours[-1].result != model.reader().keyphrases(article), "the history has no effect on the cues")
    return {
        "milliseconds": 1000 * (_median(records) + _median(ours)),
        "baseline_milliseconds": 1000 * _median(baseline),
        "ratio": _median(baseline) / (_median(records) + _median(ours)),
    }


def _median(runs: list[Timed[Result]]) -> float:
    return statistics.median(each.seconds for each in runs)


def nth_event(number: int, documents: list[Document]) -> Event:
    document, action = documents[number % len(documents)], ACTIONS[number % len(ACTIONS)]
    return Event(
        action, Article(document.body, document.title), document.title if action == "summarize" else None
    )


def long_article(documents: list[Document]) -> Article:
    words = " ".join(document.body for document in documents).split()
    return Article(" ".join(words[:ASKED_WORDS]), documents[0].title)


def random_model(documents: list[Document], settings: Settings, folder: Path, *, width: int) -> Model:
    (seed,) = make_node_embedder(settings, language="en").seed([documents[0].body])
    (meaning,) = make_embedder(settings, language="en").embed([documents[0].body])
    torch.manual_seed(0)
    network = Network(
        NetworkConfig(
            encoder="c_mega",
            decoder="document",
            node_dim=len(seed.embedding),
            width=width,
            max_steps=200,
            dropout=0.0,
            topics=TOPICS,
            sentence_dim=len(meaning),
            features=FEATURES,
        )
    )
    for weights in (*network.decoder.parameters(), network.cue_weights):
        torch.nn.init.normal_(weights, std=0.1)  # At zero, no history would matter.
    network.save(folder / "network")
    kept = [
        (0, str(row), *kept_words(each.body, [each.title], language="en"))
        for row, each in enumerate(documents)
    ]
    trained = Trained(
        settings=settings,
        parameters={},
        task=Task.of("pens", DatasetSettings()),
        fold=0,
        network=folder / "network",
        vocabulary=tables.VOCABULARY.to_frame(),
        kept_words=pl.DataFrame(kept, tables.KEPT_WORDS, orient="row"),
    )
    export_model(trained, folder / "model")
    return Model(folder / "model")
