"""What a reader is shown: a checked variant or summary, or else the article's title or its own sentences."""

from collections.abc import Sequence
from functools import cache, cached_property
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from perducer_core.core.cache import BatchLru
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Embedders, SummarizerSettings, VariantSettings
from perducer_core.graph.documents import Document
from perducer_core.serving.manifest import PROMPTS, Manifest
from perducer_core.summarizers.backends.extractive import ExtractiveSummarizer
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.highlights import Highlight, Highlighter
from perducer_core.summarizers.load import open_summarizer
from perducer_core.summarizers.prompts import BUILT_IN, DIRECT, VARIANT, Templates
from perducer_core.summarizers.variants.check import (
    DRAFTS,
    EDITORS,
    NO_CUES,
    Checker,
    Claim,
    form_fault,
    refusal,
)
from perducer_core.summarizers.variants.choose import (
    EDITOR,
    LEAD,
    MAIN,
    Variant,
    candidates,
    choose,
    too_long,
)
from perducer_core.summarizers.variants.examples import FILE, read_examples
from perducer_core.summarizers.variants.write import Articles, Source, VariantWriter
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
    is_named: bool = False  # whether the user named the cues, in place of a history

    @property
    def source(self) -> Source:
        cues = tuple(self.cues) if self.is_named else ()
        return Source(self.document.title, self.page or self.document.body, self.summary, cues)


class CheckedWriter:
    """Its models are fetched on first use, since a service that wants only keyphrases never needs them."""

    def __init__(self, folder: Path, manifest: Manifest, embedder: SentenceEmbedder) -> None:
        self._folder = folder
        self.highlighter = Highlighter(embedder, language=manifest.task.language)
        self.has_variants = manifest.has_variants
        self._task = manifest.task
        self._settings = manifest.writing
        own = {"english" if self._task.language == "en" else "multilingual": embedder.model}
        self._articles = Articles(
            Embedders(precision=manifest.seeding.precision, **own), self._task.language, embedder
        )
        self._decoding = Decoding(
            **self._task.model_dump(include={"style", "words", "max_new_tokens", "language", "title"}),
            **self._settings.model_dump(include={"temperature", "top_p", "seed"}),
        )
        self._written: BatchLru[tuple[Source, int | None], list[Variant]] = BatchLru(
            lambda keys: self._variant_writer.write([each for each, _ in keys], max_characters=keys[0][1]),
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
        """An export that writes for each reader has only the title and an editor's own."""
        if not (self.has_variants or any(order.variants for order in orders)):
            raise PerDucerError(
                f"{self._folder} writes for each reader, and so has no variants. They need headlines, "
                "`writing: variants`, and a seq2seq, causal or served summarizer."
            )
        limit = self._limit(max_characters)
        asked = [(order.source, limit) for order in orders]
        written = self._written(asked) if self.has_variants else [[] for _ in orders]
        return [
            candidates(drafts, title=order.document.title, own=own, limit=limit)
            for order, drafts, own in zip(orders, written, self.editors(orders), strict=True)
        ]

    def editors(self, orders: Sequence[SummaryRequest]) -> list[list[Variant]]:
        """Each order's editor's own headlines, with their evidence and any doubt."""
        read = cache(self._articles.read)
        texts = [[" ".join(each.split()) for each in order.variants if each.strip()] for order in orders]
        claims = [
            Claim(text, read(*order.source[:2]))
            for order, own in zip(orders, texts, strict=True)
            for text in own
        ]
        verdicts = iter(self._checker.judge(claims, EDITORS) if claims else ())
        return [
            [
                Variant(text, EDITOR, verdict.evidence, None, verdict.likelihood, verdict.doubt)
                for text, verdict in zip(own, verdicts, strict=False)
            ]
            for own in texts
        ]

    def _write_directly(self, orders: Sequence[SummaryRequest], limit: int | None) -> list[Summary]:
        requests = [Request(order.document.title, order.document.body, tuple(order.cues)) for order in orders]
        replies = self._summarizer.write(requests)
        return [self._vet(*each, limit) for each in zip(orders, requests, replies, strict=True)]

    def _vet(self, order: SummaryRequest, request: Request, reply: Reply, limit: int | None) -> Summary:
        language, reason = self._task.language, reply.fault or self._fault(reply.text, order, limit)
        (extracted,) = ExtractiveSummarizer(self._decoding).summarize([request])
        if self._task.style == "paragraph":
            return Summary(order.cues, (extracted or request.title) if reason else reply.text, reason)
        if not (reason or order.variants):
            return Summary(order.cues, reply.text, None)
        article = self._articles.read(*order.source[:2])
        lead = article.pick(order.summary).lead or article.safest
        written = [Variant(reply.text, MAIN, rejected=reason), Variant(lead, LEAD, lead)]
        own = [Variant(" ".join(each.split()), EDITOR) for each in order.variants]
        offered = candidates(written, title=request.title if reason else "", own=own, limit=limit)
        return Summary(order.cues, *choose(offered, order.cues, generic=order.generic, language=language))

    def _fault(self, text: str, order: SummaryRequest, limit: int | None) -> str | None:
        if not words(text):
            return "empty"
        if self._entry.backend == "extractive":  # The article's own sentences need no check, in any language.
            return too_long(text, limit) or (None if order.cues else NO_CUES)
        article = self._articles.read(*order.source[:2])
        if reason := refusal(article) or form_fault(text, article.language, limit):
            return reason
        parts = [text] if self._task.style == "headline" else filter(words, sentences(text, article.language))
        wide = DRAFTS._replace(words=EDITORS.words)  # It was written from the whole article.
        verdicts = self._checker.judge([Claim(each, article) for each in parts], wide)
        return next((each.reason for each in verdicts if each.reason), None)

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
        own, key = (
            self._settings.checker,
            "checker" if self._task.language == "en" else "multilingual_checker",
        )
        return VariantSettings(angles=self._settings.angles, **({key: own.find(self._folder)} if own else {}))

    def _prompts(self, name: str) -> Path:
        """The folder with this file. An export of an earlier format may lack it."""
        return self._folder / PROMPTS if (self._folder / PROMPTS / name).is_file() else BUILT_IN

    @cached_property
    def _summarizer(self) -> Summarizer:
        return open_summarizer(self._entry, self._decoding, prompts=self._prompts(f"{DIRECT}.jinja"))

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._options)

    @cached_property
    def _variant_writer(self) -> VariantWriter:
        return VariantWriter(
            self._entry,
            self._decoding,
            self._options,
            templates=Templates(self._prompts(f"{VARIANT}.jinja")),
            examples=read_examples(self._prompts(FILE) / FILE),
            articles=self._articles,
            checker=self._checker,
        )
