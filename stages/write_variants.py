"""The checked headline variants of every article that is asked about, whoever reads it."""

from perducer_core import tables
from perducer_core.settings import Settings
from perducer_core.summarizers.load import decoding_of
from perducer_core.task import Task
from perducer_core.variants.choose import Variant, to_table, uses_variants
from perducer_core.variants.write import VariantWriter
from stages import project


def main(settings: Settings) -> None:
    task, entry = Task.read(project.TASK), settings.summarizers[settings.summarizer]
    variants: dict[str, list[Variant]] = {}
    if uses_variants(settings.writing, entry, task):
        documents = project.read_documents()
        asked = sorted(project.read_queries(settings.evaluate_on)["doc_id"].unique())
        writer = VariantWriter(entry, decoding_of(settings, task), settings.variants, prompts=project.PROMPTS)
        bodies, limit = (
            [documents[doc_id].body for doc_id in asked],
            task.character_limit(settings.max_characters),
        )
        variants = dict(zip(asked, writer.write(bodies, max_characters=limit), strict=True))
    tables.write_table(to_table(variants), project.VARIANTS, tables.VARIANTS)


if __name__ == "__main__":
    project.run(main)
