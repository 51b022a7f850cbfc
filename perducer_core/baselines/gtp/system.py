"""GTP, "General then Personal" (Song et al., 2023): a general headline, then rewritten for its reader."""

from collections.abc import Iterable
from dataclasses import replace

from perducer_core.baselines.bart import BartWriter
from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.gtp.data import (
    Lesson,
    Sampler,
    Written,
    inter_user,
    intra_user,
    own_summaries,
    pooled_summaries,
)
from perducer_core.baselines.gtp.inputs import Sources
from perducer_core.baselines.gtp.model import Customizer, Generator
from perducer_core.baselines.gtp.settings import Options, options_of
from perducer_core.baselines.gtp.train import as_examples, new_customizer, pretrain, teach_and_write
from perducer_core.baselines.recommenders.trrmio import train_trrmio
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Entry
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.load import decoding_of
from perducer_core.text.embedder import SentenceEmbedder


def run(fold_data: FoldData, entry: Entry) -> Predictions:
    options = options_of(entry, fold_data.settings)
    written = _written(fold_data, options, entry)
    recommender = train_trrmio(fold_data, options.recommender) if options.control_code else None
    generator = Generator(fold_data, options)
    sources = Sources(fold_data, options, generator, recommender)
    customizer = new_customizer(sources)
    pretrained_on = 0 if options.pretrain_on == "none" else pretrain(customizer, sources)

    lessons = _lessons(sources, written)
    taught = [lesson for lesson in lessons if lesson.training]
    untaught = [query for lesson in lessons if not lesson.training for query in lesson.queries]
    decoding = decoding_of(fold_data.settings, fold_data.task)
    as_it_is = customizer.write(sources.of(as_examples(untaught)), decoding, beams=options.beams)
    replies = {query.query_id: reply for query, reply in zip(untaught, as_it_is, strict=True)}
    if taught:
        replies |= teach_and_write(customizer, sources, taught)

    general = generator.drafts([query.doc_id for query in fold_data.queries])
    drafts = {query.query_id: draft for query, draft in zip(fold_data.queries, general, strict=True)}
    if options.fusion == "late":
        replies = {query_id: _with_cost_of(draft, replies[query_id]) for query_id, draft in drafts.items()}
    return Predictions(
        replies,
        variants={"generator": drafts},
        figures=recommender.figures if recommender else {},
        notes=[
            *(recommender.notes if recommender else ()),
            *on_targets(fold_data, options, pretrained_on=pretrained_on),
            *on_cuts(sources, customizer),
            *on_lessons(fold_data, options, taught, untaught=len(untaught)),
        ],
    )


def _written(fold_data: FoldData, options: Options, entry: Entry) -> Written:
    """The summaries to fine-tune on. They are sought before anything is trained, as there may be none."""
    if options.protocol == "zero_shot":
        return {}
    intra = options.protocol == "intra_user"
    written = own_summaries(fold_data) if intra else pooled_summaries(fold_data)
    if len(written) < (1 if intra else 2):
        lack = "no query's history holds one" if intra else "fewer than two readers have one"
        raise PerDucerError(
            f"{entry.key}.protocol: {options.protocol} learns from readers' own summaries of articles that "
            f"are not held out, and {lack}. Use zero_shot, which needs none."
        )
    return written


def _lessons(sources: Sources, written: Written) -> list[Lesson]:
    fold_data, options = sources.fold_data, sources.options
    if options.protocol == "zero_shot":
        return [Lesson([], [], fold_data.queries)]
    sampler = Sampler(
        options.sampling,
        SentenceEmbedder(fold_data.settings.embedders.for_language(fold_data.task.language)).embed,
        lambda doc_ids: [draft.text for draft in sources.generator.drafts(doc_ids)],
    )
    if options.protocol == "intra_user":
        return intra_user(fold_data, written, sampler, shots=options.shots)
    return inter_user(fold_data, written, sampler, shots=options.shots, groups=options.groups)


def _with_cost_of(draft: Reply, reply: Reply) -> Reply:
    return replace(
        reply,
        prompt_tokens=(draft.prompt_tokens or 0) + (reply.prompt_tokens or 0),
        seconds=(draft.seconds or 0.0) + (reply.seconds or 0.0),
    )


def on_targets(fold_data: FoldData, options: Options, *, pretrained_on: int) -> list[str]:
    targets, notes = fold_data.general_targets(), []
    if any(target != fold_data.documents[doc_id].title for doc_id, target in targets):
        notes.append("GTP's general targets are readers' summaries, in place of editors' headlines.")
    if (most := options.generator.max_examples) and most < len(targets):
        notes.append(f"GTP's generator is trained on {most:,} of {len(targets):,} examples.")
    if pretrained_on == options.pretraining.max_examples:
        notes.append(f"GTP's customizer is pre-trained on a sample of {pretrained_on:,} examples.")
    return notes


def on_cuts(sources: Sources, customizer: Customizer) -> list[str]:
    fold_data, generator, notes = sources.fold_data, sources.generator, []
    doc_ids = list(dict.fromkeys(query.doc_id for query in fold_data.queries))
    read: dict[str, tuple[BartWriter, Iterable[str]]] = {
        "generator": (generator.bart, map(fold_data.source, doc_ids)),
        "customizer": (customizer, sources.texts(doc_ids).values()),
    }
    for name, (writer, texts) in read.items():
        if cut := writer.count_cut(texts):
            notes.append(
                f"GTP's {name} reads {writer.source_tokens} tokens, which cuts its input for {cut:,} of "
                f"{len(doc_ids):,} articles."
            )
    return notes


def on_lessons(fold_data: FoldData, options: Options, taught: list[Lesson], *, untaught: int) -> list[str]:
    if options.protocol == "zero_shot":
        return []
    most = options.finetuning.max_examples
    summaries = sum(len(lesson.training[:most]) for lesson in taught)
    notes = [f"Under {options.protocol}, GTP is fine-tuned on {summaries:,} summaries in all."]
    if untaught:
        notes.append(
            f"{untaught:,} of {len(fold_data.queries):,} queries get GTP without fine-tuning, since their "
            "readers had written no summary before them."
        )
    if options.sampling != "random":
        embedder = fold_data.settings.embedders.for_language(fold_data.task.language)
        notes.append(
            f"For {options.sampling} sampling, {embedder} stands in for SimCSE. Sampling matters only for "
            "readers who have more summaries than are trained on."
        )
    return notes
