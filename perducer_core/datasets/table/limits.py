"""The most that an input may hold. Each is far above real use, and stops a damaged file early."""

FIELD_CHARACTERS = 5_000_000  # a long novel has 3 million
HTML_TAGS = 50_000  # in one field; parsing takes time in the square of their depth
HISTORY_EVENTS = 100_000  # of one reader
JSON_NESTING = 200  # as in pydantic, which reads the public data sets
SPARSE_CELLS = 5_000_000  # in a sheet that is nearly empty; each takes 50 bytes all the same

_EXPANSION = 300  # text packs 3 to 20 times, and deflate can reach 1,000
_ALWAYS_UNPACKED = 10_000_000  # so many blank lines are read in a few seconds

LONG_FIELD = (
    f"has more than {FIELD_CHARACTERS:,} characters, which is the limit. "
    "Shorten it, or look for a quotation mark that is never closed."
)
EXPANDS = f"it unpacks to more than {_EXPANSION} times its size, which is the limit."


def unpacked_bytes(packed: int) -> int:
    """The size to which a gzip or xlsx file of `packed` bytes may expand."""
    return max(_ALWAYS_UNPACKED, _EXPANSION * packed)
