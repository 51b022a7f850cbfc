"""The phrases of an article that may become cues."""

import re
from collections.abc import Container, Iterator, Sequence

from perducer_core.text.words import content_words

# A word, keeping "fibre-optic" and "4,200" whole.
_TERM = re.compile(r"[^\W_]+(?:(?:-|(?<=\d)[.,:](?=\d))[^\W_]+)*")
_RUN = re.compile(rf"{_TERM.pattern}(?: {_TERM.pattern})*")  # terms with no punctuation between them
_LONGEST = 3  # terms in a name or a quantity


def offered_phrases(seeded: Sequence[str], sentences: Sequence[str], *, language: str) -> list[str]:
    """Seeding's phrases and their endings ("horseshoe bats"), names, quantities, and every single term.

    They are distinct and in lower case, and each has a content word.
    """
    endings = [" ".join(parts[start:]) for parts in map(str.split, seeded) for start in range(len(parts) - 1)]
    runs = [run.split() for sentence in sentences for run in _RUN.findall(sentence)]
    known = set(seeded)
    compounds = [phrase for run in runs for phrase in _names_and_quantities(run, known, language)]
    found = dict.fromkeys(each.lower() for group in (seeded, endings, compounds, *runs) for each in group)
    return [phrase for phrase in found if content_words(phrase, language)]


def _names_and_quantities(run: list[str], seeded: Container[str], language: str) -> Iterator[str]:
    """Whole runs of capitalized content words, and numbers with the seeded phrase that they count."""
    named = [term.istitle() and bool(content_words(term, language)) for term in run]
    for start in range(len(run)):
        for stop in range(start + 2, min(start + _LONGEST, len(run)) + 1):
            is_name = all(named[start:stop]) and not any(named[start - 1 : start] + named[stop : stop + 1])
            is_quantity = run[start][0].isdigit() and " ".join(run[start + 1 : stop]).lower() in seeded
            if is_name or is_quantity:
                yield " ".join(run[start:stop])
