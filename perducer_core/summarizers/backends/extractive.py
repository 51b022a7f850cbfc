"""A summarizer with no model, for any language: the sentences that best cover the cues."""

from collections.abc import Sequence

from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words


class ExtractiveSummarizer(Summarizer):
    def __init__(self, decoding: Decoding) -> None:
        self.decoding = decoding

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        return [Reply(self._extract(request)) for request in requests]

    def _extract(self, request: Request) -> str:
        language = self.decoding.language
        found = [sentence for sentence in sentences(request.body, language) if words(sentence)]
        chosen: list[int] = []
        room = self.decoding.words
        for index in by_coverage(found, request.cues, language=language):
            length = len(words(found[index]))
            # Another sentence is taken only if it brings the length nearer to the aim.
            if chosen and (self.decoding.style == "headline" or length >= 2 * room):
                break
            chosen.append(index)
            room -= length
        return " ".join(found[index] for index in sorted(chosen))
