"""Refreshing a project's code from the installed package, without losing anything that the user wrote."""

from collections import defaultdict
from enum import Enum
from itertools import count
from pathlib import Path

from perducer_core import __version__
from perducer_core.errors import PerDucerError
from perducer_core.project.changes import all_or_nothing, contents
from perducer_core.project.git import Git
from perducer_core.project.manifest import MANIFEST, Manifest, file_hash, is_newer, library_version
from perducer_core.project.parameters import with_needed_keys
from perducer_core.project.release import CODE, PACKAGE, PARAMS, PIPELINE, is_within, release_files

SAVED_EDITS = "saved-edits"

# It had no `init`, so its projects are clones, whose history can stand in for a manifest.
_FIRST_VERSION, _FIRST_COMMIT = "0.1.0", "86d3ddba04518cd5c6051721554a9198333df30b"


class Edit(Enum):
    """What became of a file that the user had edited."""

    KEPT = "Your edits are kept, since the release did not change these files. Check that they still fit:"
    MERGED = "Your edits are merged with the release's changes. Check the result:"
    SET_ASIDE = "Your edits to these are NO LONGER IN USE, as they clash with the release. Make them again:"


def upgrade(root: Path) -> list[str]:
    """Upgrade the project and commit, or change nothing. Returns what was done and what is left to do."""
    if root.resolve() == PACKAGE.parent:
        return _upgrade_own_parameters(root)
    git = Git(root)
    old, code = _manifest(root, git), release_files(CODE)
    plan, edits = _plan(root, old, code, git)
    defaults = release_files((PARAMS,))[PARAMS]
    params, keys = with_needed_keys(root / PARAMS, pipeline=code[PIPELINE], defaults=defaults)
    plan |= ({PARAMS: params} if keys else {}) | {MANIFEST: Manifest.of(code).encode()}
    if all(content == contents(root / name) for name, content in plan.items()):
        return [f"{root} already has the code of PerDucer {__version__}.", *_edit_notes(edits)]

    notes = [f"Upgraded {root} from PerDucer {old.version} to {__version__}. `git show` has the changes."]
    if keys:
        notes.append(f"{PARAMS} keeps your values, and gained: {', '.join(keys)}.")
    notes += _edit_notes(edits)
    shelf = next(name for n in count(1) if not (root / (name := f"{SAVED_EDITS}/{old.version}-{n}")).exists())
    saved = {f"{shelf}/{name}": contents(root / name) for name in edits[Edit.MERGED] + edits[Edit.SET_ASIDE]}
    if saved:
        notes.append(f"Your files as they were are in {shelf}. Delete it when you are done.")
    if unfinished := git.uncommitted(plan.keys() & {PARAMS, *edits[Edit.MERGED]}):
        notes.append(
            f"Commit these yourself, as they held uncommitted work: {', '.join(sorted(unfinished))}."
        )
    if not (root / MANIFEST).exists():
        notes.append(
            f"This clone's tests, Makefile, pyproject.toml and .venv are still those of {old.version}. "
            "Run DVC from the environment that you ran this in."
        )
    with all_or_nothing(root) as changes:
        for name, content in (saved | plan).items():  # The copies first and the manifest last.
            changes.put(name, content)
        git.commit(plan.keys() - unfinished, f"Upgrade the project to PerDucer {__version__}")
    return [*notes, "Run `dvc repro` to bring the results up to date."]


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


def _manifest(root: Path, git: Git) -> Manifest:
    version = library_version(root)
    if (root / MANIFEST).exists():
        manifest = Manifest.read(root)
    elif version == _FIRST_VERSION:
        manifest = Manifest(version, git.hashes_at(_FIRST_COMMIT))
    elif version:
        raise PerDucerError(
            f"{root} has no {MANIFEST}, so `perducer init` did not make it. If it is a clone of PerDucer's "
            "source, update it with `git pull`; if the file was deleted, restore it from git."
        )
    else:
        raise PerDucerError(f"{root} is not a PerDucer project. To make one there, leave out --upgrade.")
    for found in (manifest.version, version):
        if found and is_newer(found, than=__version__):
            raise PerDucerError(
                f"{root} has the code of PerDucer {found}, which is newer than the installed {__version__}. "
                f"Nothing was changed. Install {found} or later."
            )
    if git.top() is None:
        raise PerDucerError(
            f"{root} is not in a git repository. Run `git init` there, and commit the project."
        )
    return manifest


def _plan(
    root: Path, old: Manifest, code: dict[str, bytes], git: Git
) -> tuple[dict[str, bytes | None], dict[Edit, list[str]]]:
    """Each file's new content, None if it is to go, and the fate of those that the user edited."""
    plan: dict[str, bytes | None] = {}
    edits = defaultdict(list)
    for name in sorted(code.keys() | {name for name in old.files if is_within(name, CODE)}):
        mine, base_hash, new = contents(root / name), old.files.get(name, ""), code.get(name)
        if mine is None or mine == new or file_hash(mine) == base_hash:
            plan[name] = new
        elif new is not None and file_hash(new) == base_hash:
            edits[Edit.KEPT].append(name)
        else:
            merged = None if new is None else git.merged(mine, new, base_hash=base_hash)
            plan[name] = new if merged is None else merged
            edits[Edit.SET_ASIDE if merged is None else Edit.MERGED].append(name)
    return plan, edits


def _edit_notes(edits: dict[Edit, list[str]]) -> list[str]:
    return ["\n  ".join([edit.value, *edits[edit]]) for edit in Edit if edits[edit]]
