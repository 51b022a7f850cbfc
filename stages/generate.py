"""One system's summaries: python -m stages.generate SYSTEM."""

import sys
from collections.abc import Mapping

from perducer_core import tables
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query, references, with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.settings import Settings
from perducer_core.summarizers.base import Summarizer
from perducer_core.summarizers.load import decoding_of, open_summarizer
from perducer_core.summarizers.systems import Rankings, Writer
from perducer_core.task import Task
from perducer_core.variants.choose import Chooser, from_table, uses_variants
from stages import project
from stages.cues import fixed_rankings


def main(settings: Settings) -> None:
    system = " ".join(sys.argv[1:])
    task, asked = Task.read(project.TASK), project.read_queries(settings.evaluate_on)
    queries = with_histories(asked, read_trajectories(project.HISTORIES))
    documents = project.read_documents()
    generic = fixed_rankings("generic", asked, task) if system in ("perducer", "generic") else {}
    writer = Writer(documents, summarizer(documents, settings, task), k=settings.k, generic=generic)
    if system == "perducer" and settings.rollout != "fixed":
        gold = references(asked) if settings.rollout == "gold" else None
        rankings = rolled_out_rankings(queries, writer, gold, settings, task)
    else:
        rankings = fixed_rankings(system, asked, task)
    tables.write_table(
        writer.table(queries, rankings), project.SUMMARIES / f"{system}.parquet", tables.REPLIES
    )


def summarizer(documents: Mapping[str, Document], settings: Settings, task: Task) -> Summarizer:
    entry = settings.summarizers[settings.summarizer]
    if not uses_variants(settings.writing, entry, task):
        return open_summarizer(entry, decoding_of(settings, task), prompts=project.PROMPTS)
    variants = from_table(tables.read_table(project.VARIANTS, tables.VARIANTS))
    written = {documents[doc_id].body: own for doc_id, own in variants.items()}
    return Chooser(written, task, limit=task.character_limit(settings.max_characters))


def rolled_out_rankings(
    queries: list[Query], writer: Writer, gold: dict[int, str] | None, settings: Settings, task: Task
) -> Rankings:
    # Imported here so that the other systems start without torch.
    from perducer_core.phrases.nodes import make_seeder
    from perducer_core.summarizers.rollout import roll_out
    from stages import folds

    write = writer.write if gold is None else lambda turn, _: [gold[query.query_id] for query in turn]
    return roll_out(
        queries, folds.read_inducer(settings), make_seeder(settings, language=task.language), write
    )


if __name__ == "__main__":
    project.run(main)
