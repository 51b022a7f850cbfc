"""Picking an article's lead, and the passages that are clear after its title and that lead.

reading.py reads the article. A span is shown only if faults.py finds no fault in it, alone or with its
neighbours taken in. Numbers without a source were tuned by model-labelled readings of BBC, Wikinews, saved
pages and Spanish news.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from perducer_core.text.discourse import stems
from perducer_core.text.faults import MENDED_BY_REWORDING, NEARER, lead_faults, passage_faults
from perducer_core.text.reading import Embed, Reading, unit
from perducer_core.text.words import words

_MOST, _WANTED = 4, 2  # passages. Those beyond the wanted must be likely, and the rest only passable.
_LIKELY, _PASSABLE = 1.25, -0.5  # log-odds, set so that three in four long articles offer what is wanted
_PASSAGE_SENTENCES = 3
_LEAD_WORDS, _SUMMARY_WORDS = 14, 60  # A shorter opening gets another sentence.
_GROWN_LEAD = 90  # words, which was enough for the soft openings that were read
_LONGEST_LEAD, _LEAD_SENTENCES = 110, 5  # These leave room for a denial.
_LEAD_STARTS = 8  # sentences that can be the opening
_TRIED, _TRIED_FOR_CUES = 80, 5  # of the likeliest sentences, which bounds the parser's time
_RESTATED = 0.74  # cosine of two sentences


class Picked(NamedTuple):
    lead: str | None  # None only if nothing can be shown safely
    passages: list[str]  # in the article's order


def pick(title: str, body: str, *, summary: str = "", language: str, embed: Embed) -> Picked:
    """The lead and at most four passages, word for word. The texts are plain, and any may be empty."""
    return Article(title, body, language, embed).pick(summary)


class Article(Reading):
    """A reading, with the spans that it can offer."""

    def pick(self, summary: str = "") -> Picked:
        is_question = self.title.endswith("?")  # Its answer may follow the rumour.
        wanted = _SUMMARY_WORDS if is_question else _LEAD_WORDS
        lead = self._from_summary(summary) or self.text(self._opening(wanted))
        if not lead or self.is_unsettled or self.language != self.expected_language:
            return Picked(lead or None, [])
        return Picked(lead, self._passages(lead))

    def about(self, cues: Sequence[str], lead: str) -> str:
        """The span that has most of the cues, and that nothing around it takes back. It may be none."""
        wanted, found = stems(" ".join(cues), self.language), self.embed([", ".join(cues)])[0]
        held = {at: len(wanted & stems(self.texts[at], self.language)) for at in range(self.report_end())}
        holding = [at for at, count in held.items() if count and not self.is_unsettled]

        def is_sound(span: range) -> bool:
            faults = passage_faults(self, span, f"{self.title}\n{lead}")
            return all(each.startswith(MENDED_BY_REWORDING) for each in faults)

        starts = sorted(holding, key=lambda at: -held[at] - self.vectors[at] @ found)[:_TRIED_FOR_CUES]
        spans = (next(filter(is_sound, self._spans(start, _PASSAGE_SENTENCES)), None) for start in starts)
        return next((self.text(span) for span in spans if span), "")

    @cached_property
    def current(self) -> range:
        """The sentences that still hold: of a page that was added to, only its latest news."""
        return (self.newest is not None and self._opening(_SUMMARY_WORDS)) or range(len(self.texts))

    @property
    def safest(self) -> str:
        """What to show where there is no title and no lead: enough of the opening to hold any denial."""
        denial = next((at for at, denies in enumerate(self.denies[:_LEAD_SENTENCES]) if denies), 0)
        return " ".join(self.texts[: denial + 1])

    def _spans(self, start: int, most: int) -> Iterator[range]:
        return (range(start, stop) for stop in range(start + 1, min(start + most, len(self.texts)) + 1))

    def _from_summary(self, summary: str) -> str:
        """The summary's first whole sentences, unless they leave out what the body's lead would keep."""
        if not words(summary) or self.notice or self.newest is not None:
            return ""
        own = Article(self.title, summary[:3000], self.expected_language, self.embed)
        span = own._opening(_SUMMARY_WORDS)
        text, denies = own.text(span), any(own.denies[place] for place in span)
        if len(words(text)) < 4 or (self.is_fact_check and not (denies or own.has("negator", text))):
            return ""
        nearest = int(np.argmax(self.vectors @ own.vectors[span.start]))
        if text in self.source:  # An excerpt is checked where it stands, beside the neighbours it lost.
            there = range(nearest, min(nearest + len(span), len(self.texts)))
            return text if self.text(there) == text and not any(lead_faults(self, there)) else ""
        return "" if any(self.denies[nearest + 1 :][:2]) and not denies else text

    def _opening(self, wanted: int) -> range:
        """The first span that can stand under the title: the words wanted, or more to reach the news."""
        first, best = self.newest or 0, range(0)
        for start in range(first, min(first + _LEAD_STARTS, len(self.texts))):
            for span in self._spans(start, _LEAD_SENTENCES):
                most = self._room(best, span, wanted) if best else _LONGEST_LEAD
                if len(words(self.text(span))) <= most and not any(lead_faults(self, span)):
                    best = span
            if best:
                break
        return best

    def _room(self, lead: range, span: range, wanted: int) -> int:
        """The most words that a sound lead may have if it grows into the span."""
        text, last, asked = self.text(lead), self.texts[span[-1]], stems(self.title, self.language)
        missing = asked - stems(text, self.language)
        gained, likeness = missing & stems(last, self.language), self.vectors[span] @ self.title_vector
        is_nearer = likeness[-1] > max(likeness[:-1]) + NEARER or len(gained) > 2
        goes_on = len(span) == len(lead) + 1 and self.opens("connective", last)  # "Now, ..."
        if len(missing) > len(asked) / 2 and gained and (is_nearer or goes_on):
            return _GROWN_LEAD  # A soft opening has stopped short of what the title is about.
        number = self.sentences[lead[-1]].paragraph  # A short paragraph is one thought, and is taken whole.
        rest = [each.text for each in self.sentences[lead.stop :] if each.paragraph == number]
        has_short_rest = rest and len(words(" ".join([text, *rest]))) <= _SUMMARY_WORDS
        return _SUMMARY_WORDS if has_short_rest or len(words(text)) < wanted else -1

    def _passages(self, lead: str) -> list[str]:
        """The likeliest sound spans, each on another subject than the title, the lead and the rest."""
        known, taken = f"{self.title}\n{lead}", {at for at, text in enumerate(self.texts) if text in lead}
        shown = [self.title_vector, *self.embed([lead]), *self.vectors[list(taken)]]
        starts = range(min(taken, default=0), self.report_end())
        odds = {start: self._log_odds(start, known) for start in starts}
        chosen: list[range] = []
        for start in sorted(odds, key=odds.__getitem__, reverse=True)[:_TRIED]:
            if len(chosen) == _MOST or odds[start] < (_PASSABLE if len(chosen) < _WANTED else _LIKELY):
                break
            for span in self._spans(start, _PASSAGE_SENTENCES):
                vector = unit(self.vectors[span].sum(axis=0))
                if taken & set(span) or max(np.array(shown) @ vector) > _RESTATED:
                    break
                if not any(passage_faults(self, span, known)):
                    chosen.append(span)
                    shown.append(vector)
                    taken.update(span)
        return [self.text(span) for span in sorted(chosen, key=min)]

    def _log_odds(self, place: int, known: str) -> float:
        """That a sound span from here is publishable, from a logistic fit to 642 model-labelled ones."""
        first = self.sentences[place]
        return float(
            0.5
            + 1.5 * self.topicality[place]
            - 0.75 * np.log1p(place)  # News comes first, and colour and background later.
            + 0.05 * min(len(words(first.text)), 30)
            + 0.4 * first.is_head
            + 0.3 * self.shares_a_name(first.text, known)
            + 0.3 * any(map(str.isdigit, first.text))
            + 0.45 * self.has("saying", first.own)
            - 0.6 * first.own.startswith("“”")
        )
