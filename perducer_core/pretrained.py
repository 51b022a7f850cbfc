"""Finding a pretrained model's files: in a folder, in the Hugging Face cache, or by download."""

from functools import cache
from pathlib import Path

from perducer_core.errors import PerDucerError
from perducer_core.seeds import digest

# Only safetensors weights are fetched: the other formats are pickles.
_WANTED = ["*.json", "model*.safetensors", "*/model.safetensors", "*.model", "*.txt", "*.jinja"]
_UNWANTED = ["onnx/*", "openvino/*"]


@cache
def locate(model: str) -> Path:
    """The folder of a model given by path or hub name. The network is used only if files are missing."""
    folder = Path(model) if Path(model).is_dir() else _snapshot(model)
    if not _has_weights(folder):
        raise PerDucerError(f"{model}: no safetensors weights in {folder}. Choose a model that has them.")
    return folder


def revision(model: str) -> str:
    """The hub commit of a model, or for a folder a hash of its files' sizes and times."""
    folder = locate(model)
    if not Path(model).is_dir():
        return folder.name
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])[:40]


def _snapshot(model: str) -> Path:
    from huggingface_hub import snapshot_download

    def fetch(*, offline: bool) -> Path:
        return Path(
            snapshot_download(
                model, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, local_files_only=offline
            )
        )

    try:
        if _has_weights(folder := fetch(offline=True)):
            return folder
    except (OSError, ValueError):
        pass  # Not downloaded yet.
    try:
        return fetch(offline=False)
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        cause = str(error).strip().partition("\n")[0]
        raise PerDucerError(
            f"{model}: not a folder, and it could not be downloaded ({cause}). "
            "Check the name and the network, or give the path of a folder that holds the model."
        ) from error


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("*.safetensors"))
