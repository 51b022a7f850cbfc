"""A new project: the release's files in a folder, set up for DVC and committed."""

import os
import shlex
import shutil
import sysconfig
from pathlib import Path

from perducer_core import __version__
from perducer_core.cli.project.files import (
    CODE,
    EXTENSIONS,
    STARTERS,
    Git,
    all_or_nothing,
    contents,
    record_of,
    release_files,
)
from perducer_core.core.code import LIBRARY
from perducer_core.core.errors import PerDucerError
from perducer_core.core.project import RECORD, project_version

# With .dvc/.gitignore, this is all that `dvc init` would commit. Running it would report to DVC's makers.
_DVC_CONFIG = ".dvc/config", b"[core]\n    analytics = false\n    check_update = false\n"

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
    ".gitattributes": tuple(f"/{name} text=auto eol=lf" for name in ("dvc.*", "params.yaml"))
    + tuple(
        f"/{name}/** text=auto eol=lf"
        for name in (EXTENSIONS, "stages", "prompts", "docs", "data/raw/sample")
    ),
}

# DVC hashes these whole, or Python imports them, so they cannot be shared with the user's files.
_OWN_FOLDERS = (LIBRARY, "stages", "data/raw/sample", "data/raw/none")

_STEPS = """\
  dvc repro                       # run on the bundled sample; the first run downloads the models
  perducer export model           # save the trained model, for `perducer summarize`

On your own logs, with their tables in data/raw/NAME (see docs/tutorial.md):
  perducer check data/raw/NAME
  dvc exp run -S dataset=NAME
  dvc metrics diff                # against the last commit"""


def create(root: Path) -> list[str]:
    """Make the project, or change nothing. Returns what the user should know."""
    code = release_files(CODE)
    files = code | release_files(STARTERS) | {RECORD: record_of(code)}
    _check_room(root, files)
    git, notes = Git(root), []
    if (root / _DVC_CONFIG[0]).exists():
        notes.append("Your DVC settings are kept. `dvc config core.analytics false` turns its analytics off.")
    else:
        files = dict([_DVC_CONFIG]) | files

    with all_or_nothing(root) as changes:
        changes.make_folder(root)
        if top := git.top():
            notes.append(f"It is part of the git repository {top}, where only its own files were committed.")
            if git.missing_identity():
                notes.append(
                    "`perducer ablate` needs git's user.name and user.email. Set them with `git config`."
                )
        else:
            changes.claim(".git")
            git.init()
            notes += _stand_in_for_author(git)
        rules = {name: _with_lines(root / name, lines) for name, lines in RULES.items()}
        theirs = git.uncommitted(rules)
        for name, content in (rules | files).items():
            changes.put(name, content)
        git.commit((rules | files).keys() - theirs, f"Start a PerDucer {__version__} project")
    if theirs:
        notes.append(
            f"PerDucer's rules were added to your uncommitted {', '.join(sorted(theirs))}. Commit it."
        )
    return notes


def _check_room(root: Path, files: dict[str, bytes]) -> None:
    """A file that is already as we would write it is in nobody's way, so a killed `init` can be repeated."""
    if root.exists() and not root.is_dir():
        raise PerDucerError(f"{root} is a file. Name a folder.")
    if project_version(root):
        raise PerDucerError(f"{root} is a PerDucer project already. To refresh its code, add --upgrade.")
    for folder in sorted({root / parent for name in files for parent in Path(name).parents[:-1]}):
        if folder.is_symlink():
            raise PerDucerError(
                f"{folder} is a link, and git cannot commit through one. Make it a real folder; "
                "a data set's own folder, data/raw/NAME, may be a link."
            )
        if folder.exists() and not folder.is_dir():
            raise PerDucerError(f"{folder} is a file, where the project needs a folder. Move it away.")
    inside = (path for name in _OWN_FOLDERS for path in (root / name).rglob("*") if not path.is_dir())
    present = {name for name in files if os.path.lexists(root / name)} | {
        path.relative_to(root).as_posix()
        for path in inside
        if not (path.match("*.pyc") or path.match(".*.tmp/*"))
    }
    if clashes := sorted(
        name for name in present if not (root / name).is_file() or contents(root / name) != files.get(name)
    ):
        others = f" and {len(clashes) - 1} more" if clashes[1:] else ""
        raise PerDucerError(
            f"{root} already has {clashes[0]}{others}, where the project's own files go. "
            "Nothing was changed. Move yours away, or name another folder."
        )


def _with_lines(path: Path, lines: tuple[str, ...]) -> bytes:
    text = contents(path) or b""
    missing = b"".join(line + b"\n" for line in map(str.encode, lines) if line not in text.splitlines())
    return text + (b"\n" if text and missing else b"") + missing


def _stand_in_for_author(git: Git) -> list[str]:
    """DVC's queued and temporary experiments fail without an author."""
    if not (identity := git.missing_identity()):
        return []
    git.configure(identity)
    commands = " and ".join(f"`git config {key} YOURS`" for key in identity)
    return [f"git does not know who you are, so this repository has a stand-in. Replace it with {commands}."]


def next_steps(root: Path) -> str:
    lines = [*_activation(), *([] if root.samefile(".") else [f"cd {shlex.quote(str(root))}"])]
    return "\n".join(["Next:", *(f"  {line}" for line in lines), _STEPS])


def _activation() -> list[str]:
    """DVC runs the stages with the `python` on PATH, which must be this environment's."""
    scripts = Path(sysconfig.get_path("scripts"))
    if (python := shutil.which("python")) and scripts.is_dir() and scripts.samefile(Path(python).parent):
        return []
    if os.name == "nt":
        command = f'set "PATH={scripts};%PATH%"'
    elif (scripts / "activate").exists():
        command = f"source {shlex.quote(str(scripts / 'activate'))}"
    else:
        command = f'export PATH={shlex.quote(str(scripts))}:"$PATH"'
    return [f"{command}    # the `python` on your PATH is not PerDucer's"]
