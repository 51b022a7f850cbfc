"""A stamp of each other stage's code. DVC reruns a stage only if its stamp has changed."""

import sys
from pathlib import Path

from perducer_core.core import paths
from perducer_core.core.code import closure, is_import_path, is_module, source_file, stamp
from perducer_core.core.files import write_text
from perducer_core.core.project import RECORD
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage


def main(settings: Settings) -> None:
    # The user's own modules, by the library's module that would load them.
    extensions = {
        "perducer_core.model.network": modules([settings.encoder]),
        "perducer_core.summarizers.load": modules([each.backend for each in settings.summarizers.values()]),
    }
    for script in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        imported = closure([stage := f"stages.{script.stem}"])
        own = [name for loader, names in extensions.items() if loader in imported for name in names]
        write_text(paths.STAMPS / script.stem, stamp(stage, *own) + "\n")


def modules(names: list[str]) -> list[str]:
    """Those that import paths name. A missing one is left to the stage that needs it, if any does."""
    found = [module for name in names if is_import_path(name) and is_module(module := name.partition(":")[0])]
    for module in found:
        watched = module.startswith("extensions." if Path(RECORD).exists() else "perducer_core.")
        if not watched and (path := source_file(module)).is_relative_to(Path.cwd()):
            print(f"warning: DVC will not notice edits to {path}; see docs/operations.md.", file=sys.stderr)
    return found


if __name__ == "__main__":
    run_stage(main)
