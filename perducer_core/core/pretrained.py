"""Finding a pretrained model's files: in a folder, in the Hugging Face cache, or by download."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from perducer_core.core.device import device_key
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest

# Only safetensors weights are fetched: the other formats are pickles.
_WANTED = ["*.json", "model*.safetensors", "*/model.safetensors", "*.model", "*.txt", "*.jinja"]
_UNWANTED = ["onnx/*", "openvino/*"]
# Without a tokenizer's files, transformers makes up one that knows no words.
_PARTS = {
    "safetensors weights": ["*.safetensors"],
    "config.json": ["config.json"],
    "tokenizer": ["tokenizer.json", "tekken.json", "*.model", "vocab*"],
}


@cache
def locate(model: str) -> Path:
    """The folder of a model given as a path, NAME or NAME@COMMIT. A cached one is never updated."""
    from safetensors import SafetensorError, safe_open

    folder = Path(model) if Path(model).is_dir() else _snapshot(model)
    if part := _missing_part(folder):
        pickled = " If it has only pytorch_model.bin, docs/parameters.md says how to convert that."
        raise PerDucerError(
            f"{model}: {folder} has no {part}. Copy the whole model, or choose another."
            + pickled * ("weights" in part)
        )
    for path in folder.glob("model*.safetensors"):
        try:
            safe_open(path, "numpy")  # This checks the header against the file's size.
        except SafetensorError as error:
            raise PerDucerError(
                f"{path} is cut short or damaged. Delete {path.resolve()}, and copy or download it again."
            ) from error
    return folder


def revision(model: str) -> str:
    """The hub commit of a model, or for a folder a hash of its files' sizes and times."""
    folder = locate(model)
    if not Path(model).is_dir():
        return folder.name
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])[:40]


def model_key(model: str) -> tuple[str, str]:
    """For the cache key of whatever the model computes."""
    return revision(model), device_key()


def _snapshot(model: str) -> Path:
    from huggingface_hub import get_cached_repo_tree, hf_hub_download, snapshot_download
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    name, _, commit = model.partition("@")

    def fetch(revision: str | None, *, cached: bool) -> Path:
        """Without the hub's list of its files, the part that another program fetched passes for the whole."""
        folder = snapshot_download(
            name,
            revision=revision,
            allow_patterns=_WANTED,
            ignore_patterns=_UNWANTED,
            local_files_only=cached,
        )
        get_cached_repo_tree(name, revision=Path(str(folder)).name)
        return Path(str(folder))

    with suppress(OSError, ValueError, CachedRepoTreeNotFoundError):  # It is not downloaded, or only in part.
        if not _missing_part(folder := fetch(commit or None, cached=True)):
            return folder
    try:
        # A mirror can list one commit and serve another, so the commit is the one that a file comes from.
        served = Path(str(hf_hub_download(name, "config.json", revision=commit or None))).parent.name
        return fetch(served, cached=False)
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        cause = " ".join(str(error).split())[:600]
        raise PerDucerError(
            f"{model}: not a folder, and it could not be downloaded ({cause}). Check the name, the network, "
            "the disk and, for a gated model, `hf auth login`. Or give the path of a folder that holds it."
        ) from error


def _missing_part(folder: Path) -> str | None:
    absent = (
        part for part, patterns in _PARTS.items() if not any(any(folder.glob(each)) for each in patterns)
    )
    return next(absent, None)
