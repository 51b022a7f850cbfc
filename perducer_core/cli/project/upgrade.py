"""Refreshing a project's code from the installed package, without losing anything that the user wrote."""

import io
import re
import shutil
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from perducer_core import __version__
from perducer_core.cli.project.files import (
    CODE,
    EXTENSIONS,
    PARAMS,
    PIPELINE,
    Git,
    all_or_nothing,
    contents,
    read_tree,
    record_of,
    release_files,
)
from perducer_core.core.code import LIBRARY
from perducer_core.core.errors import PerDucerError
from perducer_core.core.project import PACKAGE, RECORD, ProjectRecord, file_hash, is_newer, project_version
from perducer_core.core.settings import parse_yaml

SAVED_EDITS = "saved-edits"

# 0.1.0 had no `init`, so its projects are clones. Its commit stands in for their record.
_FIRST_VERSION, _FIRST_COMMIT = "0.1.0", "86d3ddba04518cd5c6051721554a9198333df30b"

_VARIABLE = re.compile(r"\$\{([\w.]+)\}")
_ANY_ENTRY = "*"


def upgrade(root: Path) -> list[str]:
    """Upgrade the project and commit, or change nothing. Returns what was done and what is left to do."""
    if root.resolve() == PACKAGE.parent:
        return _upgrade_own_parameters(root)
    git = Git(root)
    old, code = _record(root, git), release_files(CODE)
    plan, kept, set_aside = _plan(root, old, code)
    defaults = release_files((PARAMS,))[PARAMS]
    params, keys = with_needed_keys(root / PARAMS, pipeline=code[PIPELINE], defaults=defaults)
    plan |= ({PARAMS: params} if keys else {}) | {RECORD: record_of(code)}
    if all(content == contents(root / name) for name, content in plan.items()):
        return [f"{root} already has the files of PerDucer {__version__}."]

    saved_in = next(
        name for n in count(1) if not (root / (name := f"{SAVED_EDITS}/{old.version}-{n}")).exists()
    )
    unfinished = git.uncommitted(plan.keys() & {PARAMS})
    notes = [f"Upgraded {root} from PerDucer {old.version} to {__version__}. `git show` has the changes."]
    if keys:
        notes.append(f"{PARAMS} keeps your values, and gained: {', '.join(keys)}.")
    notes += _edit_notes(kept, set_aside, saved_in)
    if unfinished:
        notes.append(f"Commit {PARAMS} yourself, as it held uncommitted work.")
    if not (root / RECORD).exists():
        notes.append(
            f"This clone's tests, Makefile, pyproject.toml and .venv are still those of {old.version}. "
            "Run DVC from the environment that you ran this in."
        )
    saved = {f"{saved_in}/{name}": contents(root / name) for name in set_aside}
    with all_or_nothing(root) as changes:
        for name, content in (saved | plan).items():  # The copies first and the record last.
            changes.put(name, content)
        git.commit(plan.keys() - unfinished, f"Upgrade the project to PerDucer {__version__}")
    shutil.rmtree(root / LIBRARY, ignore_errors=True)  # Only compiled files and empty folders are left.
    return [*notes, "Run `dvc repro` to bring the results up to date."]


def _edit_notes(kept: list[str], set_aside: list[str], saved_in: str) -> Iterator[str]:
    if kept:
        yield "\n  ".join(["Your edits are kept, since the release did not change these files:", *kept])
    if set_aside:
        yield "\n  ".join(
            [f"Your edits to these are NO LONGER IN USE, and are saved in {saved_in}:", *set_aside]
        )
    if any(name.startswith(LIBRARY) for name in set_aside):
        yield (
            "The project no longer holds a copy of the library. Move a summarizer or an encoder of yours "
            f"into {EXTENSIONS}/, and name it in {PARAMS} by its import path, as docs/operations.md shows."
        )


def _plan(
    root: Path, old: ProjectRecord, code: dict[str, bytes]
) -> tuple[dict[str, bytes | None], list[str], list[str]]:
    """Each file's new content, or None if it is to go; and which edited files are kept, and which are not."""
    inside = (
        name for name in old.files if ".." not in Path(name).parts and Path(name).parts[0] in (*CODE, LIBRARY)
    )
    plan: dict[str, bytes | None] = {}
    kept, set_aside = [], []
    for name in sorted({*code, *inside, *read_tree(root, LIBRARY)}):
        mine, released, new = contents(root / name), old.files.get(name), code.get(name)
        edited = mine is not None and mine != new and file_hash(mine) != released
        if edited and new is not None and (file_hash(new) == released or name.startswith(EXTENSIONS)):
            kept.append(name)
        else:
            plan[name] = new
            set_aside += [name] * edited
    return plan, kept, set_aside


