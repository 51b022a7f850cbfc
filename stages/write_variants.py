"""The checked headline variants of every article that is asked about, whoever reads it."""

import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.task import Task
from perducer_core.graph.documents import read_documents
from perducer_core.graph.queries import read_queries
from perducer_core.summarizers.variants.choose import Variant, to_table, uses_variants
from perducer_core.summarizers.variants.write import Source, project_writer


def main(settings: Settings) -> None:
    task, entry = Task.read(paths.TASK), settings.summarizers[settings.summarizer]
    variants: dict[str, list[Variant]] = {}
    tokens = 0
    if uses_variants(settings.writing, entry.backend, task):
        documents = read_documents()
        asked = sorted(read_queries(settings.evaluate_on)["doc_id"].unique())
        writer = project_writer(settings, task)
        sources = [Source(documents[each].title * task.sees_title, documents[each].body) for each in asked]
        written = writer.write(sources, max_characters=task.character_limit(settings.max_characters))
        variants, tokens = dict(zip(asked, written, strict=True)), writer.prompt_tokens
    tables.write_table(to_table(variants), paths.VARIANTS, tables.VARIANTS)
    tables.write_table(pl.DataFrame({"prompt_tokens": [tokens]}), paths.VARIANT_COSTS, tables.COSTS)


if __name__ == "__main__":
    run_stage(main, distributable=True)
