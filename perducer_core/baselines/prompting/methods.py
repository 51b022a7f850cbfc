"""The four methods' summaries for some queries, and an account of what their prompts left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.prompting.prompts import (
    EXAMPLES,
    Composed,
    Composer,
    Item,
    Material,
    article_text,
    example_events,
    example_of,
    item_of,
    most,
    past,
)
from perducer_core.baselines.prompting.settings import Budget, ChainingBudget, TwoShotBudget
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import SKIP, Event
from perducer_core.summarizers.base import Reply
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.words import words

PROFILE, POINTS, SUMMARY = TEMPLATES = ("chaining_profile", "chaining_points", "chaining_summary")

_SHORT_SUMMARY = 200  # characters


@dataclass
class _Chain:
    material: Material  # Its history is what the profile has yet to take in.
    items: int = 0  # that it has taken in
    calls: list[Reply] = field(default_factory=list)


class Chainer:
    def __init__(self, composer: Composer, budget: ChainingBudget, *, summary_tokens: int) -> None:
        self.composer = composer
        self.budget = budget
        self.spare = max(0, budget.note_tokens - summary_tokens)
        self.failures = 0  # calls that gave nothing to pass on

    def write(self, materials: Sequence[Material]) -> list[tuple[Composed, Reply]]:
        """All chains move in step, so that each step's calls are made together."""
        chains = [_Chain(self._recent(material)) for material in materials]
        while reading := [chain for chain in chains if chain.material.history]:
            self._update_profiles(reading)

        profiled = [chain for chain in chains if chain.material.profile]
        prompts = [self.composer.compose(POINTS, chain.material, spare=self.spare).text for chain in profiled]
        for chain, points in zip(profiled, self._ask(profiled, prompts), strict=True):
            chain.material = replace(chain.material, points=points)

        last = [self.composer.compose(SUMMARY, chain.material) for chain in chains]
        replies = self.composer.chat.answer([prompt.text for prompt in last])
        return [
            (replace(prompt, items=chain.items), _with_costs(reply, chain.calls))
            for chain, prompt, reply in zip(chains, last, replies, strict=True)
        ]

    def _recent(self, material: Material) -> Material:
        items = self.composer.items_within(PROFILE, material.history, self.budget.history_tokens)
        return replace(material, history=material.history[len(material.history) - items :])

    def _update_profiles(self, chains: Sequence[_Chain]) -> None:
        chunks = [self._next_chunk(chain.material) for chain in chains]
        prompts = [
            self._profile_prompt(each.material, chunk) for each, chunk in zip(chains, chunks, strict=True)
        ]
        for chain, chunk, profile in zip(chains, chunks, self._ask(chains, prompts), strict=True):
            left = chain.material.history[len(chunk) :]
            chain.material = replace(chain.material, history=left, profile=profile or chain.material.profile)
            chain.items += len(chunk) if profile else 0

    def _next_chunk(self, material: Material) -> Sequence[Item]:
        """The oldest items that are left: at least one, so that the chain comes to an end."""
        history = material.history
        allowed = self.composer.items_within(PROFILE, history[::-1], self.budget.chunk_tokens)
        size = most(
            allowed,
            lambda size: self.composer.fits(self._profile_prompt(material, history[:size]), self.spare),
        )
        return history[: size or 1]

    def _profile_prompt(self, material: Material, chunk: Sequence[Item]) -> str:
        """Without the article, so that a reader's queries share their profile."""
        return self.composer.render(PROFILE, Material(history=chunk, profile=material.profile))

    def _ask(self, chains: Sequence[_Chain], prompts: Sequence[str]) -> list[str]:
        """A note that was stopped at its limit is still of use."""
        replies = self.composer.chat.reply(
            [(each,) for each in prompts], max_new_tokens=self.budget.note_tokens
        )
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
    def __init__(self, fold_data: FoldData, method: str, budget: Budget, composer: Composer) -> None:
        self.documents, self.task = fold_data.documents, fold_data.task
        self.method, self.budget, self.composer = method, budget, composer
        self.example_tokens = budget.example_tokens if isinstance(budget, TwoShotBudget) else 0
        self.chainer = self.retriever = None
        if isinstance(budget, ChainingBudget):
            self.chainer = Chainer(composer, budget, summary_tokens=self.task.max_new_tokens)
        if method == "retrieval":
            embedder = SentenceEmbedder(fold_data.settings.embedders.for_language(self.task.language))
            self.retriever = Retriever(embedder, self.documents)
        self.prompts: list[Composed] = []
        self.offered: list[int] = []  # the items that each prompt might have held
        self.examples: list[tuple[str, int]] = []  # each prompt's reader, and how many it had

    def write(self, queries: Sequence[Query], histories: Mapping[int, Sequence[Event]]) -> dict[int, Reply]:
        """`histories` may hold rolled-out summaries. Examples come from each query's own history."""
        # Given nothing to summarize, a model would make something up.
        asked = [query for query in queries if words(self._article(query))]
        pasts = [past(histories[each.query_id], self.documents, query=each.doc_id) for each in asked]
        if self.retriever:
            pasts = self.retriever.rank([query.doc_id for query in asked], pasts)
        materials = list(map(self._material, asked, pasts))
        written = self.chainer.write(materials) if self.chainer else self._answer(materials)

        replies = dict.fromkeys((query.query_id for query in queries), Reply(""))
        for query, material, (prompt, reply) in zip(asked, materials, written, strict=True):
            replies[query.query_id] = reply
            self.prompts.append(prompt)
            self.offered.append(len(material.history))
            self.examples.append((query.user_id, len(material.examples)))
        return replies

    def notes(self) -> list[str]:
        if not (total := len(self.prompts)):
            return []
        fitted = [prompt.items for prompt in self.prompts]
        notes = [
            f"With `history_tokens: {self.budget.history_tokens}`, the model read {fmean(fitted):.1f} of a "
            f"reader's {fmean(self.offered):.1f} past items on average"
            + (f", and none for {fitted.count(0)} of {total} queries." if 0 in fitted else ".")
        ]
        if lacking := {reader for reader, count in self.examples if self.example_tokens and count < EXAMPLES}:
            notes.append(
                f"{len(lacking)} of {len(dict(self.examples))} readers had fewer than {EXAMPLES} "
                "summaries of their own to serve as examples, for one or more of their queries."
            )
        if cut := sum(prompt.examples_cut for prompt in self.prompts):
            notes.append(f"The examples' articles were shortened in {cut} of {total} prompts.")
        if cut := sum(prompt.article_cut for prompt in self.prompts):
            notes.append(f"The article was cut to the model's context in {cut} of {total} prompts.")
        if self.chainer and self.chainer.failures:
            notes.append(f"Of the chains' steps, {self.chainer.failures} gave no text to pass on.")
        return notes

    def _article(self, query: Query) -> str:
        return article_text(self.documents[query.doc_id], titled=self.task.sees_title)

    def _material(self, query: Query, events: Sequence[Event]) -> Material:
        own = past(query.history, self.documents, query=query.doc_id) if self.example_tokens else []
        chosen = example_events(own, self.documents)
        shown = {event.doc_id for event in chosen}
        # At about four characters a token, no summary takes much more than a quarter of the budget.
        characters = max(_SHORT_SUMMARY, self.budget.history_tokens)
        titled, language = self.task.sees_title, self.task.language
        return Material(
            self._article(query),
            history=[
                item_of(event, self.documents[event.doc_id], characters=characters)
                for event in events
                if event.doc_id not in shown
            ],
            examples=[
                example_of(event, self.documents[event.doc_id], titled=titled, language=language)
                for event in chosen
            ],
        )

    def _answer(self, materials: Sequence[Material]) -> list[tuple[Composed, Reply]]:
        prompts = [
            self.composer.compose(
                self.method,
                each,
                history_tokens=self.budget.history_tokens,
                example_tokens=self.example_tokens,
            )
            for each in materials
        ]
        return list(zip(prompts, self.composer.chat.answer([each.text for each in prompts]), strict=True))
