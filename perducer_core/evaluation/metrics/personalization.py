"""Gain and lift, of summaries and of keyphrases, and the controls that differ by reader for no reason."""

import random
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import groupby

import numpy as np
import polars as pl

from perducer_core.core.hashing import derive_seed, digest
from perducer_core.evaluation.metrics.accuracy import top_words
from perducer_core.evaluation.metrics.bootstrap import estimate
from perducer_core.text.words import cased_words, content_words, spaced, unspaced, words

_FEW_CLUSTERS = 10  # a judgement

NOISE_SHARE = 0.3  # a judgement
MAX_COMPARED = 200  # readers of one article. Gain and PerSEval cost the square of their number.


class QueryGroups:
    """Queries, sorted so that no result depends on the order they came in. A row is a place in that order.

    Per-row results are arrays with NaN where the row has none.
    """

    def __init__(self, queries: pl.DataFrame, swapped_ids: Container[int] = ()) -> None:
        """`swapped_ids` are the queries that were also answered with another reader's history."""
        self.queries = queries.sort("doc_id", "user_id", "query_id")
        self.readers: list[str] = self.queries["user_id"].to_list()
        self.doc_ids: list[str] = self.queries["doc_id"].to_list()
        self.references: list[str] = self.queries["reference"].fill_null("").to_list()
        self.surrogate: np.ndarray = self.queries["surrogate"].to_numpy()
        by_article = groupby(range(len(self)), key=self.doc_ids.__getitem__)
        self.articles = {doc_id: list(rows) for doc_id, rows in by_article}
        real = {
            doc_id: self.first_rows([row for row in rows if not self.surrogate[row]])
            for doc_id, rows in self.articles.items()
        }
        # What gain and PerSEval see: one row a reader, with a real reference, where there are two or more.
        self.compared = {doc_id: self._sample(rows) for doc_id, rows in real.items() if len(rows) > 1}
        self._crowded = sum(len(rows) > MAX_COMPARED for rows in real.values())
        self.lone = [row for row, query_id in enumerate(self.queries["query_id"]) if query_id in swapped_ids]
        # Agreement with a surrogate is reported only if there is nothing else.
        self.scored = ~self.surrogate | self.surrogate.all()
        self.counts = {
            "queries": len(self),
            "readers": len(set(self.readers)),
            "articles": len(self.articles),
            "one_reader_articles": sum(len(rows) == 1 for rows in real.values()),
            "surrogate_references": int(self.surrogate.sum()),
            "repeated_queries": int((~self.surrogate).sum()) - sum(map(len, real.values())),
        }

    def __len__(self) -> int:
        return len(self.readers)

    def _sample(self, rows: list[int]) -> list[int]:
        by_hash = sorted(rows, key=lambda row: digest(self.doc_ids[row], self.readers[row]))
        return sorted(by_hash[:MAX_COMPARED])

    def blank(self) -> np.ndarray:
        return np.full(len(self), np.nan)

    def first_rows(self, rows: Sequence[int]) -> list[int]:
        """Each reader's first row, among one article's rows."""
        return [next(own) for _, own in groupby(rows, key=self.readers.__getitem__)]

    def lift(self, own: np.ndarray, generic: np.ndarray, *, generic_empty: np.ndarray) -> np.ndarray:
        """Each row's accuracy minus that of the generic output. Beating an empty output earns nothing."""
        return np.where(self.surrogate | np.isnan(own), np.nan, np.where(generic_empty, 0.0, own - generic))

    def lone_gain(self, own: np.ndarray, swapped: np.ndarray, *, empty: np.ndarray) -> np.ndarray:
        """[lone rows]: as `gain`, against the one output that was made with another reader's history."""
        return np.where(empty, np.minimum(own - swapped, 0.0), own - swapped)[self.lone]

    def article_means(self, values: np.ndarray) -> dict[str, float]:
        """For each compared article that has any values. PerSEval is a mean of these."""
        found = {doc_id: values[rows][~np.isnan(values[rows])] for doc_id, rows in self.compared.items()}
        return {doc_id: float(own.mean()) for doc_id, own in found.items() if own.size}

    def estimates(self, columns: Mapping[str, np.ndarray], *, seed: int) -> dict[str, float]:
        """Each column's mean and interval as NAME, NAME_low and NAME_high, as far as they are defined."""
        found: dict[str, float] = {}
        for name, values in columns.items():
            if name.startswith("pse_"):  # PerSEval scores an article's readers together.
                means = self.article_means(values)
                kept, readers, articles = np.array(list(means.values())), [], list(means)
            else:
                rows = np.flatnonzero(~np.isnan(values))
                kept = values[rows]
                readers, articles = [self.readers[row] for row in rows], [self.doc_ids[row] for row in rows]
            found |= estimate(name, kept, readers=readers, articles=articles, seed=seed)
        return found

    def notes(self, *, with_lift: bool) -> list[str]:
        """What was left out of which figures, and why."""
        surrogates, lone = self.counts["surrogate_references"], self.counts["one_reader_articles"]
        circular = "Gain, lift and PerSEval would be circular against surrogate references"
        if surrogates == len(self):
            return [f"{circular}, and there are no others, so they are left out."]
        notes = []
        if surrogates:
            notes.append(
                f"No figure counts the {surrogates} of {len(self)} queries that have no written reference."
            )
        if self._crowded:
            notes.append(
                f"Articles with more than {MAX_COMPARED} readers: {self._crowded}. Gain and PerSEval compare "
                f"{MAX_COMPARED} of each one's readers, chosen by a hash of their ids."
            )
        if self.lone:
            notes.append(
                f"{lone} of {len(self.articles)} articles have one reader. For those, swapped and gain use "
                "another reader's history. PerSEval leaves them out, as does the gain of noise, the oracle "
                "and any baseline that is not a chat model."
            )
        elif not self.compared:
            notes.append("No article has two readers, so gain and PerSEval are undefined.")
        elif lone:
            notes.append(f"Gain and PerSEval leave out one-reader articles: {lone} of {len(self.articles)}.")
        if repeats := self.counts["repeated_queries"]:
            notes.append(f"Gain and PerSEval leave out a reader's later queries on an article: {repeats}.")
        if gained := [*self.lone, *(row for rows in self.compared.values() for row in rows)]:
            notes += self._interval_notes("Gain", gained)
        if with_lift:
            notes += self._interval_notes("Lift", np.flatnonzero(~self.surrogate).tolist())
        return notes

    def _interval_notes(self, name: str, rows: list[int]) -> list[str]:
        readers, articles = len({self.readers[r] for r in rows}), len({self.doc_ids[r] for r in rows})
        if readers == articles == 1:
            return [f"{name} has no interval: there is one reader and one article."]
        if min(readers, articles) == 1:
            lone = "reader" if readers == 1 else "article"
            return [f"{name} rests on one {lone}, so its interval says nothing about other {lone}s."]
        if min(readers, articles) < _FEW_CLUSTERS:
            sizes = f"{readers} readers and {articles} articles"
            return [f"{name} rests on {sizes}; with so few, its interval tends to be too narrow."]
        return []


