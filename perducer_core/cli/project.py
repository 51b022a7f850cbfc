"""`perducer init`: a DVC project made from the installed package, or refreshed from it."""

import io
import os
import shlex
import shutil
import sysconfig
from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer
from ruamel.yaml import YAML, YAMLError

from perducer_core import __version__
from perducer_core.cli.git import Git
from perducer_core.core.code import LIBRARY
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_bytes
from perducer_core.core.project import RECORD, TEMPLATE, ProjectRecord, file_hash, is_project

PARAMS, PIPELINE, EXTENSIONS, SAVED_EDITS = "params.yaml", "dvc.yaml", "extensions", "saved-edits"
CODE = ("stages", PIPELINE, "prompts", "docs")
"""What an upgrade refreshes."""
STARTERS = (PARAMS, "data/raw/sample", "data/raw/none", "dvc.lock", "data/results/metrics.json")
"""Given once, and the user's from then on. The last two are what `dvc metrics diff` first compares with."""

# DVC hashes these whole, or Python imports them, so they cannot be shared with the user's files.
_OWN_FOLDERS = (LIBRARY, "stages", "data/raw/sample", "data/raw/none")
_ENTRIES = ("summarizers", "systems", "trained")  # A key that one of these lacks was left out on purpose.
_RETIRED = "steering"

# With .dvc/.gitignore, this is all that `dvc init` would commit. Running it would report to DVC's makers.
_DVC_CONFIG = ".dvc/config", b"[core]\n    analytics = false\n    check_update = false\n"
_HASHED = (
    "dvc.*",
    PARAMS,
    *(f"{name}/**" for name in (EXTENSIONS, "stages", "prompts", "docs", STARTERS[1])),
)

# The user may have these files already, and then they gain the lines that they lack.
RULES = {
    ".gitignore": (
        "__pycache__/",
        ".venv/",
        "dvc_plots/",
        "# The database of `perducer serve` holds readers' histories.",
        "perducer.db*",
        "# Your own data stays out of git, and out of the commits that `dvc exp run` makes.",
        "/data/raw/*",
        "!/data/raw/sample/",
        "!/data/raw/none/",
        "/data/artifacts/",
        "/data/results/*",
        "!/data/results/metrics.json",
    ),
    ".dvcignore": ("__pycache__/",),
    ".dvc/.gitignore": ("/config.local", "/tmp", "/cache"),
    ".gitattributes": tuple(f"/{pattern} text=auto eol=lf" for pattern in _HASHED),
}

_STEPS = """\
  dvc repro                       # run on the bundled sample; the first run downloads the models
  perducer export model           # save the trained model, for `perducer summarize`

On your own logs, with their tables in data/raw/NAME (see docs/tutorial.md):
  perducer check data/raw/NAME
  dvc exp run -S dataset=NAME
  dvc metrics diff                # against the last commit"""


def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The project's folder; by default the current one.")
    ] = None,
    is_upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Refresh an existing project from the installed version.")
    ] = False,
) -> None:
    """Make a DVC project for training on your logs.

    DIR gets the pipeline's stages, the prompts, the docs and a sample, as one git commit. It may already
    hold your data or be in a git repository: nothing of yours is overwritten or committed. --upgrade keeps
    your parameters, data and edits. See docs/operations.md.
    """
    root = (folder or Path()).expanduser().resolve()
    typer.echo("\n".join(upgrade(root) if is_upgrade else [*create(root), "", next_steps(root)]))


