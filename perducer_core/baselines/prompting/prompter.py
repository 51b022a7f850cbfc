"""One method's summaries for some queries, and an account of what their prompts left out."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from perducer_core.baselines.prompting import history
from perducer_core.baselines.prompting.chaining import Chainer
from perducer_core.baselines.prompting.composer import Composed, Composer, Material
from perducer_core.baselines.prompting.retrieval import Retriever
from perducer_core.baselines.prompting.settings import Budget, ChainingBudget, TwoShotBudget
from perducer_core.baselines.study import Study
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Event
from perducer_core.summarizers.base import Reply
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.words import words

_SHORT_SUMMARY = 200  # characters


class Prompter:
    def __init__(self, study: Study, method: str, budget: Budget, composer: Composer) -> None:
        self.documents, self.task = study.documents, study.task
        self.method, self.budget, self.composer = method, budget, composer
        self.example_tokens = budget.example_tokens if isinstance(budget, TwoShotBudget) else 0
        self.chainer = self.retriever = None
        if isinstance(budget, ChainingBudget):
            self.chainer = Chainer(composer, budget, summary_tokens=self.task.max_new_tokens)
        if method == "retrieval":
            embedder = SentenceEmbedder(study.settings.embedders.for_language(self.task.language))
            self.retriever = Retriever(embedder, self.documents)
        self.prompts: list[Composed] = []
        self.offered: list[int] = []  # the items that each prompt might have held
        self.examples: list[tuple[str, int]] = []  # each prompt's reader, and how many it had

    def write(self, queries: Sequence[Query], histories: Mapping[int, Sequence[Event]]) -> dict[int, Reply]:
        """`histories` may hold rolled-out summaries. Examples come from each query's own history."""
        # Given nothing to summarize, a model would make something up.
        asked = [query for query in queries if words(self._article(query))]
        pasts = [history.past(histories[each.query_id], self.documents, query=each.doc_id) for each in asked]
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
        if lacking := {
            reader for reader, count in self.examples if self.example_tokens and count < history.EXAMPLES
        }:
            notes.append(
                f"{len(lacking)} of {len(dict(self.examples))} readers had fewer than {history.EXAMPLES} "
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
        return history.article_text(self.documents[query.doc_id], titled=self.task.sees_title)

    def _material(self, query: Query, events: Sequence[Event]) -> Material:
        own = history.past(query.history, self.documents, query=query.doc_id) if self.example_tokens else []
        chosen = history.example_events(own, self.documents)
        shown = {event.doc_id for event in chosen}
        # At about four characters a token, no summary takes much more than a quarter of the budget.
        characters = max(_SHORT_SUMMARY, self.budget.history_tokens)
        titled, language = self.task.sees_title, self.task.language
        return Material(
            self._article(query),
            history=[
                history.item_of(event, self.documents[event.doc_id], characters=characters)
                for event in events
                if event.doc_id not in shown
            ],
            examples=[
                history.example_of(event, self.documents[event.doc_id], titled=titled, language=language)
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
