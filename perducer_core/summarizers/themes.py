"""What a summarizer that takes no instruction reads: theme sentences, then the article (section 4.3)."""

from collections.abc import Sequence
from itertools import islice

from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.coverage import by_coverage, cue_words
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words


def themed(request: Request, decoding: Decoding, *, most: int) -> str:
    """The paper puts the theme sentences last, where a long article would push them past the input limit."""
    title = request.title if decoding.sees_title and request.title != request.body else ""
    found = (*sentences(title, decoding.language), *sentences(request.body, decoding.language))
    return " ".join((*theme_sentences(found, request.cues, most=most, language=decoding.language), *found))


def theme_sentences(found: Sequence[str], cues: Sequence[str], *, most: int, language: str) -> list[str]:
    """Best first. Each has a word of a cue that those before it lack, so there may be fewer than `most`."""
    wanted = {word for cue in cues for word in cue_words(cue, language)}
    chosen = []
    for index in islice(by_coverage(found, cues, language=language), most):
        if covered := wanted.intersection(words(found[index])):
            chosen.append(found[index])
            wanted -= covered
    return chosen
