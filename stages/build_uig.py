"""Raw files to the user-interaction graph, split into training, validation and test."""

from perducer_core.core import paths, tables
from perducer_core.core.files import write_json
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.tables import SLATES
from perducer_core.core.task import Task
from perducer_core.datasets.load import read_dataset, refuse_heavy_losses
from perducer_core.graph.build import build_graph, count, cross_domains, crossed_settings
from perducer_core.graph.trajectory import Trajectory, write_trajectories
from perducer_core.text.words import spaced


def main(settings: Settings) -> None:
    if settings.test_dataset in ("none", settings.dataset):
        datasets = {settings.dataset: settings.for_dataset(settings.dataset)}
    else:
        datasets = crossed_settings(settings)
    graphs, counts, timed = [], {}, {}
    for name, dataset in datasets.items():
        corpus = read_dataset(paths.RAW / name, dataset)
        refuse_heavy_losses(corpus, dataset, paths.RAW / name)
        graphs.append(
            build_graph(corpus, dataset.for_format(corpus.format, written=corpus.has_summaries), settings)
        )
        counts[name] = count(corpus, graphs[-1])
        timed[name] = corpus.events["time"].is_not_null().any()
        # The last data set is the one that is summarized. With folds, every summary is in some test.
        written = _written(graphs[-1].training) if dataset.folds == 1 else []
        task = Task.of(corpus.format, dataset, written=written, title=settings.title)
        print(f"{name}: {corpus.documents.height:,} articles and {corpus.events.height:,} events; ", end="")
        print(f"{sum(corpus.dropped.values()):,} rows dropped. {paths.RESULTS / 'counts.json'} has the rest.")
    graph = graphs[0] if len(graphs) == 1 else cross_domains(*graphs, prefix=f"{settings.test_dataset}/")

    task.model_copy(update={"timed": timed[settings.dataset]}).write(paths.TASK)
    tables.write_table(graph.documents, paths.DOCUMENTS, tables.DOCUMENTS)
    write_trajectories(graph.training, paths.TRAJECTORIES)
    write_trajectories(graph.histories, paths.HISTORIES)
    tables.write_table(graph.queries, paths.QUERIES, tables.QUERIES)
    tables.write_table(graph.impressions, paths.CLICK_TEST, SLATES)
    tables.write_table(graph.questions, paths.QUESTIONS, tables.QUESTIONS)
    tables.write_table(graph.slates, paths.SLATES, SLATES)
    tables.write_table(graph.past, paths.PAST_IMPRESSIONS, tables.PAST_IMPRESSIONS)
    write_json(paths.RESULTS / "counts.json", counts)


def _written(training: list[Trajectory]) -> list[str]:
    events = (event for trajectory in training for event in trajectory.events)
    return [spaced(event.summary) for event in events if event.summary and not event.surrogate]


if __name__ == "__main__":
    run_stage(main)
