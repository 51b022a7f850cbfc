"""Stable hashes, and random seeds that depend on what is being done and never on its order."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def digest(*parts: object) -> str:
    """A stable hash of JSON-serializable values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def derive_seed(seed: int, *labels: object) -> int:
    """A 60-bit seed for the piece of work that `labels` names."""
    return int(digest(seed, *labels)[:15], 16)


def files_digest(paths: Iterable[Path]) -> str:
    """A hash of the names and contents of these files, and of all the files in these folders."""
    found = {}
    for root in paths:
        for path in filter(Path.is_file, (root, *sorted(root.rglob("*")))):
            with path.open("rb") as file:
                found[f"{root.name}/{path.relative_to(root).as_posix()}"] = hashlib.file_digest(
                    file, "sha256"
                ).hexdigest()
    return digest(found)
