"""The files that the installed package gives a project."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
LIBRARY = PACKAGE.name
PARAMS, PIPELINE = "params.yaml", "dvc.yaml"

CODE = (LIBRARY, "stages", PIPELINE, "prompts", "docs")
"""What an upgrade refreshes."""

STARTERS = (PARAMS, "data/raw/sample", "data/raw/none", "dvc.lock", "data/results/metrics.json")
"""Given once, and the user's from then on. The last two are what `dvc metrics diff` first compares with."""

# A wheel has them here, by pyproject.toml's force-include. A checkout has them beside the library.
_PACKED = PACKAGE / "project/template"
TEMPLATE = _PACKED if _PACKED.is_dir() else PACKAGE.parent


def release_files(names: tuple[str, ...]) -> dict[str, bytes]:
    """The contents of these files and folders, by their paths in a project."""
    files: dict[str, bytes] = {}
    for name in names:
        if name == LIBRARY:
            files |= _read(PACKAGE.parent, name, without=_PACKED)
        else:
            files |= _read(TEMPLATE, name)
    return files


def is_within(path: str, names: tuple[str, ...]) -> bool:
    return ".." not in Path(path).parts and any(map(Path(path).is_relative_to, names))


def _read(root: Path, name: str, *, without: Path | None = None) -> dict[str, bytes]:
    paths = sorted((root / name).rglob("*")) if (root / name).is_dir() else [root / name]
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if not (path.is_dir() or path.suffix == ".pyc" or (without and path.is_relative_to(without)))
    }
