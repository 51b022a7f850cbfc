"""Each method's summaries for some queries, and an account of what its prompts left out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.prompting.prompts import (
    EXAMPLES,
    Composer,
    Item,
    Material,
    article_text,
    example_events,
    item_of,
    past,
)
from perducer_core.baselines.prompting.settings import (
    Budget,
    ChainingBudget,
    TwoShotBudget,
)
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LEAST_HISTORY, FrozenEntry
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import SKIP, Event
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.prompts import DIRECT
from perducer_core.summarizers.systems import Rankings
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.words import spellings, words

PROFILE, POINTS, SUMMARY = TEMPLATES = ("chaining_profile", "chaining_points", "chaining_summary")

_SHORT_SUMMARY = 200  # characters
_SPARE = 256  # tokens, for the cues or a chain's note
_LEAST_ARTICLE = 256  # tokens
_OVERCOUNT = 4 / 3  # of English, by the estimate of a served model's tokens
_CHUNKS = 4  # that a chain reads at most, unless `history_tokens` says otherwise


class _Shown(NamedTuple):
    """What one prompt held of its reader's history."""

    reader: str
    read: int  # items
    offered: int
    examples: int


@dataclass
class _Chain:
    material: Material  # Its history is what the profile has yet to take in.
    read: list[Item] = field(default_factory=list)
    calls: list[Reply] = field(default_factory=list)


class Chainer:
    def __init__(self, composer: Composer, *, chunk_tokens: int, note_tokens: int) -> None:
        self.composer = composer
        self.chunk_tokens, self.note_tokens = chunk_tokens, note_tokens
        self.failures = 0  # calls that gave nothing to pass on

    def write(self, materials: Sequence[Material]) -> tuple[list[Reply], list[Sequence[Item]]]:
        """The replies, and the items that each drew on. Chains move in step, so that calls are batched."""
        chains = [_Chain(material) for material in materials]
        while reading := [chain for chain in chains if chain.material.history]:
            self._update_profiles(reading)

        profiled = [chain for chain in chains if chain.material.profile]
        prompts = [self.composer.render(POINTS, chain.material) for chain in profiled]
        for chain, points in zip(profiled, self._ask(profiled, prompts), strict=True):
            chain.material = replace(chain.material, points=points)

        replies = self.composer.answer(SUMMARY, [chain.material for chain in chains])
        costed = [_with_costs(reply, chain.calls) for chain, reply in zip(chains, replies, strict=True)]
        return costed, [chain.read for chain in chains]

    def _update_profiles(self, chains: Sequence[_Chain]) -> None:
        """The prompts lack the article, so that a reader's queries share their profile."""
        chunks = [self._next_chunk(chain.material.history) for chain in chains]
        prompts = [
            self.composer.render(PROFILE, Material(history=chunk, profile=chain.material.profile))
            for chain, chunk in zip(chains, chunks, strict=True)
        ]
        for chain, chunk, profile in zip(chains, chunks, self._ask(chains, prompts), strict=True):
            left = chain.material.history[len(chunk) :]
            chain.material = replace(chain.material, history=left, profile=profile or chain.material.profile)
            chain.read += chunk if profile else ()

    def _next_chunk(self, history: Sequence[Item]) -> Sequence[Item]:
        """The oldest items that are left: at least one, so that the chain comes to an end."""
        size = len(self.composer.latest(PROFILE, Material(history=history[::-1]), self.chunk_tokens))
        return history[: size or 1]

    def _ask(self, chains: Sequence[_Chain], prompts: Sequence[str]) -> list[str]:
        """A note that was stopped at its limit is still of use."""
        replies = self.composer.chat.reply([(each,) for each in prompts], max_new_tokens=self.note_tokens)
        for chain, reply in zip(chains, replies, strict=True):
            chain.calls.append(reply)
        notes = [" ".join(each.text.split()) if each.fault in (None, "cut_off") else "" for each in replies]
        self.failures += notes.count("")
        return notes


def _with_costs(reply: Reply, earlier: Sequence[Reply]) -> Reply:
    """What the summary would cost alone: a profile that several queries share counts for each."""
    calls = [*earlier, reply]
    tokens = [call.prompt_tokens for call in calls if call.prompt_tokens is not None]
    seconds = [call.seconds for call in calls if call.seconds is not None]
    return replace(
        reply, prompt_tokens=sum(tokens) if tokens else None, seconds=sum(seconds) if seconds else None
    )


