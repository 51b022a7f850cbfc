"""A headline retells one sentence. The lead's cues go before it, in a label that asserts nothing.

Left to work such a cue into the sentence, a small model makes it the subject, which is often false.
Only the lead's names and nouns make labels, since they say what the whole article is about. One from
another sentence would mislead: "Inspectors: Riders waited three hours".
"""

import re
from collections.abc import Sequence

from perducer_core.summarizers.spelling import capitalized, mentions
from perducer_core.text.words import stop_words

_DETERMINER = re.compile(r"\b(?:an?|the|its|his|her|their|of) \Z", re.IGNORECASE)

Span = tuple[int, int]


class Focus:
    def __init__(self, sentences: Sequence[str], cues: Sequence[str], *, language: str) -> None:
        self.lead = sentences[0]
        self.article = " ".join(sentences)
        self.stop = stop_words(language)
        self.cues = cues
        self.subjects = {cue: span for cue in cues if (span := self._subject(cue))}

    def carried(self, sentence: str) -> int:
        """How many of the cues a headline could carry if it retold this sentence."""
        return sum(cue in self.subjects or bool(mentions(cue, sentence)) for cue in self.cues)

    def label(self, passage: str) -> str:
        """Such as "Orlenby swing bridge:", for the subjects that the passage lacks; often empty."""
        spans: list[Span] = []
        for start, end in sorted(span for cue, span in self.subjects.items() if not mentions(cue, passage)):
            if spans and not self.lead[spans[-1][1] : start].strip():  # They touch or overlap.
                spans[-1] = spans[-1][0], max(spans[-1][1], end)
            else:
                spans.append((start, end))
        parts = [self.lead[start:end] for start, end in spans]
        names = ", ".join(part for part in parts if part[0].isupper())
        nouns = ", ".join(part for part in parts if not part[0].isupper())
        return capitalized(f"{names} {nouns}".strip()) + ":" if parts else ""

    def _subject(self, cue: str) -> Span | None:
        """Where the lead has the cue as a name or a noun. A number or a verb would mean nothing alone."""
        found = mentions(cue, self.lead)
        if not found or found[0][0][0].isdigit():
            return None
        if found[0][0][0].isupper():
            return self._whole_name(*found[0].span())
        starts = (match.start() for match in mentions(cue, self.article))
        noun = " " in cue or any(_DETERMINER.search(self.article[:start]) for start in starts)
        return found[0].span() if noun else None

    def _whole_name(self, start: int, end: int) -> Span:
        """From "Lantern" to "Paper Lantern"."""
        while (word := re.search(r"(\w+) \Z", self.lead[:start])) and self._is_name(word[1]):
            start = word.start()
        while (word := re.match(r" (\w+)", self.lead[end:])) and self._is_name(word[1]):
            end += word.end()
        return start, end

    def _is_name(self, word: str) -> bool:
        return word[0].isupper() and word.lower() not in self.stop
