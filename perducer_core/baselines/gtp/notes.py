"""What a reader of GTP's results must know: stand-ins, and what was left out or cut."""

from collections.abc import Iterable

from perducer_core.baselines.bart import Writer
from perducer_core.baselines.gtp.customizer import Customizer
from perducer_core.baselines.gtp.protocols import Lesson
from perducer_core.baselines.gtp.settings import Options
from perducer_core.baselines.gtp.sources import Sources
from perducer_core.baselines.study import Study


def on_targets(study: Study, options: Options, *, pretrained_on: int) -> list[str]:
    targets, notes = study.general_targets(), []
    if any(target != study.documents[doc_id].title for doc_id, target in targets):
        notes.append("GTP's general targets are readers' summaries, in place of editors' headlines.")
    if (most := options.generator.max_examples) and most < len(targets):
        notes.append(f"GTP's generator is trained on {most:,} of {len(targets):,} examples.")
    if pretrained_on == options.pretraining.max_examples:
        notes.append(f"GTP's customizer is pre-trained on a sample of {pretrained_on:,} examples.")
    return notes


def on_cuts(sources: Sources, customizer: Customizer) -> list[str]:
    study, generator, notes = sources.study, sources.generator, []
    doc_ids = list(dict.fromkeys(query.doc_id for query in study.queries))
    read: dict[str, tuple[Writer, Iterable[str]]] = {
        "generator": (generator.bart, map(study.source, doc_ids)),
        "customizer": (customizer, sources.texts(doc_ids).values()),
    }
    for name, (writer, texts) in read.items():
        if cut := writer.count_cut(texts):
            notes.append(
                f"GTP's {name} reads {writer.source_tokens} tokens, which cuts its input for {cut:,} of "
                f"{len(doc_ids):,} articles."
            )
    return notes


def on_lessons(study: Study, options: Options, taught: list[Lesson], *, untaught: int) -> list[str]:
    if options.protocol == "zero_shot":
        return []
    most = options.finetuning.max_examples
    summaries = sum(len(lesson.training[:most]) for lesson in taught)
    notes = [f"Under {options.protocol}, GTP is fine-tuned on {summaries:,} summaries in all."]
    if untaught:
        notes.append(
            f"{untaught:,} of {len(study.queries):,} queries get GTP without fine-tuning, since their "
            "readers had written no summary before them."
        )
    if options.sampling != "random":
        embedder = study.settings.embedders.for_language(study.task.language)
        notes.append(
            f"For {options.sampling} sampling, {embedder} stands in for SimCSE. Sampling matters only for "
            "readers who have more summaries than are trained on."
        )
    return notes
