"""One system's summaries: python -m stages.generate SYSTEM."""

from collections.abc import Mapping
from functools import partial

from perducer_core.core import paths, tables
from perducer_core.core.settings import Settings
from perducer_core.core.stage import argument, run_stage
from perducer_core.core.task import Task
from perducer_core.graph.documents import Document, read_documents
from perducer_core.graph.queries import read_queries, references, with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.nodes import make_node_embedder, text_vectors
from perducer_core.summarizers.base import Summarizer
from perducer_core.summarizers.load import decoding_of, open_summarizer
from perducer_core.summarizers.rollout import rolled_out_rankings
from perducer_core.summarizers.systems import System, fixed_rankings
from perducer_core.summarizers.variants.choose import Chooser, from_table, uses_variants
from perducer_core.text.embedder import make_embedder


def main(settings: Settings) -> None:
    name = argument()
    task, asked = Task.read(paths.TASK), read_queries(settings.evaluate_on)
    queries = with_histories(asked, read_trajectories(paths.HISTORIES))
    documents = read_documents()
    generic = fixed_rankings("generic", asked, task) if name in ("perducer", "generic", "swapped") else {}
    k = 0 if name == "plain" else settings.k
    system = System(documents, summarizer(documents, settings, task), k=k, generic=generic)
    if name == "perducer" and settings.rollout != "fixed":
        from perducer_core.inducer.queries import read_inducer  # The other systems start without torch.

        gold = references(asked) if settings.rollout == "gold" else None
        embed = partial(
            text_vectors,
            node_embedder=make_node_embedder(settings, language=task.language),
            embedder=make_embedder(settings, language=task.language),
        )
        rankings = rolled_out_rankings(queries, system, read_inducer(settings), embed, gold=gold)
    else:
        rankings = fixed_rankings(name, asked, task)
    queries = [query for query in queries if query.query_id in rankings]  # `swapped` has only some.
    tables.write_table(system.table(queries, rankings), paths.SUMMARIES / f"{name}.parquet", tables.REPLIES)


def summarizer(documents: Mapping[str, Document], settings: Settings, task: Task) -> Summarizer:
    entry = settings.summarizers[settings.summarizer]
    if not uses_variants(settings.writing, entry.backend, task):
        embedder = make_embedder(settings, language=task.language)
        return open_summarizer(entry, decoding_of(settings, task), prompts=paths.PROMPTS, embedder=embedder)
    variants = from_table(tables.read_table(paths.VARIANTS, tables.VARIANTS))
    written = {documents[doc_id][:2]: own for doc_id, own in variants.items()}
    return Chooser(written, task, limit=task.character_limit(settings.max_characters))


if __name__ == "__main__":
    run_stage(main, distributable=True)
