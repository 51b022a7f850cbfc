"""An article's lead, and the passages that are clear after its title and that lead.

A span of sentences is shown only if no rule finds a fault in it, alone or with its neighbours taken in.
The constants were tuned by model-labelled readings of BBC, Wikinews, saved pages and Spanish news.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perducer_core.text.discourse import dependence, is_caption, is_in, marker, names, stems, unintroduced
from perducer_core.text.language import language_of
from perducer_core.text.sentences import breaks_off, sentences
from perducer_core.text.story import story
from perducer_core.text.words import stop_words, words

Embed = Callable[[Sequence[str]], np.ndarray]

_MOST, _WANTED = 4, 2  # passages. Those beyond the wanted must be likely, and the rest only passable.
_LIKELY, _PASSABLE = 1.25, -0.5  # log-odds, set so that three in four long articles offer what is wanted
_PASSAGE_WORDS, _PASSAGE_SENTENCES = range(12, 76), 3
_LEAD_WORDS, _SUMMARY_WORDS = 14, 60  # A shorter opening gets another sentence.
_GROWN_LEAD = 90  # words, which was enough for the soft openings that were read
_LONGEST_LEAD, _LEAD_SENTENCES = 110, 5  # These leave room for a denial.
_EARLY, _LEAD_STARTS = 5, 8  # sentences that keep to the lead's subject, and that can be the opening
_SHORT = 10  # words. A shorter sentence mostly remarks on the one before.
_TRIED = 80  # of the likeliest sentences, which bounds the parser's time
_ON_TOPIC = 0.22  # cosine with the story. Promotions and strays from other stories fall below it.
_RELATED, _SAME_FACT, _RESTATED = 0.35, 0.65, 0.74  # cosines of two sentences
_NEW = 0.45  # of a passage's words. Passages with fewer new ones said the lead again.
_NEARER = 0.1  # in cosine. Passages this much nearer their neighbour than the lead were poor twice as often.
# A denial can be in any words or language, but is like one of these. 1% to 2% of news sentences are too.
_DENIALS = ["That claim is false.", "It never happened.", "They deny the accusation.", "It was all a lie."]
_DENIALS += ["There is no evidence for it.", "The story was made up."]
_DENYING = 0.37, 0.41  # cosines, by the English embedder and by the multilingual one
_PLAIN_DENIAL = 25  # words. In a longer sentence, that likeness came from the subject.
# The faults that matter only where a passage is shown word for word.
_MENDED_BY_REWORDING = ("too short", "repeats", "goes on", "names nothing", "off the topic", "leans on")

_ENDED = re.compile(r"(?<! )(?<!^\d)(?<!^\d\d)[.!?。！？।؟۔።։][\"”’'»“」)\]]*$")
_DEBRIS = re.compile(
    r"^[^\w\"“‘'«„「¿¡$£€]|^(?:\d+|[PQR])[.)] |^[a-zà-ÿа-я]+\b"  # a bullet, or the rest of something
    r"|^(?!(?i:update))(?:[^a-z\s]\S* ){0,3}(?:\S+ )?\S+: [^\"“‘'«]"  # a label
    r"|[|•►→©]|\w \.(?: |$)|[a-z]{2}[.!?][A-Z][a-z]"  # a page's symbols, and lines run together
    r"|\((?:\w+ ){0,2}(?:left|right|cent(?:re|er)|above|below|L)\)|[(,] ?pictured"  # a caption
)
_CAPITAL_WITHIN = re.compile(r"(?<=[^\W\d] )(?!May|Will)[A-Z][a-z]{1,3}(?= [a-z\d])")
_QUOTE = re.compile(r"""["“”„«»「」]|(?<![\w.,!?])['‘](?=[^\W\d])|(?<=[.,!?])['’]|(?<=\w)['’](?!\w)""")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")
_CLOCK = re.compile(  # 16:40, 16.40 GMT, 4 pm
    r"\b([012]?\d)(?:(?::|[.h](?=\d\d ?(?:[ap]\.?m|[A-Z]{3}|$)))([0-5]\d)|(?= ?[ap]\.?m\b)) ?(?i:([ap])\.?m)?"
)


