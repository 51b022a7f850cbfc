"""Seeds that depend on what is being done, never on the order in which it is done."""

import hashlib
import json


def digest(*parts: object) -> str:
    """A stable hash of JSON-serializable values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def derive_seed(seed: int, *labels: object) -> int:
    """A 60-bit seed for the piece of work that `labels` names."""
    return int(digest(seed, *labels)[:15], 16)
