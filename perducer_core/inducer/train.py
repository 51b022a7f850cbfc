"""Training one fold's network from its trajectories."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from perducer_core.core.code import code_digest, is_import_path
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.settings import Settings
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Trajectory
from perducer_core.inducer.examples import (
    MANY_EXAMPLES,
    Examples,
    training_excerpts,
    typical_article,
    validation_excerpts,
)
from perducer_core.inducer.texts import FoldTexts
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.phrases.vocabulary import gold_phrases, summaries_by_document
from perducer_core.runtime.parallel import usable_cores
from perducer_core.training.network import Epoch, Schedule, train


def training_identity(settings: Settings) -> str:
    """The parameters and code that training depends on. `k`, for one, is not among them."""
    own = [settings.encoder.partition(":")[0]] if is_import_path(settings.encoder) else []
    parameters = settings.encoder, settings.decoder, settings.seed, settings.active.training.model_dump()
    return digest(parameters, code_digest(__name__, *own))


def fit(
    fold_texts: FoldTexts,
    pool: Sequence[Trajectory],
    gold: Mapping[str, list[str]],
    validation: Sequence[Query],
    references: Mapping[int, str],
    settings: Settings,
    *,
    timed: bool = True,
    checkpoint: Path | None = None,
) -> tuple[Network, list[Epoch]]:
    """`gold` holds the training summaries' phrases, and `references` the validation queries' summaries."""
    chosen = settings.active.training
    labels = None
    if settings.decoder == "vocabulary":
        labels = {**gold, **gold_phrases(references.values(), language=fold_texts.language)}
    typical = typical_article(pool, fold_texts) if settings.decoder == "document" else ()
    examples = Examples(
        training_excerpts(pool, max_steps=chosen.max_steps, timed=timed), fold_texts, labels, typical=typical
    )
    if not examples:
        raise PerDucerError(
            "no summary is left to train on. Add data, or lower test_share and validation_share."
        )
    config = NetworkConfig(
        encoder=settings.encoder,
        decoder=settings.decoder,
        node_dim=fold_texts.nodes.embeddings.shape[1],
        width=chosen.width,
        max_steps=chosen.max_steps,
        dropout=chosen.dropout,
    )
    if (candidates := examples[0].targets[0].candidates) is None:
        config = replace(config, vocabulary_size=len(fold_texts.vocabulary))
    else:
        features = tuple(
            each.shape[1] for each in (candidates.general, candidates.clicks, candidates.summaries)
        )
        summaries = sum(map(len, summaries_by_document(pool).values()))
        config = replace(
            config,
            features=features,
            sentence_dim=candidates.contexts.shape[1],
            flexibility=summaries / (summaries + chosen.encoder_caution),
            typical_article=typical,
        )
    batches = math.ceil(len(examples) / chosen.batch_size)
    schedule = Schedule(
        epochs=max(chosen.epochs, math.ceil(chosen.min_updates / batches)),
        seed=settings.seed,
        **chosen.model_dump(
            include={"batch_size", "learning_rate", "weight_decay", "position_weight", "averaging"}
        ),
    )
    held_out = Examples(validation_excerpts(validation, references), fold_texts, labels, typical=typical)
    embeddings, cores = fold_texts.nodes.embeddings, usable_cores()
    return train(
        config,
        embeddings,
        examples,
        held_out,
        schedule,
        checkpoint=checkpoint,
        workers=cores if cores > 1 and len(examples) > MANY_EXAMPLES and sys.platform == "linux" else 0,
        progress=_progress,
    )


def _progress(updates: range) -> Iterable[int]:
    if updates.start:
        print(f"Continuing from a checkpoint: {updates.start} of {updates.stop} updates are done.")
    return tqdm(
        updates, desc="train", total=updates.stop, initial=updates.start, unit="batch", delay=2, mininterval=2
    )
