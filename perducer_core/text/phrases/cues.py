"""The phrases of an article that may become cues, and keeping near-duplicates away from the top."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

import regex

from perducer_core.text.words import LETTERS, content_words, lower, spaced, stemmer, unspaced, words

# A word, keeping "fibre-optic" and "4,200" whole.
_TERM = rf"{LETTERS}(?:(?:-|(?<=\d)[.,:](?=\d)){LETTERS})*"
_RUN = regex.compile(rf"{_TERM}(?: {_TERM})*")  # terms with no punctuation between them
_LONGEST = 3  # terms in a name or a quantity. This and the next are judgements.
_LONGEST_ENDING = 20  # words. A list of nouns is one phrase, whose endings would grow with its square.
_ADDRESS = re.compile(r"[/@=]|\w\.[a-z]{2,}\b")  # what is left of a URL or an e-mail address

_CALENDAR = frozenset(
    words(
        """
        monday tuesday wednesday thursday friday saturday sunday january february march april may june july
        august september october november december today tomorrow yesterday tonight morning afternoon evening
        night day days week weeks weekend month months year years hour hours minutes time times
        """
    )
)
# English nouns and adjectives that say nothing about a subject unless another word is with them.
VAGUE = _CALENDAR | frozenset(
    words(
        """
        last next new first second several many much good thing things way part lot number people percent per
        cent half dozens hundreds thousands million billion mr mrs ms dr something anything nothing everything
        someone anyone nobody everyone one others statement spokesman spokeswoman spokesperson fact end
        """
    )
)


def cue_candidates(seeded: Sequence[str], sentences: Sequence[str], *, language: str) -> list[str]:
    """Seeding's phrases and their endings ("horseshoe bats", "bats"), names and quantities.

    They are distinct and in lower case. Outside English no tagger tells the nouns, so any term is offered.
    """
    tails = (phrase.split()[-_LONGEST_ENDING:] for phrase in seeded)
    endings = [" ".join(parts[start:]) for parts in tails for start in range(len(parts))]
    runs = [run.split() for sentence in sentences for run in _RUN.findall(spaced(sentence))]
    known = set(seeded)
    compounds = [phrase for run in runs for phrase in _names_and_quantities(run, known, language)]
    if language == "en":  # A name inside a sentence, such as Korvane in "Korvane Steel", is a cue by itself.
        nouns = {term for phrase in seeded for term in phrase.split()}
        terms = [term for run in runs for term in run[1:] if term[0].isupper() and term.lower() in nouns]
    else:
        terms = [term for run in runs for term in run]
    found = dict.fromkeys(
        unspaced(lower(each)) for group in (seeded, endings, compounds, terms) for each in group
    )
    return [phrase for phrase in found if _has_subject(phrase, language) and not _ADDRESS.search(phrase)]


def _has_subject(phrase: str, language: str) -> bool:
    vague = VAGUE if language == "en" else ()
    return any(
        len(word) > 1 and not word[0].isdigit() and word not in vague
        for word in content_words(phrase, language)
    )


def _names_and_quantities(run: list[str], seeded: Container[str], language: str) -> Iterator[str]:
    """Whole runs of capitalized content words, and numbers with the seeded phrase that they count."""
    named = [term.istitle() and bool(content_words(term, language)) for term in run]
    for start in range(len(run)):
        for stop in range(start + 2, min(start + _LONGEST, len(run)) + 1):
            is_name = all(named[start:stop]) and not any(named[start - 1 : start] + named[stop : stop + 1])
            is_quantity = run[start][0].isdigit() and " ".join(run[start + 1 : stop]).lower() in seeded
            if is_name or is_quantity:
                yield " ".join(run[start:stop])


def distinct_first(phrases: Sequence[str], *, language: str, top: int | None = None) -> list[int]:
    """The phrases' indices in their order, but with near-duplicates moved below the `top` distinct ones.

    A phrase is a near-duplicate if at most half its words are new, or if it extends an earlier single word.
    """
    seen: set[str] = set()
    alone: set[str] = set()
    distinct: list[int] = []
    repeats: list[int] = []
    for index, phrase in enumerate(phrases):
        if len(distinct) == top:
            return [*distinct, *repeats, *range(index, len(phrases))]
        stems = _stems(phrase, language)
        if 2 * len(stems - seen) > len(stems) and alone.isdisjoint(stems):
            distinct.append(index)
            seen |= stems
            alone |= stems if len(stems) == 1 else frozenset()
        else:
            repeats.append(index)
    return distinct + repeats


@lru_cache(2**18)
def _stems(phrase: str, language: str) -> frozenset[str]:
    return frozenset(map(stemmer(language), content_words(phrase, language)))
