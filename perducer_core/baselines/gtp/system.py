"""GTP, "General then Personal" (Song et al., 2023): a general headline, then rewritten for its reader."""

from dataclasses import replace

from perducer_core.baselines.gtp.generator import Generator
from perducer_core.baselines.gtp.notes import on_cuts, on_lessons, on_targets
from perducer_core.baselines.gtp.protocols import (
    Lesson,
    Written,
    inter_user,
    intra_user,
    own_summaries,
    pooled_summaries,
)
from perducer_core.baselines.gtp.sampling import Sampler
from perducer_core.baselines.gtp.settings import Options, options_of
from perducer_core.baselines.gtp.sources import Sources
from perducer_core.baselines.gtp.training import as_examples, new_customizer, pretrain, teach_and_write
from perducer_core.baselines.recommenders.trrmio import train_trrmio
from perducer_core.baselines.study import Outcome, Study
from perducer_core.errors import PerDucerError
from perducer_core.settings import Entry
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.load import decoding_of
from perducer_core.text.embedder import SentenceEmbedder


def run(study: Study, entry: Entry) -> Outcome:
    options = options_of(entry, study.settings)
    written = _written(study, options, entry)
    recommender = train_trrmio(study, options.recommender) if options.control_code else None
    generator = Generator(study, options)
    sources = Sources(study, options, generator, recommender)
    customizer = new_customizer(sources)
    pretrained_on = 0 if options.pretrain_on == "none" else pretrain(customizer, sources)

    lessons = _lessons(sources, written)
    taught = [lesson for lesson in lessons if lesson.training]
    untaught = [query for lesson in lessons if not lesson.training for query in lesson.queries]
    decoding = decoding_of(study.settings, study.task)
    as_it_is = customizer.write(sources.of(as_examples(untaught)), decoding, beams=options.beams)
    replies = {query.query_id: reply for query, reply in zip(untaught, as_it_is, strict=True)}
    if taught:
        replies |= teach_and_write(customizer, sources, taught)

    general = generator.drafts([query.doc_id for query in study.queries])
    drafts = {query.query_id: draft for query, draft in zip(study.queries, general, strict=True)}
    if options.fusion == "late":
        replies = {query_id: _with_cost_of(draft, replies[query_id]) for query_id, draft in drafts.items()}
    return Outcome(
        replies,
        variants={"generator": drafts},
        figures=recommender.figures if recommender else {},
        notes=[
            *(recommender.notes if recommender else ()),
            *on_targets(study, options, pretrained_on=pretrained_on),
            *on_cuts(sources, customizer),
            *on_lessons(study, options, taught, untaught=len(untaught)),
        ],
    )


def _written(study: Study, options: Options, entry: Entry) -> Written:
    """The summaries to fine-tune on. They are sought before anything is trained, as there may be none."""
    if options.protocol == "zero_shot":
        return {}
    intra = options.protocol == "intra_user"
    written = own_summaries(study) if intra else pooled_summaries(study)
    if len(written) < (1 if intra else 2):
        lack = "no query's history holds one" if intra else "fewer than two readers have one"
        raise PerDucerError(
            f"{entry.key}.protocol: {options.protocol} learns from readers' own summaries of articles that "
            f"are not held out, and {lack}. Use zero_shot, which needs none."
        )
    return written


def _lessons(sources: Sources, written: Written) -> list[Lesson]:
    study, options = sources.study, sources.options
    if options.protocol == "zero_shot":
        return [Lesson([], [], study.queries)]
    sampler = Sampler(
        options.sampling,
        SentenceEmbedder(study.settings.embedders.for_language(study.task.language)).embed,
        lambda doc_ids: [draft.text for draft in sources.generator.drafts(doc_ids)],
    )
    if options.protocol == "intra_user":
        return intra_user(study, written, sampler, shots=options.shots)
    return inter_user(study, written, sampler, shots=options.shots, groups=options.groups)


def _with_cost_of(draft: Reply, reply: Reply) -> Reply:
    return replace(
        reply,
        prompt_tokens=(draft.prompt_tokens or 0) + (reply.prompt_tokens or 0),
        seconds=(draft.seconds or 0.0) + (reply.seconds or 0.0),
    )
