"""Every system's scores, beside their controls, and the report."""

from perducer_core import tables
from perducer_core.baselines.results import read_results
from perducer_core.errors import PerDucerError
from perducer_core.evaluation.experiment import SCORES, evaluate
from perducer_core.evaluation.headlines import given_rows, variant_counts
from perducer_core.evaluation.history_length import by_history
from perducer_core.evaluation.report import Run, render_report
from perducer_core.evaluation.terminal import leads_table, results_table
from perducer_core.files import write_json, write_text
from perducer_core.graph.documents import by_id
from perducer_core.graph.impressions import APPEAL
from perducer_core.inducer.drivers import DRIVERS
from perducer_core.settings import SYSTEMS, Settings
from perducer_core.summarizers.systems import steering_notes
from perducer_core.task import Task
from perducer_core.variants.choose import from_table
from stages import project


def main(settings: Settings) -> None:
    task = Task.read(project.TASK)
    documents = tables.read_table(project.DOCUMENTS, tables.DOCUMENTS)
    drivers = tables.read_table(project.DRIVERS, DRIVERS)
    outputs = {name: tables.read_replies(project.SUMMARIES / f"{name}.parquet") for name in SYSTEMS}
    variants = from_table(tables.read_table(project.VARIANTS, tables.VARIANTS))
    steering = (
        [] if variants else steering_notes(settings.summarizers[settings.summarizer], settings.steering)
    )
    figures, caveats = {}, {name: steering for name in SYSTEMS if name != "plain"}
    for folder in (*settings.compare, *settings.rivals, *settings.outside):
        rows, about = read_results(project.SUMMARIES / folder)
        if taken := sorted(rows.keys() & outputs.keys()):
            raise PerDucerError(
                f"params.yaml: two rows of the results would be called {taken[0]!r}. Rename one."
            )
        outputs |= rows
        figures[about.rows[0]], caveats[about.rows[0]] = about.figures, about.notes
    asked = project.read_queries(settings.evaluate_on)
    evaluation = evaluate(
        asked,
        documents,
        given_rows(asked, by_id(documents), task) | outputs,  # A baseline may have had either name first.
        language=task.language,
        precision_words=task.precision_words,
        seed=settings.seed,
        measures={name: getattr(settings.measure_models, name) for name in settings.measures},
        appeal=tables.read_table(project.APPEAL, APPEAL),
        judge=settings.summarizers.get(settings.measure_models.g_eval or ""),
        figures=figures,
        caveats=caveats,
    )
    evaluation.details["title"] = "visible" if task.sees_title else "hidden"
    evaluation.details["variants"] = variant_counts(variants) if variants else None
    write_json(project.RESULTS / "metrics.json", evaluation.metrics)
    write_json(project.RESULTS / "details.json", evaluation.details)
    tables.write_table(evaluation.scores, project.RESULTS / "scores.parquet", SCORES)
    write_text(project.RESULTS / "by_history.csv", by_history(evaluation.scores).write_csv(float_precision=4))
    run = Run(*(getattr(settings, name) for name in Run._fields))
    write_text(project.RESULTS / "report.html", render_report(evaluation, by_id(documents), drivers, run))
    details = evaluation.details
    print(results_table(evaluation.metrics))
    if details["perducer_minus"]:
        print("", leads_table(details["perducer_minus"]), "", sep="\n")
    print(*details["notes"], *details["caveats"], sep="\n")


if __name__ == "__main__":
    project.run(main)
