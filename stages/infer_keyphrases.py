"""Each query's keyphrases, from its own history, none and another's; attributions; held-out clicks."""

from functools import partial
from uuid import uuid4

from tqdm import tqdm

from perducer_core.core import paths, tables
from perducer_core.core.parallel import parallel_map
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.tables import ATTRIBUTIONS, CLICK_SCORES, SLATES
from perducer_core.graph.queries import read_queries, with_histories, with_swapped_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.attributions import shown_queries
from perducer_core.inducer.click_scores import score_clicks
from perducer_core.inducer.explanation import explain
from perducer_core.inducer.queries import batches, rank_all, read_inducer

_PARALLEL_BATCHES = 20  # With fewer, workers would spend most of their time loading.


def main(settings: Settings) -> None:
    asked, shared = read_queries(settings.evaluate_on), partial(read_inducer, settings, run=uuid4().hex)
    histories = read_trajectories(paths.HISTORIES)
    inducer, queries = shared(), with_histories(asked, histories)
    swapped = with_swapped_histories(asked, histories)
    for path, own in ((paths.KEYPHRASES, queries), (paths.SWAPPED_KEYPHRASES, swapped)):
        rankings = parallel_map(
            lambda batch: rank_all(batch, shared()), batches(own), minimum=_PARALLEL_BATCHES, heavy=True
        )
        with (
            tables.table_writer(path, tables.KEYPHRASES) as append,
            tqdm(total=len(own), desc=path.stem, unit="query", delay=2, mininterval=2) as progress,
        ):
            for part in rankings:
                append(part)
                progress.update(part.height)

    shown = shown_queries(asked)
    attributions = explain([query for query in queries if query.query_id in shown], inducer)
    tables.write_table(attributions, paths.ATTRIBUTIONS, ATTRIBUTIONS)

    impressions = tables.read_table(paths.CLICK_TEST, SLATES).filter(split=settings.evaluate_on)
    tables.write_table(score_clicks(impressions, histories, inducer), paths.CLICK_SCORES, CLICK_SCORES)


if __name__ == "__main__":
    run_stage(main)
