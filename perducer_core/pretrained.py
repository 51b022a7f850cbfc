"""Finding a pretrained model's files: in a folder, in the Hugging Face cache, or by download."""

import json
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from perducer_core.errors import PerDucerError
from perducer_core.files import disk_refusal
from perducer_core.seeds import digest

# Only safetensors weights are fetched: the other formats are pickles.
_WANTED = ["*.json", "model*.safetensors", "*/model.safetensors", "*.model", "*.txt", "*.jinja"]
_UNWANTED = ["onnx/*", "openvino/*"]
_TOKENIZERS = ["tokenizer*.json", "*.model", "vocab*"]
_QUICK_TO_PARSE = 500_000  # bytes of JSON


@cache
def locate(model: str) -> Path:
    """The folder of a model given as a path, NAME or NAME@COMMIT. Whole files need no network."""
    folder = Path(model) if Path(model).is_dir() else _snapshot(model)
    if not any(folder.glob("*.safetensors")):
        raise PerDucerError(f"{model}: no safetensors weights in {folder}. Choose a model that has them.")
    if flaw := _flaw(folder):
        raise PerDucerError(f"{model}: {flaw}. Copy or download the whole model again.")
    return folder


def revision(model: str) -> str:
    """The hub commit of a model, or for a folder a hash of its files' sizes and times."""
    folder = locate(model)
    if not Path(model).is_dir():
        return folder.name
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])[:40]


def _snapshot(model: str) -> Path:
    from huggingface_hub import constants, hf_hub_download, model_info, snapshot_download

    name, _, commit = model.partition("@")

    def fetch(*, offline: bool) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=commit or None,
                allow_patterns=_WANTED,
                ignore_patterns=_UNWANTED,
                local_files_only=offline,
            )
        )

    state = "not a folder"
    with suppress(OSError, ValueError):  # Not downloaded yet, or only in part.
        if not (flaw := _flaw(folder := fetch(offline=True))):
            return folder
        state = flaw
    try:
        # The download would wait without limit for a hub that does not answer, and then hide the cause.
        model_info(name, revision=commit or None, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        folder = fetch(offline=False)
        for path in _damaged(folder):
            print(f"warning: {path} is damaged. Downloading it again.", file=sys.stderr)
            file = path.relative_to(folder).as_posix()
            hf_hub_download(name, file, revision=folder.name, force_download=True)
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        if refusal := disk_refusal(error):
            raise PerDucerError(f"{model}: not saved in {constants.HF_HUB_CACHE}. {refusal}") from error
        cause = str(error).strip().partition("\n")[0]
        raise PerDucerError(
            f"{model}: {state}, and it could not be downloaded ({cause}). "
            "Check the name and the network, or give the path of a folder that holds the model."
        ) from error
    return folder


def _flaw(folder: Path) -> str | None:
    """What an interrupted download or copy has left wrong, if anything."""
    if damaged := _damaged(folder):
        return f"{damaged[0]} is cut short or damaged"
    needed = {"config.json"}
    if (index := folder / "model.safetensors.index.json").exists():
        needed |= set(json.loads(index.read_bytes()).get("weight_map", {}).values())
    if absent := sorted(name for name in needed if not (folder / name).exists()):
        return f"{folder / absent[0]} is missing"
    if not any(folder.glob("*.safetensors")):
        return f"{folder} has no weights"
    # Without these files, transformers makes up a tokenizer that knows no words.
    if not any(path for pattern in _TOKENIZERS for path in folder.glob(pattern)):
        return f"{folder} has no tokenizer"
    return None


def _damaged(folder: Path) -> list[Path]:
    """Large files are judged by their ends and sizes, since reading them whole would slow every start."""
    checks = {"model*.safetensors": _weights_are_whole, "*.json": _json_is_whole}
    return sorted(
        path for pattern, is_whole in checks.items() for path in folder.glob(pattern) if not is_whole(path)
    )


def _weights_are_whole(path: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy"):  # This checks the header against the file's size.
            return True
    except (SafetensorError, OSError):
        return False


def _json_is_whole(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            if path.stat().st_size <= _QUICK_TO_PARSE:
                json.load(file)
                return True
            file.seek(-256, os.SEEK_END)
            return file.read().rstrip().endswith((b"}", b"]"))
    except (OSError, ValueError):
        return False
