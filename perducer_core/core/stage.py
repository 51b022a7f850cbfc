"""How a stage starts: its parameters are checked, and it runs in as many processes as they ask."""

import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path

from perducer_core import __version__
from perducer_core.core import distributed, paths, ranks
from perducer_core.core.device import use_cores
from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.core.parallel import end_with, usable_cores
from perducer_core.core.project import RECORD, ProjectRecord
from perducer_core.core.settings import Settings, load_settings


def run_stage(stage: Callable[[Settings], None], *, distributable: bool = False) -> None:
    logging.getLogger("perducer").setLevel(logging.INFO)
    logging.getLogger("perducer").addHandler(logging.StreamHandler(sys.stdout))
    use_cores(usable_cores)
    with plain_errors():
        if distributed.is_rank() or "DVC_STAGE" in os.environ:
            # The launcher gives its id, as it may be gone before this process is far enough to ask.
            end_with(int(os.environ.get(distributed.LAUNCHER) or os.getppid()))
        if Path(RECORD).exists() and (mismatch := (record := ProjectRecord.read(Path())).mismatch()):
            if record.version != __version__:
                raise PerDucerError(mismatch)
            print(f"warning: {mismatch}", file=sys.stderr)
        settings = load_settings(paths.PARAMS)
        layout = settings.distributed
        if distributable and distributed.is_rank():
            with distributed.process_group():
                parameters = settings.model_dump(mode="json", exclude={"distributed"})
                ranks.agree("the stage or its parameters", Path(sys.argv[0]).stem, sys.argv[1:], parameters)
                stage(settings)
        elif distributable and layout.processes * layout.machines > 1:
            distributed.launch(layout)
        else:
            stage(settings)


def argument() -> str:
    """The item that DVC's `foreach` gave the stage: a system, a baseline or a file."""
    return " ".join(sys.argv[1:])
