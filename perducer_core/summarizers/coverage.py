"""Which sentences cover the cues (section 4.3's theme sentences)."""

from collections.abc import Iterator, Sequence
from itertools import islice

from perducer_core.summarizers.base import Decoding, Request
from perducer_core.text.sentences import sentences
from perducer_core.text.words import content_words, words


def rank_weight(rank: int) -> float:
    """It falls slowly, so that a few cues that agree outweigh the best one alone."""
    return 0.8**rank


def cue_words(cue: str, language: str) -> list[str]:
    """The words that a text needs in order to have used the cue."""
    return content_words(cue, language) or words(cue)


def by_coverage(sentences: Sequence[str], cues: Sequence[str], *, language: str) -> Iterator[int]:
    """Every sentence's index: first the one that adds the most cue weight, and so on. Ties go to the lead."""
    weights: dict[str, float] = {}
    for rank, cue in enumerate(cues):
        parts = cue_words(cue, language)
        for word in parts:
            weights.setdefault(word, rank_weight(rank) / len(parts))

    remaining = {index: set(words(sentence)) for index, sentence in enumerate(sentences)}

    def gain(index: int) -> float:
        return sum(weight for word, weight in weights.items() if word in remaining[index])

    while remaining and gain(best := max(remaining, key=gain)):
        yield best
        for word in remaining.pop(best):
            weights.pop(word, None)
    yield from remaining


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
