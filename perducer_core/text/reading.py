"""Reading an article: its sentences and quotations, its denials, and whether it was updated or reprinted.

Numbers without a source were tuned by model-labelled readings of BBC, Wikinews, saved pages and Spanish news.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perducer_core.text.discourse import names, stems
from perducer_core.text.language import language_of
from perducer_core.text.markers import marker
from perducer_core.text.rules import Rule, Rules
from perducer_core.text.sentences import sentences
from perducer_core.text.story import story
from perducer_core.text.words import words

Embed = Callable[[Sequence[str]], np.ndarray]

ON_TOPIC = 0.22  # cosine with the story. Promotions and strays from other stories fall below it.
# A denial can be in any words or language, but is like one of these. 1% to 2% of news sentences are too.
_DENIALS = ["That claim is false.", "It never happened.", "They deny the accusation.", "It was all a lie."]
_DENIALS += ["There is no evidence for it.", "The story was made up."]
_DENYING = 0.37, 0.41  # cosines, by the English embedder and by the multilingual one
_PLAIN_DENIAL = 25  # words. In a longer sentence, that likeness came from the subject.

ENDED = re.compile(r"(?<! )(?<!^\d)(?<!^\d\d)[.!?。！？।؟۔።։][\"”’'»“」)\]]*$")  # unlike a list's "12."
YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")
_MINUTE = r"(?::|[.h](?=\d\d ?(?:[ap]\.?m|[A-Z]{3}|$)))(?P<minute>[0-5]\d)"  # 16:40, 16.40 GMT, 16h40
_CLOCK = re.compile(rf"\b(?P<hour>[012]?\d)(?:{_MINUTE}|(?= ?[ap]\.?m\b)) ?(?i:(?P<half>[ap])\.?m)?")
QUOTATION_MARKS = Rules(
    double=Rule("“Go”", '["“”„«»「」]'),
    single_opening=Rule("‘Go", r"(?<![\w.,!?])['‘](?=[^\W\d])"),
    single_closing=Rule("Go,’", r"(?<=[.,!?])['’]|(?<=\w)['’](?!\w)"),
)


class Sentence(NamedTuple):
    text: str
    paragraph: int
    is_head: bool  # of its paragraph
    heading: str  # the nearest above it
    own: str  # with each quotation emptied to “”
    opens_quoted: bool
    closes_quoted: bool


class Reading:
    """A sentence is known by its place, and a span is a range of places."""

    def __init__(self, title: str, body: str, language: str, embed: Embed) -> None:
        self.title, self.embed, self.expected_language = title, embed, language
        self.story, self.source = story(body), " ".join(body.split())
        self.language = language_of(self.story, language)
        self.sentences = list(_sentences(self.story, language))
        self.texts = [each.text for each in self.sentences]
        self.vectors = embed(self.texts or [title])
        self.title_vector = embed([title])[0] if title else np.zeros_like(self.vectors[0])
        self.topicality = self.vectors @ unit(unit(self.vectors.sum(axis=0)) + self.title_vector)
        is_like_denial = (self.vectors @ embed(_DENIALS).T).max(axis=1) > _DENYING[language != "en"]
        self.denies = [
            (is_like_denial[place] and len(words(text)) < _PLAIN_DENIAL) or self.has("denial", text)
            for place, text in enumerate(self.texts)
        ]
        self.retracts = [self.has("denial overtaking", each.own) for each in self.sentences]
        lines = [" ".join(line.split()) for line in body.splitlines() if line.strip()]
        self.newest, self.notice = self._newest_update(lines), self._reprint_notice(lines)
        self.years: set[str] = set(YEAR.findall(self.notice))  # in which a reprint says that it was written
        labels = [line.partition(":")[0].rstrip(".") for line in (title, *lines)]
        self.is_fact_check = any(map(marker("checking", self.language).fullmatch, labels))
        # In a live page, a reprint or a fact check, a sentence need not be true now as it stands.
        self.is_unsettled = self.newest is not None or bool(self.notice) or self.is_fact_check

    def has(self, kinds: str, text: str) -> bool:
        """Whether the text has a marker of one of these kinds, which spaces part."""
        return any(marker(kind, self.language).search(text) for kind in kinds.split())

    def opens(self, kinds: str, text: str) -> bool:
        return any(marker(kind, self.language).match(text.lstrip(" \"“‘'«¿¡(")) for kind in kinds.split())

    def shares_a_name(self, text: str, known: str) -> bool:
        found = [name for name in names(f" {text}") if name.lower() not in self.story]
        return bool(stems(" ".join(found), self.language) & stems(known, self.language))

    def text(self, span: range) -> str:
        """As the body spells it, which in Chinese is without spaces. Empty if something was cut from it."""
        parts = self.texts[span.start : span.stop]
        if (text := " ".join(parts)) in self.source:
            return text
        found = re.search(" ?".join(map(re.escape, parts)), self.source)
        return found[0] if found else ""

    def report_end(self) -> int:
        """Where the report gives way to an interview's answers, an older text, or "About Orla Foods"."""
        ends = enumerate(pairwise(self.sentences))
        questions = [at for at, (each, after) in ends if after.is_head and each.own.endswith("?")]
        is_interview = len(questions) > 2 and sum(self.has("personal", at.own) for at in self.sentences) > 2
        notes = [at for at, text in enumerate(self.texts) if len(text) < 90 and self.has("appendix", text)]
        return min([len(self.texts), *notes, *questions[:is_interview]])

    def _newest_update(self, lines: list[str]) -> int | None:
        """Where the latest news starts, if time stamps or a label show that the article was added to."""
        prose = {at for at, line in enumerate(lines) if ENDED.search(line) and len(words(line)) > 4}
        stamps = [at for at, line in enumerate(lines) if _is_stamp(line) and prose & {at, at + 1}]
        if stamps and stamps[-1] > min(prose):
            times = [_minutes(clock) for at in stamps if (clock := _CLOCK.search(lines[at]))]
            days = {_CLOCK.sub("", lines[at]) for at in stamps if at not in prose}
            if times and len(days) > 1:  # They are of several days, so the clock does not give their order.
                return len(self.texts)
            is_oldest_first = np.sign(np.diff(times)).sum() > 0
            newest = " ".join(lines[stamps[-1] :]) if is_oldest_first else self.source
            return next((place for place, text in enumerate(self.texts) if text in newest), 0)
        for place, text in enumerate(self.texts):
            label, colon, _ = text.partition(":")
            is_label = len(label.split()) <= (6 if colon else 2)
            if is_label and self.opens("update", label) and max(self.topicality[place:][:2]) > ON_TOPIC:
                return place
            if len(label.split()) <= 2 and self.opens("original", label):
                return 0
        return None

    def _reprint_notice(self, lines: list[str]) -> str:
        """A line at either end that dates the article, as "From our archive: 4 March 1987" does."""
        for line in (*lines[:3], *lines[-2:]):
            is_note = line == lines[0] or self.opens("reprint", line) or self.has("pointer", line)
            is_dated = YEAR.search(line) and len(line.split()) < 30 and self.has("reprint", line)
            if is_dated and (is_note or not ENDED.search(line)):
                return line
        first, second = [*lines, "", ""][:2]  # as "12 June 1974" above "last night"
        is_old = len(first.split()) < 30 and min(YEAR.findall(first), default="2000") < "2000"
        return first if is_old and self.has("today", second) and not self.has("today", first) else ""


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def _sentences(text: str, language: str) -> Iterator[Sentence]:
    """News leaves a quotation open at a paragraph's end and opens it again, so each starts outside one."""
    found, heading = iter(sentences(text, language)), ""
    for number, paragraph in enumerate(re.split(r"\n\s*\n", text)):
        left, opened, is_head = len("".join(paragraph.split())), "", True
        while left > 0 and (sentence := next(found, "")):
            left -= len(sentence.replace(" ", ""))
            own, was_open, opened = _unquoted(sentence, opened)
            yield Sentence(sentence, number, is_head, heading, own, was_open, bool(opened))
            is_head = False
        if len(words(paragraph)) < 12 and not ENDED.search(paragraph) and not paragraph.endswith(":"):
            heading = paragraph


