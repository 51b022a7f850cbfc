"""Every system's scores, beside their controls, and the report."""

from perducer_core.baselines.results import read_controls, read_results
from perducer_core.core import paths, tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_json, write_text
from perducer_core.core.project import code_commit
from perducer_core.core.settings import SYSTEMS, Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.tables import ATTRIBUTIONS, CLICK_SCORES
from perducer_core.core.task import Task
from perducer_core.evaluation.evaluate import SCORES, Evaluation, evaluate
from perducer_core.evaluation.metrics.lamp import lamp_results
from perducer_core.evaluation.report.html import render_report
from perducer_core.evaluation.report.rows import (
    by_history,
    by_system,
    contest_of,
    given_rows,
    own_costs,
    variant_counts,
)
from perducer_core.evaluation.report.terminal import leads_table, results_table, warning_lines
from perducer_core.evaluation.report.verdict import verdict
from perducer_core.graph.documents import by_id
from perducer_core.graph.queries import read_queries
from perducer_core.summarizers.variants.choose import from_table


def main(settings: Settings) -> None:
    task = Task.read(paths.TASK)
    documents = tables.read_table(paths.DOCUMENTS, tables.DOCUMENTS)
    drivers = tables.read_table(paths.ATTRIBUTIONS, ATTRIBUTIONS)
    outputs = {name: tables.read_replies(paths.SUMMARIES / f"{name}.parquet") for name in SYSTEMS}
    variants = from_table(tables.read_table(paths.VARIANTS, tables.VARIANTS))
    asked = read_queries(settings.evaluate_on)
    controls, figures, caveats = {}, own_costs(settings, task, asked), {}
    for folder in (*settings.compare, *settings.rivals, *settings.outside):
        rows, about = read_results(paths.SUMMARIES / folder)
        if taken := sorted(rows.keys() & outputs.keys()):
            raise PerDucerError(
                f"params.yaml: two rows of the results would be called {taken[0]!r}. Rename one."
            )
        outputs |= rows
        figures[about.rows[0]], caveats[about.rows[0]] = about.figures, about.notes
        controls[about.rows[0]] = read_controls(paths.SUMMARIES / folder, about)
    contest = contest_of(settings)
    evaluation = evaluate(
        asked,
        documents,
        given_rows(asked, by_id(documents), task) | outputs,  # A baseline may have had either name first.
        language=task.language,
        precision_words=task.precision_words,
        seed=settings.seed,
        measures={name: getattr(settings.measure_models, name) for name in settings.measures},
        click_scores=tables.read_table(paths.CLICK_SCORES, CLICK_SCORES),
        swapped=tables.read_replies(paths.SUMMARIES / "swapped.parquet"),
        judge=settings.summarizers.get(settings.measure_models.g_eval or ""),
        controls=controls,
        contestants=list(contest.get("methods", ())),
        figures=figures,
        caveats=caveats,
    )
    evaluation.details["title"] = "visible" if task.sees_title else "hidden"
    evaluation.details["variants"] = variant_counts(variants) if variants else None
    evaluation.details["contest"] = contest
    evaluation.details["verdict"] = verdict(evaluation.metrics, evaluation.details).as_json()
    write_predictions(evaluation)
    write_json(paths.RESULTS / "metrics.json", evaluation.metrics)
    write_json(paths.RESULTS / "details.json", evaluation.details)
    tables.write_table(evaluation.scores, paths.RESULTS / "scores.parquet", SCORES)
    write_text(paths.RESULTS / "by_history.csv", by_history(evaluation.scores).write_csv(float_precision=4))
    page = render_report(
        evaluation, by_id(documents), drivers, settings, variants=variants, commit=code_commit()
    )
    write_text(paths.RESULTS / "report.html", page)
    write_text(paths.RESULTS / "by_system.csv", by_system(evaluation.metrics).write_csv())
    details = evaluation.details
    print(results_table(evaluation.metrics))
    for ours in ("perducer", "cued"):
        if leads := details[f"{ours}_minus"]:
            print("", leads_table(leads, ours=ours), "", sep="\n")
    print(*details["notes"], *details["caveats"], *warning_lines(details), sep="\n")


def write_predictions(evaluation: Evaluation) -> None:
    """For LaMP, its files and its figures."""
    folder = paths.RESULTS / "predictions"
    write_text(folder / ".keep", "")  # Other data leaves it empty, and DVC would warn of that.
    files, figures = lamp_results(tables.read_table(paths.QUESTIONS, tables.QUESTIONS), evaluation.scores)
    for name, predictions in files.items():
        write_json(folder / name, predictions)
    evaluation.metrics.update({"lamp": figures} if figures else {})


if __name__ == "__main__":
    run_stage(main)
