"""What a reader is shown: a checked variant or summary, or else the article's title or its own sentences."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from perducer_core.core.cache import BatchLru
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import SummarizerSettings, VariantSettings
from perducer_core.graph.documents import Document
from perducer_core.serving.manifest import PROMPTS, Manifest
from perducer_core.summarizers.backends.extractive import ExtractiveSummarizer
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.highlights import Highlight, Highlighter
from perducer_core.summarizers.load import open_summarizer
from perducer_core.summarizers.prompts import BUILT_IN
from perducer_core.summarizers.variants.article import ParsedArticle
from perducer_core.summarizers.variants.check import NO_CUES, Checker, refusal
from perducer_core.summarizers.variants.choose import (
    LEAD,
    MAIN,
    Variant,
    candidates,
    choose,
    too_long,
)
from perducer_core.summarizers.variants.write import VariantWriter
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words

_ARTICLES = 4096  # whose variants are kept in memory


class Summary(NamedTuple):
    cues: list[str]  # the reader's keyphrases, best first
    summary: str
    fallback: str | None  # None, or why nothing that the summarizer wrote could be shown


class SummaryRequest(NamedTuple):
    """One reader's request for one article."""

    document: Document
    cues: list[str]
    generic: list[str]  # a new reader's cues
    variants: Sequence[str] = ()  # an editor's own headlines
    page: str = ""  # the body before it was cleaned, whose headings and time stamps guide the passages
    summary: str = ""  # the publisher's own


class CheckedWriter:
    """Its models are fetched on first use, since a service that wants only keyphrases never needs them."""

    def __init__(self, folder: Path, manifest: Manifest, embedder: SentenceEmbedder) -> None:
        self._folder = folder
        self.highlighter = Highlighter(embedder, language=manifest.task.language)
        self.has_variants = manifest.has_variants
        self._task = manifest.task
        self._settings = manifest.writing
        self._prompts = folder / PROMPTS if (folder / PROMPTS).is_dir() else BUILT_IN  # Format 1 has none.
        self._decoding = Decoding(
            **self._task.model_dump(include={"style", "words", "max_new_tokens", "language", "title"}),
            **self._settings.model_dump(include={"temperature", "top_p", "steering", "seed"}),
        )
        self._written: BatchLru[tuple[str, int | None], list[Variant]] = BatchLru(
            lambda keys: self._variant_writer.write([body for body, _ in keys], max_characters=keys[0][1]),
            size=_ARTICLES,
        )

    def summarize(self, orders: Sequence[SummaryRequest], *, max_characters: int | None) -> list[Summary]:
        limit = self._limit(max_characters)
        if not orders:
            return []
        if self._settings.backend == "highlights":
            return [self._copied(order) for order in orders]
        if not self.has_variants:
            return self._write_directly(orders, limit)
        offered = self.variants(orders, max_characters=max_characters)
        return [
            Summary(order.cues, *choose(own, order.cues, generic=order.generic, language=self._task.language))
            for order, own in zip(orders, offered, strict=True)
        ]

    def highlight(self, order: SummaryRequest) -> Highlight:
        request = Request(order.document.title, order.page, tuple(order.cues), tuple(order.generic))
        return self.highlighter.highlight(request, summary=order.summary)

    def _copied(self, order: SummaryRequest) -> Summary:
        found = self.highlight(order)
        text = found.highlight or found.lead
        return Summary(order.cues, text or order.document.title, None if text else "empty")

    def variants(
        self, orders: Sequence[SummaryRequest], *, max_characters: int | None
    ) -> list[list[Variant]]:
        if not self.has_variants:
            raise PerDucerError(
                f"{self._folder} writes for each reader, and so has no variants. They need headlines, "
                "`writing: variants`, and a seq2seq, causal or served summarizer."
            )
        limit = self._limit(max_characters)
        written = self._written([(order.document.body, limit) for order in orders])
        return [
            candidates(own, title=order.document.title, own=order.variants, limit=limit)
            for order, own in zip(orders, written, strict=True)
        ]

    def _write_directly(self, orders: Sequence[SummaryRequest], limit: int | None) -> list[Summary]:
        requests = [Request(order.document.title, order.document.body, tuple(order.cues)) for order in orders]
        replies = self._summarizer.write(requests)
        return [self._vet(*each, limit) for each in zip(orders, requests, replies, strict=True)]

    def _vet(self, order: SummaryRequest, request: Request, reply: Reply, limit: int | None) -> Summary:
        language, reason = self._task.language, reply.fault or self._fault(reply.text, request, limit)
        (extracted,) = ExtractiveSummarizer(self._decoding).summarize([request])
        if self._task.style == "paragraph":
            return Summary(order.cues, (extracted or request.title) if reason else reply.text, reason)
        if not (reason or order.variants):
            return Summary(order.cues, reply.text, None)
        lead = next(iter(sentences(request.body, language)), "")
        written = [Variant(reply.text, MAIN, rejected=reason), Variant(lead, LEAD, lead)]
        offered = candidates(written, title=request.title if reason else "", own=order.variants, limit=limit)
        return Summary(order.cues, *choose(offered, order.cues, generic=order.generic, language=language))

    def _fault(self, text: str, request: Request, limit: int | None) -> str | None:
        if not words(text):
            return "empty"
        if self._entry.backend == "extractive":  # The article's own sentences need no check, in any language.
            return too_long(text, limit) or (None if request.cues else NO_CUES)
        if reason := refusal(request.body, self._task.language):
            return reason
        if self._task.style == "headline":
            return self._checker.headline(text, ParsedArticle(request.body), limit=limit)
        return self._checker.paragraph(text, ParsedArticle(f"{request.title}\n\n{request.body}"), limit=limit)

    def _limit(self, given: int | None) -> int | None:
        if given is not None and (isinstance(given, bool) or not isinstance(given, Integral) or given < 1):
            raise PerDucerError(f"max_characters is {given!r}. Give a whole number from 1 up.")
        return self._task.character_limit(int(given) if given else self._settings.max_characters)

    @cached_property
    def _entry(self) -> SummarizerSettings:
        own = self._settings
        model = {"model": own.model.find(self._folder)} if own.model else {}
        shared = own.model_dump(include={"backend", "batch_size", "precision"})
        return SummarizerSettings(**shared, **{**own.options, **model})

    @cached_property
    def _options(self) -> VariantSettings:
        checker = {"checker": self._settings.checker.find(self._folder)} if self._settings.checker else {}
        return VariantSettings(angles=self._settings.angles, **checker)

    @cached_property
    def _summarizer(self) -> Summarizer:
        return open_summarizer(self._entry, self._decoding, prompts=self._prompts)

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._options.checker)

    @cached_property
    def _variant_writer(self) -> VariantWriter:
        return VariantWriter(self._entry, self._decoding, self._options, prompts=self._prompts)