class Picked(NamedTuple):
    lead: str | None  # None only if nothing can be shown safely
    passages: list[str]  # in the article's order


class _Sentence(NamedTuple):
    text: str
    paragraph: int
    is_head: bool  # of its paragraph
    heading: str  # the nearest above it
    own: str  # with each quotation emptied to “”
    opens_quoted: bool
    closes_quoted: bool


def pick(title: str, body: str, *, summary: str = "", language: str, embed: Embed) -> Picked:
    """The lead and at most four passages, word for word. The texts are plain, and any may be empty."""
    return Article(title, body, language, embed).pick(summary)


class Article:
    def __init__(self, title: str, body: str, language: str, embed: Embed) -> None:
        self.title, self.embed, self._expected = title, embed, language
        self.story, self.source = story(body), " ".join(body.split())
        self.language = language_of(self.story, language)
        self.lines = [" ".join(line.split()) for line in body.splitlines() if line.strip()]
        self.sentences = list(_read(self.story, language))
        self.texts = [each.text for each in self.sentences]
        self.vectors = embed(self.texts or [title])
        self.title_vector = embed([title])[0] if title else np.zeros_like(self.vectors[0])
        self.topic = _unit(_unit(self.vectors.sum(axis=0)) + self.title_vector)
        is_like_denial = (self.vectors @ embed(_DENIALS).T).max(axis=1) > _DENYING[language != "en"]
        self.denies = [
            (is_like_denial[place] and len(words(text)) < _PLAIN_DENIAL) or self.has("denial", text)
            for place, text in enumerate(self.texts)
        ]
        self.retracts = [self.has("denial overtaking", each.own) for each in self.sentences]
        self.newest, self.notice = self._newest_update(), self._reprint_notice()
        labels = [line.partition(":")[0].rstrip(".") for line in (title, *self.lines)]
        self.is_fact_check = any(map(marker("checking", self.language).fullmatch, labels))
        # In a live page, a reprint or a fact check, a sentence need not be true now as it stands.
        self.is_unsettled = self.newest is not None or bool(self.notice) or self.is_fact_check

    def pick(self, summary: str = "") -> Picked:
        wanted = (
            _SUMMARY_WORDS if self.title.endswith("?") else _LEAD_WORDS
        )  # Its answer may follow the rumour.
        lead = _from_summary(summary, self, self._expected) or self.text(self.opening(wanted))
        if not lead or self.is_unsettled or self.language != self._expected:
            return Picked(lead or None, [])
        return Picked(lead, self.passages(lead))

    def about(self, cues: Sequence[str], lead: str) -> str:
        """The span that has most of the cues, and that nothing around it takes back. It may be none."""
        wanted, found = stems(" ".join(cues), self.language), self.embed([", ".join(cues)])[0]
        held = {at: len(wanted & stems(self.texts[at], self.language)) for at in range(self._end())}
        holding = [at for at, count in held.items() if count and not self.is_unsettled]
        for start in sorted(holding, key=lambda at: -held[at] - self.vectors[at] @ found)[:_EARLY]:
            for span in self._spans(start, _PASSAGE_SENTENCES):
                faults = set(self.passage_faults(span, f"{self.title}\n{lead}"))
                if all(each.startswith(_MENDED_BY_REWORDING) for each in faults):
                    return self.text(span)
        return ""

    @cached_property
    def current(self) -> range:
        """The sentences that still hold: of a page that was added to, only its latest news."""
        return (self.newest is not None and self.opening(_SUMMARY_WORDS)) or range(len(self.texts))

    @property
    def years(self) -> set[str]:
        """Those in which a reprint says that it was written."""
        return set(_YEAR.findall(self.notice))

    @property
    def safest(self) -> str:
        """What to show where there is no title and no lead: enough of the opening to hold any denial."""
        denial = next((at for at, denies in enumerate(self.denies[:_LEAD_SENTENCES]) if denies), 0)
        return " ".join(self.texts[: denial + 1])

    def has(self, kinds: str, text: str) -> bool:
        return any(marker(kind, self.language).search(text) for kind in kinds.split())

    def opens(self, kinds: str, text: str) -> bool:
        return any(marker(kind, self.language).match(text.lstrip(" \"“‘'«¿¡(")) for kind in kinds.split())

    def text(self, span: range) -> str:
        """As the body spells it, which in Chinese is without spaces. Empty if something was cut from it."""
        parts = self.texts[span.start : span.stop]
        if (text := " ".join(parts)) in self.source:
            return text
        found = re.search(" ?".join(map(re.escape, parts)), self.source)
        return found[0] if found else ""

    def _spans(self, start: int, most: int) -> Iterator[range]:
        return (range(start, stop) for stop in range(start + 1, min(start + most, len(self.texts)) + 1))

    def _newest_update(self) -> int | None:
        """Where the latest news starts, if time stamps or a label show that the article was added to."""
        prose = {at for at, line in enumerate(self.lines) if _ENDED.search(line) and len(words(line)) > 4}
        stamps = [at for at, line in enumerate(self.lines) if _is_stamp(line) and prose & {at, at + 1}]
        if stamps and stamps[-1] > min(prose):
            times = [_minutes(clock) for at in stamps if (clock := _CLOCK.search(self.lines[at]))]
            days = {_CLOCK.sub("", self.lines[at]) for at in stamps if at not in prose}
            if times and len(days) > 1:  # They are of several days, so the clock does not give their order.
                return len(self.texts)
            is_oldest_first = sum(np.sign(later - time) for time, later in pairwise(times)) > 0
            newest = " ".join(self.lines[stamps[-1] :]) if is_oldest_first else self.source
            return next((place for place, text in enumerate(self.texts) if text in newest), 0)
        for place, text in enumerate(self.texts):
            label, colon, _ = text.partition(":")
            if len(label.split()) <= (6 if colon else 2):
                if self.opens("update", label) and max(self.vectors[place:][:2] @ self.topic) > _ON_TOPIC:
                    return place
                if self.opens("original", label) and len(label.split()) <= 2:
                    return 0
        return None

    def _reprint_notice(self) -> str:
        """A line at either end that dates the article, as "From our archive: 4 March 1987" does."""
        for line in (*self.lines[:3], *self.lines[-2:]):
            is_note = line == self.lines[0] or self.opens("reprint", line) or self.has("pointer", line)
            is_dated = _YEAR.search(line) and len(line.split()) < 30 and self.has("reprint", line)
            if is_dated and (is_note or not _ENDED.search(line)):
                return line
        first, second = [*self.lines, "", ""][:2]
        is_old = len(first.split()) < 30 and min(_YEAR.findall(first), default="2000") < "2000"
        if (
            is_old and self.has("today", second) and not self.has("today", first)
        ):  # as "last night" under 1974
            return first
        return ""

    def _end(self) -> int:
        """Where the report gives way to an interview's answers, an older text, or "About Orla Foods"."""
        ends = enumerate(pairwise(self.sentences))
        questions = [at for at, (each, after) in ends if after.is_head and each.own.endswith("?")]
        is_interview = len(questions) > 2 and sum(self.has("personal", at.own) for at in self.sentences) > 2
        notes = [at for at, text in enumerate(self.texts) if len(text) < 90 and self.has("appendix", text)]
        return min([len(self.texts), *notes, *questions[:is_interview]])

    def opening(self, wanted: int) -> range:
        """The first span that can stand under the title: the words wanted, or more to reach the news."""
        first, best = self.newest or 0, range(0)
        for start in range(first, min(first + _LEAD_STARTS, len(self.texts))):
            for span in self._spans(start, _LEAD_SENTENCES):
                most = self._room(best, span, wanted) if best else _LONGEST_LEAD
                if len(words(self.text(span))) <= most and not any(self.lead_faults(span)):
                    best = span
            if best:
                break
        return best

    def _room(self, lead: range, span: range, wanted: int) -> int:
        """The most words that a sound lead may have if it grows into the span."""
        text, last, asked = self.text(lead), self.texts[span[-1]], stems(self.title, self.language)
        missing = asked - stems(text, self.language)
        gained, likeness = missing & stems(last, self.language), self.vectors[span] @ self.title_vector
        is_nearer = likeness[-1] > max(likeness[:-1]) + _NEARER or len(gained) > 2
        goes_on = len(span) == len(lead) + 1 and self.opens("connective", last)  # "Now, ..."
        if len(missing) > len(asked) / 2 and gained and (is_nearer or goes_on):
            return _GROWN_LEAD  # A soft opening has stopped short of what the title is about.
        number = self.sentences[lead[-1]].paragraph  # A short paragraph is one thought, and is taken whole.
        rest = [each.text for each in self.sentences[lead.stop :] if each.paragraph == number]
        has_short_rest = rest and len(words(" ".join([text, *rest]))) <= _SUMMARY_WORDS
        return _SUMMARY_WORDS if has_short_rest or len(words(text)) < wanted else -1

    def passages(self, lead: str) -> list[str]:
        """The likeliest sound spans, each on another subject than the title, the lead and the rest."""
        known, taken = f"{self.title}\n{lead}", {at for at, text in enumerate(self.texts) if text in lead}
        shown = [self.title_vector, *self.embed([lead]), *self.vectors[list(taken)]]
        odds = {start: self._log_odds(start, known) for start in range(min(taken, default=0), self._end())}
        chosen: list[range] = []
        for start in sorted(odds, key=odds.__getitem__, reverse=True)[:_TRIED]:
            if len(chosen) == _MOST or odds[start] < (_PASSABLE if len(chosen) < _WANTED else _LIKELY):
                break
            for span in self._spans(start, _PASSAGE_SENTENCES):
                vector = _unit(self.vectors[span].sum(axis=0))
                if taken & set(span) or max(np.array(shown) @ vector) > _RESTATED:
                    break
                if not any(self.passage_faults(span, known)):
                    chosen.append(span)
                    shown.append(vector)
                    taken.update(span)
        return [self.text(span) for span in sorted(chosen, key=min)]

    def _log_odds(self, place: int, known: str) -> float:
        """That a sound span from here is publishable, from a logistic fit to 642 model-labelled ones."""
        first = self.sentences[place]
        return float(
            0.5
            + 1.5 * (self.vectors[place] @ self.topic)
            - 0.75 * np.log1p(place)  # News comes first, and colour and background later.
            + 0.05 * min(len(words(first.text)), 30)
            + 0.4 * first.is_head
            + 0.3 * self._shares_a_name(first.text, known)
            + 0.3 * any(map(str.isdigit, first.text))
            + 0.45 * self.has("saying", first.own)
            - 0.6 * first.own.startswith("“”")
        )

    def _shares_a_name(self, text: str, known: str) -> bool:
        found = [name for name in names(f" {text}") if name.lower() not in self.story]
        return bool(stems(" ".join(found), self.language) & stems(known, self.language))

    def lead_faults(self, span: range) -> Iterator[str]:
        text, first, language = self.text(span), self.sentences[span.start], self.language
        yield from self._faults(span, is_lead=True)
        repeats = len(set(self.texts[span.start : span.stop])) < len(span)
        if repeats or set(words(first.text)) <= set(words(self.title)) or self.has("furniture", text):
            yield "a repetition or a notice"
        if len(self.texts) > 2 and first.text not in self.notice and is_caption(first.text, language):
            yield "a caption or a dateline"
        if len(self.texts) > 3 and max(self.vectors[span] @ self.topic) < _ON_TOPIC:
            yield "off the topic"
        if self.notice and not self.years & set(_YEAR.findall(f"{self.title} {text}")):
            yield "a reprint without its year"
        if self.is_fact_check and not self.has("saying claim denial negator", first.text):
            yield "may be the claim that is checked"
        if text in self.notice or (text.endswith("?") and span.stop < len(self.texts)):
            yield "only leads in"
        skipped = self.texts[self.newest or 0 : span.start]
        goes_on = self.opens("contrast connective pronoun", text) or len(words(first.text)) < 4
        if skipped and (goes_on or any(map(breaks_off, skipped))):
            yield "goes on from something that is not shown"
        told = [each for each in skipped if _ENDED.search(each) and not self.has("furniture", each)]
        told = [each for each in told if self.vectors[self.texts.index(each)] @ self.topic > _ON_TOPIC]
        told = [each for each in told if not is_caption(each, language)]
        statements = [each for each in told if not (_DEBRIS.search(each) or each.endswith("?"))]
        if any(not set(words(each)) <= set(words(self.title)) for each in statements):
            yield "passes over the story's opening"  # "The man ran." would then be about the title's victim.
        if told:
            yield from dependence(first.text, first.own, article=self.story, language=language)

    def passage_faults(self, span: range, known: str) -> Iterator[str]:
        """`known` is what the reader has seen. The rules that need a parse come last."""
        taken, language = self.sentences[span.start : span.stop], self.language
        text, first, own = self.text(span), taken[0], " ".join(each.own for each in taken)
        if len(words(text)) not in _PASSAGE_WORDS or len(words(first.text)) < 7:
            yield "too short or too long"
        yield from self._faults(span)
        if self.opens("contrast connective", text):
            yield "goes on from something that is not shown"
        if self.has("personal", own) or re.search("[?!？！]", own):
            yield "speaks to the reader"
        if self.vectors[span.start] @ self.topic < _ON_TOPIC or self.has("boilerplate", own):
            yield "off the topic"
        if len(stems(text, language) - stems(known, language)) < _NEW * len(stems(text, language)):
            yield "repeats the title or the lead"
        if any(word.lower() in stop_words(language) for word in _CAPITAL_WITHIN.findall(own)):
            yield "a heading run into a sentence"  # "Ferry news The hull is old."
        for one, other in pairwise(span):
            goes_on = self.sentences[other].opens_quoted or self.opens("contrast pronoun", self.texts[other])
            if not (goes_on or self.denies[other]) and self.vectors[one] @ self.vectors[other] < _RELATED:
                yield "runs on into another subject"
        named = [word for word in first.heading.split() if word.istitle() and word.lower() not in self.story]
        new = [word for word in named if not is_in(word, known, language)]
        if new and not any(word in text for word in new) and not self._shares_a_name(first.own, self.title):
            yield "belongs to its section's subject"  # "Sales fell.", under the heading "Orla Foods"
        is_denied = any(self.denies[span.stop :][:6]) and not any(self.denies[place] for place in span)
        if self.has("claim", text) and is_denied and not self.has("denial", known):
            yield "an allegation without its denial"
        yield from self._lost_scope(span.start, known)
        yield from dependence(first.text, first.own, article=self.story, language=language)
        before = [each for each in self.texts[: span.start] if each not in known]
        for place in span if before else ():  # Straight after the lead, the reader has missed nothing.
            met = " ".join([known, *self.texts[span.start : place]])
            for stranger in unintroduced(self.texts[place], met=met, skipped=before, language=language):
                yield f"has not introduced {stranger}"

    def _lost_scope(self, place: int, known: str) -> Iterator[str]:
        """How a sentence that looks complete can still owe its sense to those that the reader skips."""
        first, vector = self.sentences[place], self.vectors[place]
        is_attributed = self.has("saying", first.own)
        if self.has("denial", self.title) and not (is_attributed or self.has("denial negator", first.own)):
            yield "may be what the title denies"
        if not place or self.texts[place - 1] in known:
            return
        recent = [each for each in self.sentences[:place][-3:] if each.text not in known]
        near = " ".join(each.text for each in recent if each.paragraph == first.paragraph) or recent[-1].text
        lean = vector @ self.vectors[place - 1] - max(self.embed(known.strip().split("\n")) @ vector)
        is_anchored = first.is_head and self._shares_a_name(first.text, known)
        if not is_anchored and lean > (_NEARER if first.is_head or is_attributed else -_NEARER / 2):
            yield "leans on the sentence before"  # "Truck sales are down 3%", after "So far this year, ..."
        is_early_head = first.is_head and place < _EARLY
        if not (is_early_head or stems(first.text, self.language) & stems(known, self.language)):
            yield "names nothing of the title or the lead"
        replies = first.own.startswith("“”") and self.has("personal pronoun", first.text)
        if replies or self.has("addition", first.own):  # "When we started, it was hard," said Jo Perrin.
            yield "answers or adds to something that is not shown"
        if self.has("claim", near) and not is_attributed:
            yield "may go on with an allegation, without saying whose"
        is_dated = [bool(_YEAR.search(text)) or self.has("period", text) for text in (near, first.text)]
        if is_dated == [True, False] and not is_attributed:
            yield "may tell of another time, without saying so"

    def _faults(self, span: range, *, is_lead: bool = False) -> Iterator[str]:
        """What neither a lead nor a passage may have."""
        taken = self.sentences[span.start : span.stop]
        if not words(self.text(span)) or any(breaks_off(each.text) for each in taken):
            yield "was cut, or breaks off"
        if len(self.texts) == 1:  # An abstract or a post needs no full stop.
            ending = taken[0].text.split()[-1]
            if ending[-1] in ",:;»>→-" or marker("unfinished", self.language).fullmatch(ending):
                yield "breaks off"
            return
        for each in taken:
            is_whole = _ENDED.search(each.text) or (each.text.endswith(":") and each is not taken[-1])
            if not is_whole or each.text.count("(") != each.text.count(")"):
                yield "not a whole sentence"
            if _DEBRIS.search(each.text) and each.text not in self.notice:
                yield "a caption, a label or a list's item"
        for each in self.sentences[span.stop :][:1]:
            if each.paragraph == taken[-1].paragraph and re.match(r"[a-z]+\b|\w+\.$", each.text):
                yield "not a whole sentence"  # "...a report by E! News."
        yield from self._quotation_faults(taken)
        for each in self.sentences[max(span.start - 12, 0) : span.start]:
            gap, leads_in = taken[0].paragraph - each.paragraph, each.text.endswith(":")
            is_scene = not gap and self.has("scenario", each.own)
            if is_scene or (gap <= 2 and self.opens("supposing", each.text)):
                yield "only supposed"
            if (
                gap <= 3
                and leads_in
                and not self.opens("update", each.text)
                and not (is_lead and self._is_label(each))
            ):
                yield "part of what a colon introduces"
        yield from self._answers(span)

    def _is_label(self, sentence: _Sentence) -> bool:
        """As "The latest on the strike:" is, which gives what follows to no speaker."""
        return not self.has("saying claim", sentence.own) and is_caption(sentence.text, self.language)

    def _quotation_faults(self, taken: list[_Sentence]) -> Iterator[str]:
        if taken[0].opens_quoted or taken[-1].closes_quoted:
            yield "part of a quotation"
        voice = next((each for each in taken if words(each.own)), None)
        if not voice or (voice is not taken[0] and not voice.opens_quoted):
            yield "a quotation without its speaker"
        for previous, each in pairwise(taken):
            is_introduced = self.has("saying", previous.own) or previous.own.endswith(":")
            if not (words(each.own) or each.opens_quoted or is_introduced):
                yield "a quotation without its speaker"

    def _answers(self, span: range) -> Iterator[str]:
        """How later sentences take it back. The nearer they are, the less evidence that takes."""
        if not (later := [at for at in range(span.stop, len(self.texts)) if _ENDED.search(self.texts[at])]):
            return
        last, likeness = span[-1], self.vectors @ self.vectors[span[-1]]
        text, own = self.texts[after := later[0]], self.sentences[later[0]].own
        is_claim = self.has("claim", self.texts[last]) or any(self.texts[at].endswith(":") for at in span)
        refers = self.opens("pronoun pointer connective", text) or len(words(text)) < _SHORT
        negates = self.has("negator", " ".join(own.split()[:_SHORT]))
        if self.denies[after] and (refers or not self.denies[last]):
            yield "denied"
        if negates and (refers or likeness[after] > _SAME_FACT):
            yield "denied"
        asides = [clause for clause in own.split(",") if len(words(clause)) < 3]
        if any(self.opens("contrast", each) for each in (text, *asides)):
            yield "limited"
        if self.opens("comment", own) or len(words(text)) < 3:
            yield "commented on"  # "So says a leaflet." "Wrong."
        shell = marker("shell", self.language).search(own)
        if shell and not is_in(shell[0].split()[-1], f"{self.title} {self.text(span)}", self.language):
            yield "commented on"  # "The council rejected the idea."
        heading = self.sentences[after].heading  # as "Finding" stands under each of several statements
        if heading != self.sentences[last].heading and self.texts.count(heading) > 1:
            yield "commented on"
        replies = self.opens("pronoun", text) and self.has("saying", own) and not self.has("claim", own)
        if is_claim and replies:
            yield "answered"  # "His lawyer says he was abroad."
        if any(self.denies[at] or self.retracts[at] for at in span):
            return
        for at in later[1:2]:
            is_about_it = is_claim or likeness[at] > _RELATED or len(words(self.texts[at])) < _SHORT
            if self.denies[at] and is_about_it:
                yield "denied"
        if self.retracts[after] and (refers or likeness[after] > _RELATED):
            yield "overtaken"
        reach = later if span.start else later[:3]  # A whole story is alike to its first sentence.
        if any(self.retracts[at] and likeness[at] > _SAME_FACT for at in reach):
            yield "overtaken"