def create(root: Path) -> list[str]:
    """Returns what the user should know. The record comes last, so an interrupted call can be repeated."""
    code = _release_code()
    files = code | _release_files(STARTERS) | {RECORD: ProjectRecord.of(code).encode()}
    _check_room(root, files)
    git, notes = Git(root), [f"Made a PerDucer {__version__} project in {root}."]
    if (root / _DVC_CONFIG[0]).exists():
        notes.append("Your DVC settings are kept. `dvc config core.analytics false` turns its analytics off.")
    else:
        files = dict([_DVC_CONFIG]) | files
    root.mkdir(parents=True, exist_ok=True)
    if top := git.top():
        notes.append(f"It is part of the git repository {top}, where only its own files were committed.")
        if git.missing_identity():
            notes.append(
                "`perducer ablate` needs git's user.name and user.email. Set them with `git config`."
            )
    elif keys := git.init():
        commands = " and ".join(f"`git config {key} YOURS`" for key in keys)
        notes.append(f"git does not know who you are, so it has a stand-in. Replace that with {commands}.")
    files = {name: _with_lines(root / name, lines) for name, lines in RULES.items()} | files
    if theirs := git.uncommitted(RULES):
        notes.append(f"PerDucer's rules were added to your uncommitted {', '.join(theirs)}. Commit it.")
    for name, content in files.items():
        write_bytes(root / name, content)
    git.commit(files.keys() - theirs, f"Start a PerDucer {__version__} project")
    return notes


def upgrade(root: Path) -> list[str]:
    """Returns what was done, and what is left to do. A clone's code is git's to update."""
    git = Git(root)
    if not is_project(root):
        raise PerDucerError(f"{root} is not a PerDucer project. To make one there, leave out --upgrade.")
    if git.top() is None:
        raise PerDucerError(
            f"{root} is not in a git repository. Run `git init` there, and commit the project."
        )
    if not (root / RECORD).exists():
        return [
            *_migrate(root / PARAMS, git.as_committed_with(PARAMS, PIPELINE)),
            "Update a clone by `git pull`.",
        ]
    old, code = ProjectRecord.read(root), _release_code()
    if old.is_newer:
        raise PerDucerError(f"{old.mismatch()} Nothing was changed.")
    theirs, notes = git.uncommitted([PARAMS]), _migrate(root / PARAMS, (TEMPLATE / PARAMS).read_bytes())
    if not notes and old == ProjectRecord.of(code) and all((root / name).exists() for name in code):
        return [f"{root} already has the files of PerDucer {__version__}."]
    saved = next(name for n in count(1) if not (root / (name := f"{SAVED_EDITS}/{old.version}-{n}")).exists())
    changed = [RECORD] if theirs else [RECORD, PARAMS]
    given = (name for name in old.files if name.startswith((*CODE, LIBRARY)))
    for name in sorted({*code, *given}):
        mine, new, released = _contents(root / name), code.get(name), old.files.get(name)
        if mine not in (None, new) and file_hash(mine or b"") != released:
            if new is not None and (file_hash(new) == released or name.startswith(EXTENSIONS)):
                notes.append(f"Your edits to {name} are kept, since the release did not change it.")
                continue
            write_bytes(root / saved / name, mine or b"")
            notes.append(f"Your edits to {name} are NO LONGER IN USE, and are saved in {saved}.")
        changed.append(name)
        if new is None:
            (root / name).unlink(missing_ok=True)
        else:
            write_bytes(root / name, new)
    write_bytes(root / RECORD, ProjectRecord.of(code).encode())
    git.commit(changed, f"Upgrade the project to PerDucer {__version__}")
    return [
        f"Upgraded {root} from PerDucer {old.version} to {__version__}. `git show` has the changes.",
        *notes,
        *(f"Commit {name} yourself, as it held uncommitted work." for name in theirs),
        "Run `dvc repro` to bring the results up to date.",
    ]


def _migrate(path: Path, defaults: bytes) -> list[str]:
    """Give an older params.yaml the keys that it lacks. Its own values and comments stay as they are."""
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 10_000
    editor.indent(mapping=2, sequence=4, offset=2)
    try:
        values = editor.load(path.read_bytes())
    except YAMLError as error:
        raise PerDucerError(f"{path} is not valid YAML, so nothing was changed: {error}") from error
    if not isinstance(values, dict):
        raise PerDucerError(f"{path} must hold `key: value` lines, so nothing was changed.")
    if not (changes := list(_merge(values, YAML(typ="safe").load(defaults) or {}))):
        return []
    editor.dump(values, written := io.BytesIO())
    write_bytes(path, written.getvalue())
    return [f"{PARAMS} keeps your values, and changed in: {', '.join(changes)}."]


