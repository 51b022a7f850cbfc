"""The baseline that the model must beat: boosted trees that rank an article's words.

    python -m benchmarks.probe

It reads the splits that `build_uig` last wrote, so its folds, histories and measure are the pipeline's own.
Its reader features are how often the reader kept the word before, and which quarter they tend to draw from.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, compress, starmap
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from perducer_core.core import paths
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.task import Task
from perducer_core.evaluation.metrics import personalization
from perducer_core.evaluation.metrics.personalization import QueryGroups, keyphrase_figures
from perducer_core.evaluation.metrics.scoring import rounded
from perducer_core.graph.documents import Document, read_documents
from perducer_core.graph.queries import read_queries, with_histories
from perducer_core.graph.trajectory import Event, Trajectory, read_trajectories
from perducer_core.text.words import cased_words, content_words, words


class Words(NamedTuple):
    """An article's distinct content words."""

    names: list[str]
    features: np.ndarray  # [words, features]
    quarters: np.ndarray  # [words], where each first occurs


def describe(body: str, language: str) -> Words:
    running = content_words(body, language)
    frequency, capitals = Counter(running), Counter(w.lower() for w in cased_words(body) if w[0].isupper())
    first = {word: index / len(running) for index, word in reversed(list(enumerate(running)))}
    rows = [
        [n, n / len(running), first[word], capitals[word] / n, len(word)] for word, n in frequency.items()
    ]
    return Words(list(frequency), np.array(rows), np.array([int(4 * first[word]) for word in frequency]))


class Probe:
    def __init__(self, articles: Mapping[str, Words], pool: Sequence[Trajectory], *, seed: int) -> None:
        self.articles = articles
        self.kept = cache(self._kept)
        written = [(event, each.events) for each in pool for event in each.events if event.summary]
        self.by_document = defaultdict(list)
        for event, _ in written:
            self.by_document[event.doc_id].append(event)
        self.seen_by_all, self.kept_by_all = self.tally([event for event, _ in written])
        features = [self.features(event.doc_id, history) for event, history in written]
        self.trees = HistGradientBoostingClassifier(
            learning_rate=0.05, max_depth=4, max_iter=200, early_stopping=False, random_state=seed
        ).fit(np.vstack(features), np.concatenate([self.kept(event) for event, _ in written]))

    def _kept(self, event: Event) -> list[bool]:
        used = set(words(event.summary or ""))
        return [word in used for word in self.articles[event.doc_id].names]

    def tally(self, events: Sequence[Event]) -> tuple[Counter[str], Counter[str]]:
        """How many of the summaries had each word before them, and how many kept it."""
        pairs = [(self.articles[event.doc_id].names, self.kept(event)) for event in events]
        seen = Counter(chain.from_iterable(names for names, _ in pairs))
        return seen, Counter(chain.from_iterable(starmap(compress, pairs)))

    def features(self, doc_id: str, history: Sequence[Event]) -> np.ndarray:
        """Summaries of the document itself are left out of every count."""
        article = self.articles[doc_id]
        past = [event for event in history if event.summary and event.doc_id != doc_id]
        tallies = (
            self.seen_by_all,
            self.kept_by_all,
            *self.tally(self.by_document[doc_id]),
            *self.tally(past),
        )
        all_seen, all_kept, here_seen, here_kept, seen, kept = (
            np.array([tally.get(word, 0) for word in article.names]) for tally in tallies
        )
        rate = (all_kept - here_kept + 0.5) / (all_seen - here_seen + 4)
        quarters = np.ones(4)
        for event in past:
            quarters += np.bincount(self.articles[event.doc_id].quarters[self.kept(event)], minlength=4)
        favoured = (quarters / quarters.sum())[article.quarters]
        return np.column_stack(
            [article.features, all_seen - here_seen, rate, seen, kept, (kept + rate) / (seen + 1), favoured]
        )

    def rank(self, doc_id: str, history: Sequence[Event]) -> list[str]:
        chances = self.trees.predict_proba(self.features(doc_id, history))[:, 1]
        return [self.articles[doc_id].names[index] for index in np.argsort(-chances, kind="stable")]


def measure(documents: Mapping[str, Document], settings: Settings, task: Task) -> dict[str, float]:
    articles = {doc_id: describe(document.body, task.language) for doc_id, document in documents.items()}
    pool = read_trajectories(paths.TRAJECTORIES)
    probes = {
        fold: Probe(articles, [each for each in pool if each.fold == fold], seed=settings.seed)
        for fold in {each.fold for each in pool}
    }
    groups = QueryGroups(read_queries(settings.evaluate_on))
    queries = with_histories(groups.queries, read_trajectories(paths.HISTORIES))
    own = [probes[query.fold].rank(query.doc_id, query.history) for query in queries]
    return keyphrase_figures(
        groups,
        own,
        [probes[query.fold].rank(query.doc_id, ()) for query in queries],
        [own[row] for row in personalization.swapped_rows(groups, seed=settings.seed)],
        n=task.precision_words,
        language=task.language,
        seed=settings.seed,
    )[0]


def main(settings: Settings) -> None:
    figures = measure(read_documents(), settings, Task.read(paths.TASK))
    print(json.dumps({"dataset": settings.dataset, "seed": settings.seed, **rounded(figures)}))


if __name__ == "__main__":
    run_stage(main)
