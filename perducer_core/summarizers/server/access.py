"""Where a server is, and the key to it. No message here repeats a value that could be a secret."""

import os
import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from perducer_core.errors import PerDucerError
from perducer_core.settings import SummarizerSettings

IN_ENTRY = "in the served entry of `summarizers` in params.yaml"
"""Where a message sends the user to describe a server."""

_EXAMPLE = "such as http://127.0.0.1:8000/v1"
_REVOKE = "If the key was ever committed, revoke it."
# Keys have small letters, hyphens, or a long run without an underscore.
_VARIABLE = re.compile(r"(?!\d)(?!.*[A-Z0-9]{20})[A-Z0-9_]+")
_TELLING = 8  # Fewer characters, as in the placeholder EMPTY, can occur in a text by chance.
_HIDDEN = "[key]"


@dataclass(frozen=True)
class Access:
    address: str
    model: str
    key_variable: str
    key: str = field(repr=False)  # empty if there is none

    @classmethod
    def of(cls, entry: SummarizerSettings) -> Self:
        key = _read_key(entry.key_variable)
        address = _checked(entry.address, key=key)
        if not entry.model:
            raise PerDucerError(
                f"the served backend needs `model`: the server's own name for it. Set it {IN_ENTRY}."
            )
        return cls(address, entry.model, entry.key_variable, key)

    @property
    def is_local(self) -> bool:
        return urlsplit(self.address).hostname in ("localhost", "127.0.0.1", "::1")

    def without_key(self, reply: str) -> str:
        return reply.replace(self.key, _HIDDEN) if len(self.key) >= _TELLING else reply

    def without_key_parts(self, message: str) -> str:
        """Stricter, for errors: servers also echo a key shortened or escaped."""
        if not self.key:
            return message
        parts = {self.key[start : start + _TELLING] for start in range(max(len(self.key) - _TELLING, 0) + 1)}
        return " ".join(_HIDDEN if any(part in word for part in parts) else word for word in message.split())


def _read_key(variable: str) -> str:
    if not _VARIABLE.fullmatch(variable):
        raise PerDucerError(
            f"`key_variable`, {IN_ENTRY}, looks like a key. It takes the name of an environment variable, "
            f"in capitals, such as PERDUCER_API_KEY; put the key in that variable. {_REVOKE}"
        )
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise PerDucerError(
            f"the key in {variable} has a space or a character outside ASCII. Set it to the key alone."
        )
    return key


def _checked(address: str | None, *, key: str) -> str:
    if not address:
        raise PerDucerError(f"the served backend needs `address`, {_EXAMPLE}. Set it {IN_ENTRY}.")
    path = address.split("/")[3:]
    if re.search("[@?#]", address) or (len(key) >= _TELLING and key in path):
        raise PerDucerError(
            f"`address`, {IN_ENTRY}, has a user, a password, a query or the key in it, which DVC would copy "
            f"to dvc.lock. Remove that, and put the key in the variable that `key_variable` names. {_REVOKE}"
        )
    if not _is_url(address):
        raise PerDucerError(f"`address`, {IN_ENTRY}, is not an http or https URL. Give one, {_EXAMPLE}.")
    return address.rstrip("/")


def _is_url(address: str) -> bool:
    try:
        parts = urlsplit(address)
        located = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return located and parts.scheme in ("http", "https") and not re.search(r"\s", address)
