"""Pre-training the customizer, and fine-tuning it for each lesson (section 4.3)."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from typing import NamedTuple

import torch

from perducer_core.baselines.fitting import fit, folder_digest, weights_digest
from perducer_core.baselines.gtp.data import Example, Lesson, general_examples, some
from perducer_core.baselines.gtp.inputs import Sources
from perducer_core.baselines.gtp.model import Customizer, Source
from perducer_core.baselines.recommenders.clicks import opened
from perducer_core.core.cache import Cache
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.graph.queries import Query
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.load import decoding_of

_Pair = tuple[Source, str]


class _Prepared(NamedTuple):
    """A lesson as the customizer reads it."""

    training: list[_Pair]
    validation: list[_Pair]
    queries: list[_Pair]  # whose targets are empty


def new_customizer(sources: Sources) -> Customizer:
    """Early fusion is the generator with a control code, so it starts from the generator's weights."""
    options, generator, early = sources.options, sources.generator.bart, sources.options.fusion == "early"
    torch.manual_seed(derive_seed(sources.fold_data.settings.seed, "gtp/customizer"))
    customizer = Customizer(
        options.model,
        code_width=sources.recommender.width if sources.recommender else None,
        source_tokens=options.article_tokens if early else options.draft_tokens,
        target_tokens=generator.target_tokens,
        frozen_layers=options.frozen_layers,
    )
    if early:
        customizer.network.load_state_dict(generator.network.state_dict())
    return customizer


def pretrain(customizer: Customizer, sources: Sources) -> int:
    """Returns the number of examples. The epoch is chosen by the text's loss alone."""
    fold_data, options, train_config = sources.fold_data, sources.options, sources.options.pretraining
    shared, masked = options.pretrain_on == "pens_sh", options.masked_user_modelling and customizer.reads_code
    examples = (
        general_examples(fold_data, shared=shared, most=train_config.max_examples),
        general_examples(fold_data, shared=shared, most=train_config.max_validation, validation=True),
    )
    training, validation = parts = _pairs(sources, examples, pretraining=True)
    fit(
        fold_data,
        "gtp/pretraining",
        customizer,
        customizer.pretraining_loss if masked else customizer.loss,
        training,
        validation,
        train_config,
        depends_on=[customizer.identity, masked, _digest(customizer, parts)],
        validation_loss=customizer.loss,
    )
    return len(training)


def teach_and_write(customizer: Customizer, sources: Sources, lessons: Sequence[Lesson]) -> dict[int, Reply]:
    """Each lesson starts from the customizer as it is now. Its replies are stored, so a run resumes."""
    fold_data, options, train_config = sources.fold_data, sources.options, sources.options.finetuning
    decoding = decoding_of(fold_data.settings, fold_data.task)
    start = {
        name: each.detach().clone() for name, each in customizer.named_parameters() if each.requires_grad
    }

    def learn(key: str) -> bytes:
        training, validation, queries = by_key[key]
        fit(
            fold_data,
            "gtp/finetuning",
            customizer,
            customizer.loss,
            training,
            validation,
            train_config,
            depends_on=[customizer.identity, _digest(customizer, (training, validation))],
            keep=options.protocol == "inter_user",  # A model for each reader would fill the disk.
        )
        replies = customizer.write([source for source, _ in queries], decoding, beams=options.beams)
        customizer.load_state_dict(start, strict=False)
        return json.dumps(list(map(asdict, replies))).encode()

    prepared = _prepare(sources, lessons)
    keys = [_digest(customizer, each) for each in prepared]
    by_key = dict(zip(keys, prepared, strict=True))
    cache = Cache(
        "gtp",
        folder_digest("gtp"),
        [customizer.identity, weights_digest(customizer), list(start)],
        [train_config.model_dump(), fold_data.settings.seed, fold_data.task.model_dump(), options.beams],
    )
    stored = cache.map(keys, lambda missing: list(map(learn, missing)), chunk=1)
    return {
        query.query_id: Reply(**reply)
        for lesson, replies in zip(lessons, stored, strict=True)
        for query, reply in zip(lesson.queries, json.loads(replies), strict=True)
    }


def as_examples(queries: Sequence[Query]) -> list[Example]:
    return [Example(query.doc_id, opened(query.history)) for query in queries]


def _prepare(sources: Sources, lessons: Sequence[Lesson]) -> list[_Prepared]:
    train_config, seed = sources.options.finetuning, sources.fold_data.settings.seed
    parts = [
        part
        for training, validation, queries in lessons
        for part in (
            some(training, train_config.max_examples, seed=seed),
            some(validation, train_config.max_validation, seed=seed),
            as_examples(queries),
        )
    ]
    pairs = iter(_pairs(sources, parts))
    return [_Prepared(*islice(pairs, 3)) for _ in lessons]


def _pairs(
    sources: Sources, parts: Sequence[Sequence[Example]], *, pretraining: bool = False
) -> list[list[_Pair]]:
    """All parts are drafted at once, in full batches."""
    shown = iter(sources.of([each for part in parts for each in part], pretraining=pretraining))
    return [[(next(shown), each.target) for each in part] for part in parts]


def _digest(customizer: Customizer, parts: Sequence[Sequence[_Pair]]) -> str:
    return digest([[(customizer.key(source), target) for source, target in part] for part in parts])
