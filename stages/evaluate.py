"""Every system's scores, beside their controls, and the report."""

from perducer_core import tables
from perducer_core.evaluation.experiment import SCORES, evaluate
from perducer_core.evaluation.history_length import by_history
from perducer_core.evaluation.report import Run, render_report
from perducer_core.evaluation.terminal import results_table
from perducer_core.files import write_json, write_text
from perducer_core.graph.documents import by_id
from perducer_core.graph.impressions import APPEAL
from perducer_core.inducer.drivers import DRIVERS
from perducer_core.settings import SYSTEMS, Settings
from perducer_core.task import Task
from stages import project


def main(settings: Settings) -> None:
    task = Task.read(project.TASK)
    documents = tables.read_table(project.DOCUMENTS, tables.DOCUMENTS)
    drivers = tables.read_table(project.DRIVERS, DRIVERS)
    evaluation = evaluate(
        project.read_queries(settings.evaluate_on),
        documents,
        {
            name: tables.read_table(project.SUMMARIES / f"{name}.parquet", tables.SUMMARIES)
            for name in SYSTEMS
        },
        language=task.language,
        precision_words=task.precision_words,
        seed=settings.seed,
        measures={name: getattr(settings.measure_models, name) for name in settings.measures},
        appeal=tables.read_table(project.APPEAL, APPEAL),
    )
    write_json(project.RESULTS / "metrics.json", evaluation.metrics)
    write_json(project.RESULTS / "details.json", evaluation.details)
    tables.write_table(evaluation.scores, project.RESULTS / "scores.parquet", SCORES)
    write_text(project.RESULTS / "by_history.csv", by_history(evaluation.scores).write_csv(float_precision=4))
    run = Run(*(getattr(settings, name) for name in Run._fields))
    write_text(project.RESULTS / "report.html", render_report(evaluation, by_id(documents), drivers, run))
    print(results_table(evaluation.metrics), *evaluation.details["notes"], sep="\n")


if __name__ == "__main__":
    project.run(main)