class Retriever:
    def __init__(self, embedder: SentenceEmbedder, documents: Mapping[str, Document]) -> None:
        self.embedder = embedder
        self.documents = documents
        self.vectors: dict[str, np.ndarray] = {}

    def rank(self, articles: Sequence[str], pasts: Sequence[Sequence[Event]]) -> list[list[Event]]:
        """For each article, what its reader has opened, with the most similar last. Ties go to the latest."""
        opened = [[event for event in events if event.action != SKIP] for events in pasts]
        self._embed({*articles, *(event.doc_id for events in opened for event in events)})
        return [self._by_likeness(doc_id, events) for doc_id, events in zip(articles, opened, strict=True)]

    def _by_likeness(self, doc_id: str, events: Sequence[Event]) -> list[Event]:
        return sorted(events, key=lambda event: float(self.vectors[event.doc_id] @ self.vectors[doc_id]))

    def _embed(self, doc_ids: set[str]) -> None:
        if new := sorted(doc_ids - self.vectors.keys()):
            vectors = self.embedder.embed([self.documents[doc_id].body for doc_id in new])
            self.vectors |= dict(zip(new, vectors, strict=True))


class Prompter:
    """Whatever the method, an article is cut to the same length, and the history has the rest of the room."""

    def __init__(self, fold_data: FoldData, entry: FrozenEntry, budget: Budget, composer: Composer) -> None:
        self.documents, self.task = fold_data.documents, fold_data.task
        self.method, self.composer = entry.method, composer
        if (room := composer.room()) < 1:
            raise PerDucerError(
                f"params.yaml: the worked examples and the instruction leave {entry.key} no room for an "
                "article. Raise its summarizer's `context_tokens`, or shorten `variants.examples`."
            )
        self._overcount = _OVERCOUNT if composer.chat.entry.backend == "served" else 1
        least = math.ceil(LEAST_HISTORY * self._overcount)
        beside_history = room - _SPARE - least
        tokens = beside_history if beside_history >= _LEAST_ARTICLE else max(room - _SPARE, room // 2)
        self.whole = {each.doc_id: self._text(each.doc_id) for each in fold_data.queries}
        self.articles = {
            doc_id: composer.beginning(text, min(tokens, budget.article_tokens))
            for doc_id, text in self.whole.items()
        }
        left = max(0, room - _SPARE - max(map(composer.chat.count_tokens, self.articles.values())))
        if self.method != "cues" and budget.history_tokens is None and left < least:
            raise PerDucerError(
                f"params.yaml: {entry.key} has room for {left:,} tokens of history, and a fair contest needs "
                f"{least:,}. Raise its summarizer's `context_tokens`, or choose a model with a "
                f"longer context. To run it all the same, set {entry.key}.history_tokens."
            )
        self.history_tokens = left if budget.history_tokens is None else min(left, budget.history_tokens)
        self.example_tokens = 0
        self.chainer = self.retriever = None
        if isinstance(budget, TwoShotBudget):
            self.example_tokens = min(budget.example_tokens, max(1, self.history_tokens // (2 * EXAMPLES)))
        if isinstance(budget, ChainingBudget):
            chunk = min(left, budget.chunk_tokens or left)
            self.history_tokens = _CHUNKS * chunk if budget.history_tokens is None else budget.history_tokens
            self.chainer = Chainer(composer, chunk_tokens=chunk, note_tokens=budget.note_tokens)
        if self.method == "retrieval":
            self.retriever = Retriever(SentenceEmbedder(fold_data.sentence_model), self.documents)
        self._demonstration = cache(composer.demonstration)
        self.shown: list[_Shown] = []

    def write_cued(self, queries: Sequence[Query], *sets: Rankings) -> list[dict[int, Reply]]:
        """For the queries that each set has cues for. The sets go together, so an article is read once."""

        def material(doc_id: str, cues: Sequence[str]) -> Material:
            named = [spellings(cue, self.whole[doc_id])[0] for cue in cues if words(cue)]
            return Material(self.articles[doc_id], named)

        wanted = [[each for each in queries if each.query_id in cues] for cues in sets]
        asked = list(map(self._askable, wanted))
        materials = [
            material(each.doc_id, cues[each.query_id])
            for cues, own in zip(sets, asked, strict=True)
            for each in own
        ]
        replies = iter(self.composer.answer(DIRECT, materials))
        return [_by_id(*pair, [next(replies) for _ in pair[1]]) for pair in zip(wanted, asked, strict=True)]

    def write(self, queries: Sequence[Query], histories: Mapping[int, Sequence[Event]]) -> dict[int, Reply]:
        """`histories` may hold rolled-out summaries. Examples come from each query's own history."""
        asked = self._askable(queries)
        pasts = [past(histories[each.query_id], self.documents, query=each.doc_id) for each in asked]
        if self.retriever:
            pasts = self.retriever.rank([query.doc_id for query in asked], pasts)
        offered = list(map(self._material, asked, pasts))
        name = PROFILE if self.chainer else self.method
        fitted = [
            replace(each, history=self.composer.latest(name, each, self.history_tokens)) for each in offered
        ]
        if self.chainer:
            replies, read = self.chainer.write(fitted)
        else:
            replies, read = self.composer.answer(name, fitted), [each.history for each in fitted]
        self.shown += [
            _Shown(query.user_id, len(items), len(each.history), len(each.examples))
            for query, each, items in zip(asked, offered, read, strict=True)
        ]
        return _by_id(queries, asked, replies)

    def figures(self) -> dict[str, float]:
        """The room that a history had, in real tokens, and the share of its items that were read."""
        if not (offered := sum(each.offered for each in self.shown)):
            return {}
        share = sum(each.read for each in self.shown) / offered
        return {"history_tokens": int(self.history_tokens / self._overcount), "history_share": share}

    def notes(self) -> list[str]:
        notes = []
        if self.shown:
            read, offered = [each.read for each in self.shown], [each.offered for each in self.shown]
            notes.append(
                f"The model read {fmean(read):.1f} of a reader's {fmean(offered):.1f} past items on average"
                + (f", and none for {read.count(0)} of {len(read)} queries." if 0 in read else ".")
            )
        if self.example_tokens and (lacking := {x.reader for x in self.shown if x.examples < EXAMPLES}):
            notes.append(
                f"{len(lacking)} of {len({each.reader for each in self.shown})} readers had fewer than "
                f"{EXAMPLES} summaries of their own to serve as examples, for one or more of their queries."
            )
        if cut := sum(self.articles[doc_id] != text for doc_id, text in self.whole.items()):
            notes.append(f"The model read only the beginning of {cut} of {len(self.whole)} articles.")
        if self.chainer and self.chainer.failures:
            notes.append(f"Of the chains' steps, {self.chainer.failures} gave no text to pass on.")
        return notes

    def _text(self, doc_id: str) -> str:
        return article_text(self.documents[doc_id], titled=self.task.sees_title)

    def _askable(self, queries: Sequence[Query]) -> list[Query]:
        """Given nothing to summarize, a model would make something up."""
        return [query for query in queries if words(self.articles[query.doc_id])]

    def _material(self, query: Query, events: Sequence[Event]) -> Material:
        own = past(query.history, self.documents, query=query.doc_id) if self.example_tokens else []
        chosen = example_events(own, self.documents)
        shown = {event.doc_id for event in chosen}
        # At about four characters a token, no summary takes much more than a quarter of the budget.
        characters = max(_SHORT_SUMMARY, self.history_tokens)
        tokens, language = self.example_tokens, self.task.language
        return Material(
            self.articles[query.doc_id],
            history=[
                item_of(event, self.documents[event.doc_id], characters=characters)
                for event in events
                if event.doc_id not in shown
            ],
            examples=[
                self._demonstration(self._text(each.doc_id), each.summary, tokens=tokens, language=language)
                for each in chosen
            ],
        )


def _by_id(queries: Sequence[Query], asked: Sequence[Query], replies: Sequence[Reply]) -> dict[int, Reply]:
    written = {query.query_id: reply for query, reply in zip(asked, replies, strict=True)}
    return {query.query_id: written.get(query.query_id, Reply("")) for query in queries}
