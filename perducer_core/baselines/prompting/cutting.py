"""Making texts and lists short enough."""

from bisect import bisect_left
from collections.abc import Callable


def most(limit: int, fits: Callable[[int], bool]) -> int:
    """The largest size up to `limit` that fits, or 0 if none does."""
    if fits(limit):
        return limit
    return bisect_left(range(1, limit), True, key=lambda size: not fits(size))


def shortened(text: str, characters: int) -> str:
    """The start of the text, on one line. It ends with a whole word, in a script that has spaces."""
    text = " ".join(text.split())
    if len(text) <= characters:
        return text
    return text[: characters + 1].rpartition(" ")[0] or text[:characters]