def _upgrade_own_parameters(root: Path) -> list[str]:
    """A clone's code is git's to update. But a params.yaml that was kept from before may lack keys."""
    pipeline, defaults = contents(root / PIPELINE), Git(root).as_committed_with(PARAMS, PIPELINE)
    params, keys = b"", list[str]()
    if pipeline and defaults:
        params, keys = with_needed_keys(root / PARAMS, pipeline=pipeline, defaults=defaults)
    if not keys:
        raise PerDucerError(
            f"this command is running from the code in {root}, so it has nothing newer to give. "
            "In a clone of PerDucer's source, run `git pull`; otherwise install a later version."
        )
    with all_or_nothing(root) as changes:
        changes.put(PARAMS, params)
    return [f"{PARAMS} keeps your values, and gained: {', '.join(keys)}."]


def _record(root: Path, git: Git) -> ProjectRecord:
    version = project_version(root)
    if (root / RECORD).exists():
        manifest = ProjectRecord.read(root)
    elif version == _FIRST_VERSION:
        manifest = ProjectRecord(version, git.hashes_at(_FIRST_COMMIT))
    elif version:
        raise PerDucerError(
            f"{root} has no {RECORD}, so `perducer init` did not make it. If it is a clone of PerDucer's "
            "source, update it with `git pull`; if the file was deleted, restore it from git."
        )
    else:
        raise PerDucerError(f"{root} is not a PerDucer project. To make one there, leave out --upgrade.")
    if is_newer(manifest.version, than=__version__):
        raise PerDucerError(
            f"{root} is for PerDucer {manifest.version}, which is newer than the installed {__version__}. "
            f"Nothing was changed. Install {manifest.version} or later."
        )
    if git.top() is None:
        raise PerDucerError(
            f"{root} is not in a git repository. Run `git init` there, and commit the project."
        )
    return manifest


def with_needed_keys(path: Path, *, pipeline: bytes, defaults: bytes) -> tuple[bytes, list[str]]:
    """The file's new content, with its values and comments as they were, and the keys that it gained."""
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 10_000
    editor.indent(mapping=2, sequence=4, offset=2)
    content = path.read_bytes()
    try:
        values = editor.load(content)
    except YAMLError as error:
        raise PerDucerError(f"{path} is not valid YAML, so nothing was changed: {error}") from error
    if not isinstance(values, dict):
        raise PerDucerError(f"{path} must hold `key: value` lines, so nothing was changed.")
    released = parse_yaml(defaults)
    added = [key for keys in _needed(pipeline) for key in _fill(values, released, keys.split("."), place="")]
    if "systems" in added:  # 0.3.0 added it, with the presets that its entries name.
        presets = [[table, name] for table in ("summarizers", "measure_models") for name in released[table]]
        added += [key for keys in presets for key in _fill(values, released, keys, place="")]
    if "writing" in added:  # 0.4.0 added it, with the default writer.
        added += _fill(values, released, ["summarizers", "flan_t5_large"], place="")
    if not added:
        return content, []
    editor.dump(values, written := io.BytesIO())
    return written.getvalue(), added


def _needed(pipeline: bytes) -> Iterator[str]:
    """The keys that stages track or interpolate. An interpolated part of a key stands for any entry."""
    stages = parse_yaml(pipeline)["stages"]
    yield from _VARIABLE.findall(str(stages))
    for stage in stages.values():
        yield from (_VARIABLE.sub(_ANY_ENTRY, key) for key in stage.get("do", stage).get("params", []))


def _fill(values: Any, released: Any, keys: list[str], *, place: str) -> Iterator[str]:
    """Copy one nested key from `released` to `values` where it is missing, and name each copy."""
    if not (keys and isinstance(values, dict) and isinstance(released, Mapping) and released):
        return
    first, *rest = keys
    if first == _ANY_ENTRY:
        # A profile of the user's own takes after the release's first, the default.
        fallback = next(iter(released.values()))
        for name, entry in values.items():
            yield from _fill(entry, released.get(name, fallback), rest, place=f"{place}{name}.")
    elif first in values:
        yield from _fill(values[first], released.get(first), rest, place=f"{place}{first}.")
    elif first in released:
        # A section's last key owns the comments that lead into the next section, so go in at its top.
        values.insert(0 if place else len(values), first, released[first])  # type: ignore[attr-defined]
        yield place + first
