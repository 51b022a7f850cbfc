"""Training one fold's network from its trajectories."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from perducer_core.errors import PerDucerError
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Trajectory
from perducer_core.inducer.examples import Examples, training_excerpts, typical_article, validation_excerpts
from perducer_core.inducer.library import Library
from perducer_core.inducer.prefetch import fetch_ahead
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.trainer import Schedule
from perducer_core.model.training import Epoch, train
from perducer_core.phrases.vocabulary import gold_phrases, summaries_by_document
from perducer_core.settings import Settings


def fit(
    library: Library,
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
        labels = {**gold, **gold_phrases(references.values(), language=library.language)}
    typical = typical_article(pool, library) if settings.decoder == "document" else ()
    examples = Examples(
        training_excerpts(pool, max_steps=chosen.max_steps, timed=timed), library, labels, typical=typical
    )
    if not examples:
        raise PerDucerError(
            "no summary is left to train on. Add data, or lower test_share and validation_share."
        )
    config = NetworkConfig(
        encoder=settings.encoder,
        decoder=settings.decoder,
        node_dim=library.nodes.embeddings.shape[1],
        width=chosen.width,
        max_steps=chosen.max_steps,
        dropout=chosen.dropout,
    )
    if (candidates := examples[0].targets[0].candidates) is None:
        config = replace(config, vocabulary_size=len(library.vocabulary))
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
    held_out = Examples(validation_excerpts(validation, references), library, labels, typical=typical)
    embeddings = library.nodes.embeddings
    return train(
        config,
        embeddings,
        examples,
        held_out,
        schedule,
        checkpoint=checkpoint,
        fetch=fetch_ahead,
        progress=_progress,
    )


def _progress(updates: range) -> Iterable[int]:
    if updates.start:
        print(f"Continuing from a checkpoint: {updates.start} of {updates.stop} updates are done.")
    return tqdm(
        updates, desc="train", total=updates.stop, initial=updates.start, unit="batch", delay=2, mininterval=2
    )