def _merge(own: Any, released: dict[str, Any], place: tuple[str, ...] = ()) -> Iterator[str]:
    if _RETIRED in own:
        del own[_RETIRED]
        yield "-" + ".".join((*place, _RETIRED))
    for key, value in own.items():
        # A profile of the user's own takes after the default one.
        model = released.get(key, released.get("quick") if place == ("profiles",) else None)
        if isinstance(value, dict) and key != "datasets":
            is_entry = bool(place) and place[0] in _ENTRIES
            wanted = model if isinstance(model, dict) and not is_entry else {}
            yield from _merge(value, wanted, (*place, str(key)))
    for key in [key for key in released if key not in own]:
        # A section's last key owns the comments that lead into the next section, so go in at its top.
        own.insert(0 if place else len(own), key, deepcopy(released[key]))
        yield "+" + ".".join((*place, key))


def _release_files(names: tuple[str, ...]) -> dict[str, bytes]:
    """The contents of these files and folders, by their paths in a project."""
    paths = (path for name in names for path in (TEMPLATE / name, *sorted((TEMPLATE / name).rglob("*"))))
    files = (path for path in paths if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(TEMPLATE).as_posix(): path.read_bytes() for path in files}


def _release_code() -> dict[str, bytes]:
    """A project holds no library. The record of its version stands for it, beside the user's own code."""
    files, own = _release_files(CODE), f"      - {RECORD}\n      - {EXTENSIONS}\n"
    return files | {
        PIPELINE: files[PIPELINE].replace(f"      - {LIBRARY}\n".encode(), own.encode()),
        f"{EXTENSIONS}/__init__.py": b'"""Your own summarizers and encoders; see docs/operations.md."""\n',
    }


def _check_room(root: Path, files: dict[str, bytes]) -> None:
    """A file that is already as we would write it is in nobody's way."""
    if is_project(root):
        raise PerDucerError(f"{root} is a PerDucer project already. To refresh its code, add --upgrade.")
    for folder in sorted({root / parent for name in files for parent in Path(name).parents}):
        if folder.is_symlink():
            raise PerDucerError(
                f"{folder} is a link, and git cannot commit through one. Make it a real folder; "
                "a data set's own folder, data/raw/NAME, may be a link."
            )
        if folder.is_file():
            raise PerDucerError(f"{folder} is a file, where the project needs a folder. Move it away.")
    inside = (path for name in _OWN_FOLDERS for path in (root / name).rglob("*") if not path.is_dir())
    present = {path for path in inside if not (path.match("*.pyc") or path.match(".*.tmp/*"))}
    for path in sorted(present.union(filter(os.path.lexists, map(root.joinpath, files)))):
        if not path.is_file() or path.read_bytes() != files.get(path.relative_to(root).as_posix()):
            raise PerDucerError(
                f"{path} is where the project's own files go. Nothing was changed. "
                "Move yours away, or name another folder."
            )


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _with_lines(path: Path, lines: tuple[str, ...]) -> bytes:
    text = _contents(path) or b""
    missing = b"".join(line + b"\n" for line in map(str.encode, lines) if line not in text.splitlines())
    return text + (b"\n" if text and missing else b"") + missing


def next_steps(root: Path) -> str:
    """DVC runs the stages with the `python` on PATH, which must be this environment's."""
    scripts, python = Path(sysconfig.get_path("scripts")), shutil.which("python")
    lines = [] if root.samefile(".") else [f"  cd {shlex.quote(str(root))}"]
    if not python or Path(python).parent.resolve() != scripts.resolve():
        lines.insert(0, f"  # First activate PerDucer's environment, so that {scripts} leads your PATH.")
    return "\n".join(["Next:", *lines, _STEPS])
