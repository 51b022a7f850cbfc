"""The DVC stages. Each reads parameters and tables, calls the library, and writes tables."""

from perducer_core.project.drift import check_stage_environment

# Here it runs before a stage's own imports can fail. It changes no result, so no stage lists it in `deps`.
check_stage_environment()
