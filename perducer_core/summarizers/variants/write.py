"""Writing and checking each article's variants, once, whoever reads it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from perducer_core.core import paths
from perducer_core.core.settings import Embedders, Settings, SummarizerSettings, VariantSettings
from perducer_core.core.task import Task
from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.chat import Chat, Conversation
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.load import decoding_of, open_chat
from perducer_core.summarizers.prompts import VARIANT, Templates
from perducer_core.summarizers.variants.check import (
    DRAFTS,
    LABELS,
    LANGUAGES,
    Checker,
    Claim,
    Standard,
    form_fault,
    refusal,
)
from perducer_core.summarizers.variants.choose import LEAD, MAIN, Variant
from perducer_core.summarizers.variants.examples import MOST, OPENING, Example, opening, project_examples
from perducer_core.text.discourse import has_subject, names, stems
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.language import language_of
from perducer_core.text.passages import Article
from perducer_core.text.phrases.candidates import candidates, tidy
from perducer_core.text.phrases.cues import VAGUE
from perducer_core.text.story import story
from perducer_core.text.words import spellings, stop_words

_ARTICLES = 64  # at a time, which keeps a batch full and a server's slots busy
_LETTERS = 8  # to a word, for a limit in characters, which a model cannot count
_FULL_STOP = re.compile(r"(?<![A-Z.])(?<!\.\w)\.$")  # but not an abbreviation's
_NEW_WORDS = 2  # of its passage, that set an angle apart from the title and from earlier variants


class Source(NamedTuple):
    title: str  # empty if there is none, or if it may not be seen
    body: str
    summary: str = ""  # the publisher's own
    cues: tuple[str, ...] = ()  # that a user has named, and that get an angle of their own


class _Work(NamedTuple):
    article: Article
    lead: str
    passages: list[str]
    cues: tuple[str, ...]
    drafts: list[Variant]  # as they are judged

    @property
    def title(self) -> str:
        """The editor's; or else our main headline, or the lead."""
        mains = (each.headline for each in self.drafts if each.angle == MAIN and not each.rejected)
        return self.article.title or next(mains, self.lead)

    @property
    def subjects(self) -> list[str]:
        """The names of the title and the lead, those that the story repeats most coming first."""
        story, known = self.article.story, f"{self.title}\n{self.lead}"
        found = Counter(name for text in self.article.texts for name in names(text))
        stop = stop_words(self.article.language) | VAGUE
        own = (
            each for each in found if each in known and each.lower() not in stop and each.lower() not in story
        )
        return sorted(own, key=lambda name: (name not in self.title, -story.count(name)))


class _Attempt(NamedTuple):
    story: str
    text: str


class _Job(NamedTuple):
    work: _Work
    angle: str
    attempts: tuple[_Attempt, ...]  # One is made only if those before it failed.
    cues: tuple[str, ...] = ()


class Articles:
    """Reads each article with the embedder for its language."""

    def __init__(self, embedders: Embedders, language: str, *loaded: SentenceEmbedder) -> None:
        self._names, self._language = embedders, language
        self._embedders = {each.model: each for each in loaded}

    def read(self, title: str, body: str) -> Article:
        found = language_of(story(body), self._language)
        name = self._names.for_language(language := found if found in LANGUAGES else self._language)
        embedder = self._embedders.setdefault(name, SentenceEmbedder(name, self._names.precision))
        return Article(title, body, language, embedder.embed)