def _unquoted(sentence: str, opened: str) -> tuple[str, bool, str]:
    """`opened` is the mark left open so far. Gives `own`, `opens_quoted` and the mark that is open now."""
    was_open, own, start = bool(opened), "", 0
    for mark in QUOTATION_MARKS.any.finditer(sentence):
        at = mark.start()
        before, after = sentence[at - 1 : at], sentence[at + 1 : at + 2]
        starts = after.strip(" ,.;:)") and (mark[0] in "“„«「‘" or before in " ([:—-")
        if starts and not opened:
            own, opened = f"{own}{sentence[start:at]}“”", mark[0]
        elif opened and not starts and (mark[0] in "'‘’") == (opened in "'‘"):
            opened, start = "", mark.end()
        elif not opened and mark[0] not in "'‘’":  # It closes what an earlier paragraph opened.
            was_open = True
    return own if opened else own + sentence[start:], was_open, opened


def _is_stamp(line: str) -> bool:
    """Whether it opens with a time, or is a few words with one."""
    is_brief = len(line) < 45 and not re.search(r"[a-z]{3}\.$", line)
    has_time = _CLOCK.search(line) or line.endswith(" ago")
    return bool(_CLOCK.match(line.lstrip("[(")) or (is_brief and has_time))


def _minutes(clock: re.Match[str]) -> int:
    hour, half = int(clock["hour"]), clock["half"]
    return 60 * (hour % 12 + 12 * (half in "pP") if half else hour) + int(clock["minute"] or 0)
