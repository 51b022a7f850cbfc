"""GTP, "General then Personal" (Song et al., 2023): a general headline, then rewritten for its reader."""

from collections.abc import Iterator
from dataclasses import replace

from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.gtp import data
from perducer_core.baselines.gtp.data import Lesson, Written
from perducer_core.baselines.gtp.settings import Options, options_of
from perducer_core.baselines.gtp.train import Gtp
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Entry
from perducer_core.summarizers.base import Reply
from perducer_core.text.embedder import SentenceEmbedder


def run(fold_data: FoldData, entry: Entry) -> Predictions:
    options, queries = options_of(entry, fold_data.settings), fold_data.queries
    written = _written(fold_data, options, entry)
    gtp = Gtp(fold_data, options)
    pretrained_on = 0 if options.pretrain_on == "none" else gtp.pretrain()

    lessons = _lessons(gtp, written)
    taught = [lesson for lesson in lessons if lesson.training]
    untaught = [query for lesson in lessons if not lesson.training for query in lesson.queries]
    replies = gtp.write(untaught) | (gtp.teach_and_write(taught) if taught else {})

    general = gtp.drafts([query.doc_id for query in queries])
    drafts = {query.query_id: draft for query, draft in zip(queries, general, strict=True)}
    if options.fusion == "late":
        replies = {query_id: _with_cost_of(draft, replies[query_id]) for query_id, draft in drafts.items()}
    figures, notes = gtp.recommender.evaluate() if gtp.recommender else ({}, [])
    notes += [*_on_targets(gtp, pretrained_on), *_on_cuts(gtp), *_on_lessons(gtp, taught, len(untaught))]
    return Predictions(replies, variants={"generator": drafts}, figures=figures, notes=notes)


def _written(fold_data: FoldData, options: Options, entry: Entry) -> Written:
    """The summaries to fine-tune on. They are sought before anything is trained, as there may be none."""
    if options.protocol == "zero_shot":
        return {}
    intra = options.protocol == "intra_user"
    written = data.own_summaries(fold_data) if intra else data.pooled_summaries(fold_data)
    if len(written) < (1 if intra else 2):
        lack = "no query's history holds one" if intra else "fewer than two readers have one"
        raise PerDucerError(
            f"{entry.key}.protocol: {options.protocol} learns from readers' own summaries of articles that "
            f"are not held out, and {lack}. Use zero_shot, which needs none."
        )
    return written


def _lessons(gtp: Gtp, written: Written) -> list[Lesson]:
    fold_data, options = gtp.fold_data, gtp.options
    if options.protocol == "zero_shot":
        return [Lesson([], [], fold_data.queries)]
    embed = SentenceEmbedder(fold_data.sentence_model).embed
    sampler = data.Sampler(
        options.sampling, embed, lambda doc_ids: [each.text for each in gtp.drafts(doc_ids)]
    )
    if options.protocol == "intra_user":
        return data.intra_user(fold_data, written, sampler, shots=options.shots)
    return data.inter_user(fold_data, written, sampler, shots=options.shots, groups=options.groups)


def _with_cost_of(draft: Reply, reply: Reply) -> Reply:
    return replace(
        reply,
        prompt_tokens=(draft.prompt_tokens or 0) + (reply.prompt_tokens or 0),
        seconds=(draft.seconds or 0.0) + (reply.seconds or 0.0),
    )


def _on_targets(gtp: Gtp, pretrained_on: int) -> Iterator[str]:
    targets = gtp.fold_data.general_targets()
    if any(target != gtp.fold_data.documents[doc_id].title for doc_id, target in targets):
        yield "GTP's general targets are readers' summaries, in place of editors' headlines."
    if (most := gtp.options.generator.max_examples) and most < len(targets):
        yield f"GTP's generator is trained on {most:,} of {len(targets):,} examples."
    if pretrained_on == gtp.options.pretraining.max_examples:
        yield f"GTP's customizer is pre-trained on a sample of {pretrained_on:,} examples."


def _on_cuts(gtp: Gtp) -> Iterator[str]:
    doc_ids = list(dict.fromkeys(query.doc_id for query in gtp.fold_data.queries))
    for name, tokens, cut in (
        (
            "generator",
            gtp.generator.source_tokens,
            gtp.generator.count_cut(map(gtp.fold_data.source, doc_ids)),
        ),
        ("customizer", gtp.customizer.source_tokens, gtp.customizer.count_cut(gtp.texts(doc_ids))),
    ):
        if cut:
            yield (
                f"GTP's {name} reads {tokens} tokens, which cuts its input for {cut:,} of "
                f"{len(doc_ids):,} articles."
            )


def _on_lessons(gtp: Gtp, taught: list[Lesson], untaught: int) -> Iterator[str]:
    fold_data, options = gtp.fold_data, gtp.options
    if options.protocol == "zero_shot":
        return
    summaries = sum(len(lesson.training[: options.finetuning.max_examples]) for lesson in taught)
    yield f"Under {options.protocol}, GTP is fine-tuned on {summaries:,} summaries in all."
    if untaught:
        yield (
            f"{untaught:,} of {len(fold_data.queries):,} queries get GTP without fine-tuning, since their "
            "readers had written no summary before them."
        )
    if options.sampling != "random":
        yield (
            f"For {options.sampling} sampling, {fold_data.sentence_model} stands in for SimCSE. Sampling "
            "matters only for readers who have more summaries than are trained on."
        )