class VariantWriter:
    """Replies and verdicts are cached, so no model is loaded for an article that was written before."""

    def __init__(
        self,
        entry: SummarizerSettings,
        decoding: Decoding,
        options: VariantSettings,
        *,
        templates: Templates,
        examples: Sequence[Example],
        articles: Articles,
        checker: Checker,
    ) -> None:
        self._entry, self._decoding, self._angles = entry, decoding, options.angles
        self._templates, self._articles, self._checker = templates, articles, checker
        self._examples = [] if entry.backend == "seq2seq" else examples  # An encoder has no room for them.
        self.prompt_tokens = 0  # of all its drafts so far

    def write(self, sources: Sequence[Source], *, max_characters: int | None) -> list[list[Variant]]:
        """Each article's drafts as they were judged, the main headline's first; and then its lead."""
        starts = range(0, len(sources), _ARTICLES)
        blocks = tqdm(starts, desc="variants", unit="block", delay=2, disable=len(starts) < 2)
        return [own for at in blocks for own in self._write(sources[at : at + _ARTICLES], max_characters)]

    def _write(self, sources: Sequence[Source], limit: int | None) -> list[list[Variant]]:
        works = []
        for source in sources:
            article = self._articles.read(source.title, source.body)
            lead, passages = article.pick(source.summary)
            works.append(work := _Work(article, lead or "", passages[: self._angles], source.cues, []))
            if reason := refusal(article) or self._beyond_model(article, lead):
                work.drafts.append(Variant("", MAIN, rejected=reason))
        writable = [each for each in works if not each.drafts]
        self._attempt([_main(each) for each in writable if not each.article.title], limit)
        self._attempt([job for each in writable for job in _angles(each)], limit)
        leads = [each.lead or each.article.safest for each in works]
        return [[*each.drafts, Variant(lead, LEAD, lead)] for each, lead in zip(works, leads, strict=True)]

    def _attempt(self, jobs: list[_Job], limit: int | None) -> None:
        """Draft and judge them all together, and then again those that failed."""
        while jobs:
            drafts = self._draft(jobs, limit)
            claims: dict[Standard, dict[int, Claim]] = defaultdict(dict)
            for row, (job, draft) in enumerate(zip(jobs, drafts, strict=True)):
                if not draft.rejected:
                    claim = Claim(draft.headline, job.work.article, draft.evidence)
                    claims[LABELS if self._is_label(claim) else DRAFTS][row] = claim
            for standard, own in claims.items():
                for row, verdict in zip(own, self._checker.judge(list(own.values()), standard), strict=True):
                    drafts[row] = Variant(drafts[row].headline, drafts[row].angle, *verdict)
            failed = []
            for job, draft in zip(jobs, drafts, strict=True):
                # Another of its article's may have passed just before it.
                draft = draft._replace(rejected=draft.rejected or _off_angle(draft.headline, job))
                if draft not in job.work.drafts:
                    job.work.drafts.append(draft)
                if draft.rejected and job.attempts[1:]:
                    failed.append(job._replace(attempts=job.attempts[1:]))
            jobs = failed

    def _is_label(self, claim: Claim) -> bool:
        return claim.article.language == "en" and self._writes_labels and not has_subject(claim.text)

    @cached_property
    def _writes_labels(self) -> bool:
        """The parser finds a subject in 63% to 87% of a news site's titles, and in 10% of papers'."""
        return 2 * sum(has_subject(each.title) for each in self._examples) < len(self._examples)

    def _beyond_model(self, article: Article, lead: str | None) -> str | None:
        if self._entry.backend == "seq2seq" and article.language != "en":
            return f"language: a seq2seq model writes only English, and this is {article.language}"
        if article.is_unsettled and not lead:
            return "unsettled: no sentence of this live page, reprint or fact check can stand alone"
        return None

    def _draft(self, jobs: Sequence[_Job], limit: int | None) -> list[Variant]:
        """Each job's next attempt, with any fault that no model is needed to find."""
        words = min(self._decoding.words, (limit or 10**6) // _LETTERS)
        most = self._entry.max_new_tokens or 2 * self._decoding.words + 16
        replies = self._chat.reply(
            [self._conversation(job, words, most) for job in jobs], max_new_tokens=most
        )
        self.prompt_tokens += sum(each.prompt_tokens or 0 for each in replies)
        drafts = []
        for job, reply in zip(jobs, replies, strict=True):
            text = _FULL_STOP.sub("", clean(reply.text, self._decoding, cut_off=False))
            given = "unfinished: it reached the token limit" if reply.fault == "cut_off" else reply.fault
            fault = given or form_fault(text, job.work.article.language, limit) or _off_angle(text, job)
            drafts.append(Variant(text, job.angle, job.attempts[0].text, fault))
        return drafts

    def _conversation(self, job: _Job, words: int, max_new_tokens: int) -> Conversation:
        """The examples of its kind, as far as they fit, and then its own turn."""
        is_angle, (known, text) = job.angle != MAIN, job.attempts[0]
        examples = [each for each in self._examples if bool(each.story) == is_angle] or self._examples

        def turn(first: bool, known: str, text: str, language: str, cues: Sequence[str] = ()) -> str:
            values = {
                "story": known * is_angle,
                "text": text,
                "cues": cues,
                "language": LANGUAGES[language].name,
            }
            return self._templates.render(VARIANT, is_first=first, is_angle=is_angle, words=words, **values)

        for count in range(min(len(examples), MOST), -1, -1):
            turns = []
            for at, each in enumerate(examples[:count]):
                turns += [turn(not at, each.story, each.opening, "en"), each.title]
            turns.append(turn(not count, known, text, job.work.article.language, job.cues))
            if self._chat.length(tuple(turns)) <= self._chat.room(max_new_tokens):
                break
        return tuple(turns)

    @cached_property
    def _chat(self) -> Chat:
        """Greedy, since only one headline is wanted, and the likeliest is the safest."""
        return open_chat(self._entry, replace(self._decoding, temperature=0), self._templates)


def project_writer(settings: Settings, task: Task) -> VariantWriter:
    return VariantWriter(
        settings.summarizers[settings.summarizer],
        decoding_of(settings, task),
        settings.variants,
        templates=Templates(paths.PROMPTS),
        examples=project_examples(settings, task),
        articles=Articles(settings.embedders, task.language),
        checker=Checker(settings.variants),
    )


def _main(work: _Work) -> _Job:
    """The second attempt shows less, which leaves less to mix up and less to say."""
    texts = work.article.texts
    start = next((at for at, each in enumerate(texts) if each in work.lead), 0)
    first = work.lead if work.article.is_unsettled else opening(texts[start:])
    shown = dict.fromkeys([first, work.lead[:OPENING] or opening(texts[:2])])
    return _Job(work, MAIN, tuple(_Attempt("", each) for each in shown))


def _angles(work: _Work) -> Iterator[_Job]:
    """Most fail by repeating the title, so the second attempt shows only the story's names in its place.

    An angle tells its passage alone. Joined to the title's news, it is more often false (docs/results.md).
    """
    article, stories = work.article, (work.title, ", ".join(work.subjects[:2]))

    def job(angle: str, passage: str, cues: tuple[str, ...] = ()) -> _Job:
        return _Job(work, angle, tuple(_Attempt(each, passage) for each in stories), cues)

    if work.cues and (passage := article.about(work.cues, work.lead)):
        yield job(work.cues[0], passage, tuple(spellings(cue, passage)[0] for cue in work.cues))
    told = stems(f"{work.title} {work.lead}", article.language)
    for passage in work.passages:
        (found,) = candidates([tidy(passage)], language=article.language)
        new = [each.phrase for each in found if not stems(each.phrase, article.language) <= told]
        vector, *phrases = article.embed([passage, *(new := new or [passage.split()[0].lower()])])
        yield job(new[int(np.argmax(np.array(phrases) @ vector))], passage)


def _off_angle(text: str, job: _Job) -> str | None:
    """An editor has no use for one headline in two wordings, or for one that could head any story."""
    if job.angle == MAIN:
        return None
    work, language = job.work, job.work.article.language
    own, passage, title = (stems(each, language) for each in (text, job.attempts[0].text, work.title))
    told = title.union(*(stems(each.headline, language) for each in work.drafts if not each.rejected))
    if len(own & passage - told) < _NEW_WORDS or len(own & passage) <= len(own - passage):
        return "same_angle: it says too little of its own passage"
    if len(own & title) < _NEW_WORDS and own.isdisjoint(stems(" ".join(work.subjects), language)):
        return "off_story: it does not name the story's subject"
    return None