def _read(text: str, language: str) -> Iterator[_Sentence]:
    """News leaves a quotation open at a paragraph's end and opens it again, so each starts outside one."""
    found, heading = iter(sentences(text, language)), ""
    for number, paragraph in enumerate(re.split(r"\n\s*\n", text)):
        left, opened, is_head = len("".join(paragraph.split())), "", True
        while left > 0 and (sentence := next(found, "")):
            left -= len(sentence.replace(" ", ""))
            was_open, own, start = bool(opened), "", 0
            for mark in _QUOTE.finditer(sentence):
                at = mark.start()
                before, after = sentence[at - 1 : at], sentence[at + 1 : at + 2]
                starts = after.strip(" ,.;:)") and (mark[0] in "“„«「‘" or before in " ([:—-")
                if starts and not opened:
                    own, opened = f"{own}{sentence[start:at]}“”", mark[0]
                elif opened and not starts and (mark[0] in "'‘’") == (opened in "'‘"):
                    opened, start = "", mark.end()
                elif not opened and mark[0] not in "'‘’":  # It closes what an earlier paragraph opened.
                    was_open = True
            own += "" if opened else sentence[start:]
            yield _Sentence(sentence, number, is_head, heading, own, was_open, bool(opened))
            is_head = False
        if len(words(paragraph)) < 12 and not _ENDED.search(paragraph) and not paragraph.endswith(":"):
            heading = paragraph