def gain(accuracies: Sequence[Sequence[float]], *, has_empty: bool) -> np.ndarray:
    """For each reader of an article, their own output's accuracy minus the others' on the same reference.

    An article with an empty output can lose but not gain, or its other readers would be credited with
    beating that output.
    """
    scores = np.array(accuracies)  # [references, outputs]
    margins = (scores.diagonal()[:, None] - scores).sum(axis=1) / (len(scores) - 1)  # [readers]
    return np.minimum(margins, 0.0) if has_empty else margins


def noisy(
    groups: QueryGroups, summaries: Sequence[str | None], articles: dict[str, str], *, seed: int
) -> list[str | None]:
    """Each row's summary with 30% of its words, and at least one, redrawn from its article's words."""
    found = []
    for doc_id, rows in groups.articles.items():
        pool = cased_words(articles[doc_id])
        for row in rows:
            draw = random.Random(derive_seed(seed, "noise", doc_id, groups.readers[row]))
            summary = summaries[row]
            found.append(summary and _replace_words(summary, pool, draw))
    return found


def swapped_rows(groups: QueryGroups, *, seed: int) -> list[int]:
    """For each row, the row whose output it gets: another reader's, or its own if there is no other."""
    donors = []
    for doc_id, rows in groups.articles.items():
        firsts = groups.first_rows(rows)
        if len(firsts) == 1:
            donors += rows
            continue
        deranged = _derange(firsts, random.Random(derive_seed(seed, "swapped", doc_id)))
        donor_of = {groups.readers[row]: donor for row, donor in zip(firsts, deranged, strict=True)}
        donors += [donor_of[groups.readers[row]] for row in rows]
    return donors


