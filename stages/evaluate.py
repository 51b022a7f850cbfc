"""Every system's scores, beside their controls."""

from perducer_core import tables
from perducer_core.evaluation.experiment import SCORES, evaluate
from perducer_core.evaluation.terminal import results_table
from perducer_core.files import write_json
from perducer_core.settings import SYSTEMS, Settings
from perducer_core.task import Task
from stages import project


def main(settings: Settings) -> None:
    task = Task.read(project.TASK)
    evaluation = evaluate(
        project.read_queries(settings.evaluate_on),
        tables.read_table(project.DOCUMENTS, tables.DOCUMENTS),
        {
            name: tables.read_table(project.SUMMARIES / f"{name}.parquet", tables.SUMMARIES)
            for name in SYSTEMS
        },
        language=task.language,
        precision_words=task.precision_words,
        seed=settings.seed,
    )
    write_json(project.RESULTS / "metrics.json", evaluation.metrics)
    write_json(project.RESULTS / "details.json", evaluation.details)
    tables.write_table(evaluation.scores, project.RESULTS / "scores.parquet", SCORES)
    print(results_table(evaluation.metrics), *evaluation.details["notes"], sep="\n")


if __name__ == "__main__":
    project.run(main)