def _is_stamp(line: str) -> bool:
    """Whether it opens with a time, or is a few words with one."""
    is_brief = len(line) < 45 and not re.search(r"[a-z]{3}\.$", line)
    has_time = _CLOCK.search(line) or line.endswith(" ago")
    return bool(_CLOCK.match(line.lstrip("[(")) or (is_brief and has_time))


def _minutes(clock: re.Match[str]) -> int:
    hour = int(clock[1]) % 12 + 12 * (clock[3] in "pP") if clock[3] else int(clock[1])
    return 60 * hour + int(clock[2] or 0)


def _from_summary(summary: str, article: Article, language: str) -> str:
    """The summary's first whole sentences, unless they leave out what the body's lead would have to keep."""
    if not words(summary) or article.notice or article.newest is not None:
        return ""
    own = Article(article.title, summary[:3000], language, article.embed)
    span = own.opening(_SUMMARY_WORDS)
    text, denies = own.text(span), any(own.denies[place] for place in span)
    if len(words(text)) < 4 or (article.is_fact_check and not (denies or own.has("negator", text))):
        return ""
    nearest = int(np.argmax(article.vectors @ own.vectors[span.start]))
    if text in article.source:  # An excerpt is checked where it stands, beside the neighbours that it lost.
        there = range(nearest, min(nearest + len(span), len(article.texts)))
        return text if article.text(there) == text and not any(article.lead_faults(there)) else ""
    return "" if any(article.denies[nearest + 1 :][:2]) and not denies else text


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
