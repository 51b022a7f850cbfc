"""Each query's ranked keyphrases, from its fixed history and from none, and what drove the report's."""

from tqdm import tqdm

from perducer_core import tables
from perducer_core.graph.impressions import APPEAL, IMPRESSIONS
from perducer_core.graph.queries import with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.appeal import score_impressions
from perducer_core.inducer.drivers import DRIVERS, shown_queries
from perducer_core.inducer.explanation import explain
from perducer_core.inducer.queries import batches, rank_all
from perducer_core.parallel import parallel_map
from perducer_core.settings import Settings
from stages import folds, project

_PARALLEL_BATCHES = 20  # With fewer, workers would spend most of their time loading.


def main(settings: Settings) -> None:
    asked, shared = project.read_queries(settings.evaluate_on), folds.SharedInducer(settings)
    histories = read_trajectories(project.HISTORIES)
    inducer, queries = shared.get(), with_histories(asked, histories)
    rankings = parallel_map(
        lambda batch: rank_all(batch, shared.get()), batches(queries), minimum=_PARALLEL_BATCHES, heavy=True
    )
    with (
        tables.table_writer(project.KEYPHRASES, tables.KEYPHRASES) as append,
        tqdm(total=len(queries), desc="keyphrases", unit="query", delay=2, mininterval=2) as progress,
    ):
        for part in rankings:
            append(part)
            progress.update(part.height)

    shown = shown_queries(asked)
    drivers = explain([query for query in queries if query.query_id in shown], inducer)
    tables.write_table(drivers, project.DRIVERS, DRIVERS)

    impressions = IMPRESSIONS.to_frame()
    if project.IMPRESSIONS.exists():  # The first release wrote none.
        impressions = tables.read_table(project.IMPRESSIONS, IMPRESSIONS).filter(split=settings.evaluate_on)
    tables.write_table(score_impressions(impressions, histories, inducer), project.APPEAL, APPEAL)


if __name__ == "__main__":
    project.run(main)