def _replace_words(summary: str, pool: list[str], draw: random.Random) -> str:
    own = cased_words(summary)
    if not own:
        return summary
    words = spaced(summary).split()
    for position in draw.sample(range(len(words)), max(1, round(NOISE_SHARE * len(words)))):
        words[position] = draw.choice(pool or own)
    return unspaced(" ".join(words))


def _derange(rows: list[int], draw: random.Random) -> list[int]:
    """Uniform over the orders that move every row. It takes about three tries at any size."""
    while True:
        shuffled = draw.sample(rows, len(rows))
        if all(old != new for old, new in zip(rows, shuffled, strict=True)):
            return shuffled


def keyphrase_figures(
    groups: QueryGroups,
    rankings: Iterable[Iterable[str]],
    generic_rankings: Iterable[Iterable[str]],
    swapped_rankings: Iterable[Iterable[str]],
    *,
    n: int,
    language: str,
    seed: int,
) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The share of a ranking's first `n` distinct content words that the reference holds, with controls.

    A ranking that runs out of words is still divided by `n`, so saying less earns nothing. `constant` is for
    the best `n` words to give everyone, chosen with the references in view. Gives the means, and each row's
    own precision, gain and lift.
    """
    personal_words, generic_words, swapped_words = chosen_words = [
        [top_words(ranking, n=n, language=language) for ranking in each]
        for each in (rankings, generic_rankings, swapped_rankings)
    ]
    references = [set(words(reference)) for reference in groups.references]

    def precision(chosen: set[str], row: int) -> float:
        return len(chosen & references[row]) / n

    own, generic, swapped = (
        np.array(list(map(precision, each, range(len(groups))))) for each in chosen_words
    )
    written = (groups.references[row] for row in np.flatnonzero(groups.scored))
    counts = Counter(word for text in written for word in set(content_words(text, language)))
    lifts = groups.lift(own, generic, generic_empty=np.array([not chosen for chosen in generic_words]))
    gains = groups.blank()
    for rows in groups.compared.values():
        precisions = [[precision(personal_words[other], row) for other in rows] for row in rows]
        gains[rows] = gain(precisions, has_empty=not all(personal_words[row] for row in rows))
    empty = np.array([not all(pair) for pair in zip(personal_words, swapped_words, strict=True)])
    gains[groups.lone] = groups.lone_gain(own, swapped, empty=empty)
    figures = {
        "own": own[groups.scored].mean(),
        "generic": generic[groups.scored].mean(),
        "swapped": swapped[groups.scored].mean(),
        "constant": sum(count for _, count in counts.most_common(n)) / n / groups.scored.sum(),
        **groups.estimates({"gain": gains, "lift": lifts}, seed=seed),
    }
    return figures, {"own": np.where(groups.scored, own, np.nan), "gain": gains, "lift": lifts}


def sameness(groups: QueryGroups, rankings: Iterable[Iterable[str]], *, n: int, language: str) -> float:
    """The share of their first `n` words that two articles' rankings have in common, on average."""
    firsts = {rows[0] for rows in groups.articles.values()}
    chosen = [top_words(each, n=n, language=language) for row, each in enumerate(rankings) if row in firsts]
    counts = Counter(word for own in chosen for word in own).values()
    return sum(count * (count - 1) for count in counts) / max(sum(counts) * (len(chosen) - 1), 1)
