"""What the operator gives the service: its options, and its two tokens."""

import json
import os
import secrets
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_text
from perducer_core.core.parallel import end_with
from perducer_core.core.settings import SummarizerSettings

ORDER, HEADLINE, HIGHLIGHT = PARTS = ("order", "headline", "highlight")
API, EDITOR = "PERDUCER_TOKEN", "PERDUCER_EDITOR_TOKEN"
SHORTEST = 16  # characters
_FOLDER = Path(".perducer")
_FILES = {API: _FOLDER / "token", EDITOR: _FOLDER / "editor-token"}


class Options(NamedTuple):
    """Those of `perducer serve` that its pages or its background processes need."""

    url: str  # the database's
    summarizer: SummarizerSettings | None = None  # in place of the export's own
    auto_approve: bool = False
    live_days: float = 3
    keep_days: float | None = None
    experiment: str = "default"
    arm: str | None = None  # one that everyone is in, when no test is wanted
    parts: Sequence[str] = PARTS  # those of a page that may be personal
    test_links: bool = False  # whether readers who come by a link are in the test
    follow: Sequence[str] = ()  # the feeds' addresses
    hosts: Sequence[str] = ()  # others that may be fetched from
    poll_seconds: float = 60

    def for_child(self) -> str:
        """They go to a background process on its stdin, where `ps` cannot show a password."""
        return json.dumps([os.getpid(), self], default=SummarizerSettings.model_dump)


def join_server(*, niceness: int) -> Options:
    """Read what `for_child` wrote. This process then ends when the server does."""
    server, values = json.load(sys.stdin)
    end_with(server)
    if hasattr(os, "nice"):
        os.nice(niceness)
    summarizer = Options(*values).summarizer
    return Options(*values)._replace(summarizer=summarizer and SummarizerSettings.model_validate(summarizer))


class Token(NamedTuple):
    secret: str
    source: str  # the variable or the file that holds it


def find_token(variable: str) -> Token:
    """From that variable, or else from its file, which is made if there is none."""
    secret, source = os.environ.get(variable, "").strip(), variable
    if not secret:
        path = _FILES[variable].absolute()
        try:
            if not path.exists():
                _make(path)
            secret, source = path.read_text("utf-8-sig", "replace").strip(), str(path)
        except OSError as error:
            raise PerDucerError(
                f"{path}: cannot keep a secret here ({error.strerror}). Set {variable}."
            ) from error
        if os.name == "posix" and path.stat().st_mode & 0o077:
            raise PerDucerError(f"{path}: other accounts may read this secret. Run `chmod 600` on it.")
    if len(secret) < SHORTEST or not (secret.isascii() and secret.isprintable()):
        raise PerDucerError(
            f"{source}: a secret needs {SHORTEST} or more characters of printable ASCII. Remove it to have "
            "one made, or take one from `openssl rand -hex 32`."
        )
    return Token(secret, source)


def _make(path: Path) -> None:
    """Of several processes that start together, the first to link its file wins."""
    path.parent.mkdir(0o700, exist_ok=True)
    write_text(path.with_name(".gitignore"), "*\n")
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
        print(secrets.token_hex(24), file=file, flush=True)
        os.fsync(file.fileno())
        path.hardlink_to(file.name)
