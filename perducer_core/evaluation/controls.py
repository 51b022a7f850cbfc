"""Two outputs that differ by reader without being personal, to show what a score gives away for free."""

import random
from collections.abc import Sequence

from perducer_core.evaluation.panel import Panel
from perducer_core.seeds import derive_seed
from perducer_core.text.words import cased_words

NOISE_SHARE = 0.3


def noisy(
    panel: Panel, summaries: Sequence[str | None], articles: dict[str, str], *, seed: int
) -> list[str | None]:
    """Each row's summary with 30% of its words, and at least one, redrawn from its article's words."""
    found = []
    for doc_id, rows in panel.articles.items():
        pool = cased_words(articles[doc_id])
        for row in rows:
            draw = random.Random(derive_seed(seed, "noise", doc_id, panel.readers[row]))
            summary = summaries[row]
            found.append(summary and _replace_words(summary, pool, draw))
    return found


def swapped_rows(panel: Panel, *, seed: int) -> list[int]:
    """For each row, the row whose output it gets: another reader's, or its own if there is no other."""
    donors = []
    for doc_id, rows in panel.articles.items():
        firsts = panel.first_rows(rows)
        if len(firsts) == 1:
            donors += rows
            continue
        deranged = _derange(firsts, random.Random(derive_seed(seed, "swapped", doc_id)))
        donor_of = {panel.readers[row]: donor for row, donor in zip(firsts, deranged, strict=True)}
        donors += [donor_of[panel.readers[row]] for row in rows]
    return donors


def _replace_words(summary: str, pool: list[str], draw: random.Random) -> str:
    own = cased_words(summary)
    if not own:
        return summary
    words = summary.split()
    for position in draw.sample(range(len(words)), max(1, round(NOISE_SHARE * len(words)))):
        words[position] = draw.choice(pool or own)
    return " ".join(words)


def _derange(rows: list[int], draw: random.Random) -> list[int]:
    """Uniform over the orders that move every row. It takes about three tries at any size."""
    while True:
        shuffled = draw.sample(rows, len(rows))
        if all(old != new for old, new in zip(rows, shuffled, strict=True)):
            return shuffled
