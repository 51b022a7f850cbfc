"""A page's order against the crowd's click rate, within the later half of a log's impressions.

Every count, age and history is from before its impression. The rival is the best of 20 smoothings of the
click rate, chosen on that same later half. Intervals are from resampling impressions.

Without --model, the reader's score is untrained likeness, and the weights are fitted here on the earlier
half. To measure a trained network with its own weights, train it on the folder that --earlier writes.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import bootstrap
from sklearn.metrics import ndcg_score, roc_auc_score
from tqdm import tqdm

from benchmarks.harness import report
from perducer_core.core.paths import PARAMS
from perducer_core.core.settings import load_settings
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.crowd import HOUR, past_impressions
from perducer_core.graph.documents import by_id
from perducer_core.graph.trajectory import CLICK, Event
from perducer_core.inducer.nodes import meanings
from perducer_core.inducer.order import Weights, fit_weights, other_articles, past_evidence, reader_scores
from perducer_core.model.network import Network
from perducer_core.serving.engine import Engine
from perducer_core.serving.manifest import NETWORK, Manifest
from perducer_core.text.embedder import make_embedder
from perducer_core.text.story import story

HALF_LIVES, PRIORS = (6 * HOUR, 24 * HOUR, 72 * HOUR, np.inf), (2, 5, 10, 30, 100)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks order", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--model", type=Path, metavar="DIR")
    parser.add_argument("--earlier", type=Path, metavar="FOLDER", help="write the earlier events, and stop")
    options = parser.parse_args(arguments)
    corpus = read_corpus(options.data)
    past = past_impressions(corpus.events, repeats=True)
    cut = past["time"][past.height // 2]
    earlier, later = (
        past_impressions(corpus.events).filter(pl.col("time") < cut),
        past.filter(pl.col("time") >= cut),
    )
    events = corpus.events.with_columns(seconds=pl.col("time").dt.epoch("us") / 1e6)
    if options.earlier:
        options.earlier.mkdir(parents=True)
        corpus.documents.write_parquet(options.earlier / "documents.parquet")
        kept = events.filter(pl.col("seconds") < cut).select("user_id", "doc_id", "action", "time")
        return kept.write_parquet(options.earlier / "events.parquet")

    documents, params = by_id(corpus.documents), load_settings(PARAMS)
    bodies = [story(each.body) for each in documents.values()]
    vectors = dict(
        zip(documents, meanings(bodies, make_embedder(params, language="en"), language="en"), strict=True)
    )

    def meanings_of(doc_ids: Sequence[str]) -> np.ndarray:
        return np.stack([vectors[each] for each in doc_ids])

    found = past_evidence(later, meanings_of)
    if options.model:
        engine = Engine(options.model, Manifest.read(options.model))
        network, weights = Network.load(options.model / NETWORK), Weights.load(options.model / NETWORK)
        others = other_articles(later)
        for own, (doc_ids, history) in zip(
            found, tqdm(later.select("doc_id", "history").rows()), strict=True
        ):
            engine.observe(state := engine.new_reader(), [Event(CLICK, each) for each in history], documents)
            own[:, -1] = reader_scores(network, state, meanings_of([*doc_ids, *others]))[: len(own)]
    else:
        weights = fit_weights(past_evidence(earlier, meanings_of), earlier["opened"].to_list())
    blend = _measures(later, [each @ weights for each in found])
    rivals = {
        (half_life, prior): _measures(later, _click_rates(events, later, half_life, prior))
        for half_life in HALF_LIVES
        for prior in PRIORS
    }
    half_life, prior = max(rivals, key=lambda key: rivals[key][0].mean())
    figures = {"default_weights_auc": _measures(later, [each @ Weights() for each in found])[0].mean()}
    for name, ours, theirs in zip(("auc", "ndcg5"), blend, rivals[half_life, prior], strict=True):
        low, high = bootstrap([ours - theirs], np.mean, rng=0).confidence_interval
        figures |= {name: ours.mean(), f"crowd_{name}": theirs.mean()}
        figures |= {f"{name}_margin": (ours - theirs).mean(), f"{name}_low": low, f"{name}_high": high}
    rival = f"half-life {half_life / HOUR:g} hours, prior {prior}"
    return report("order", impressions=later.height, rival=rival, **weights._asdict(), **figures)


def _click_rates(events: pl.DataFrame, later: pl.DataFrame, half_life: float, prior: int) -> list[np.ndarray]:
    """From every earlier impression's own rows, and not from the order's tallies."""
    met = events.filter((pl.col("action") == "skip").any().over("user_id", "time"))
    doc_ids, codes = np.unique(met["doc_id"].cast(str).to_numpy(), return_inverse=True)
    seconds, opened = met["seconds"].to_numpy(), (met["action"] != "skip").to_numpy()
    rates = []
    for asked, moment in later.select("doc_id", "time").iter_rows():
        weight = (seconds < moment) * 0.5 ** ((moment - seconds).clip(min=0) / half_life)
        shown, clicked = (np.bincount(codes, each) for each in (weight, weight * opened))
        smoothed = (clicked + prior * clicked.sum() / shown.sum()) / (shown + prior)
        known = dict(zip(doc_ids, smoothed, strict=True))
        rates.append(np.array([known.get(each, clicked.sum() / shown.sum()) for each in asked]))
    return rates


def _measures(impressions: pl.DataFrame, scores: list[np.ndarray]) -> np.ndarray:
    """[2, impressions]: AUC and nDCG@5."""
    pairs = zip(impressions["opened"].to_list(), scores, strict=True)
    return np.array([(roc_auc_score(*each), ndcg_score([each[0]], [each[1]], k=5)) for each in pairs]).T
