"""What to type after `perducer init`."""

import os
import shlex
import shutil
import sysconfig
from pathlib import Path

_STEPS = """\
  dvc repro                       # run on the bundled sample; the first run downloads the models
  perducer export model           # save the trained model, for `perducer summarize`

On your own logs, with their tables in data/raw/NAME (see docs/own-logs.md):
  perducer check data/raw/NAME
  dvc exp run -S dataset=NAME
  dvc metrics diff                # against the last commit"""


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
