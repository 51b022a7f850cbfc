"""Training one fold's network from its trajectories."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from perducer_core.core.code import code_digest, is_import_path
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.settings import Settings, TrainingSettings
from perducer_core.graph.queries import Query
from perducer_core.graph.surrogates import MAX_TAUGHT
from perducer_core.graph.trajectory import SKIP, Trajectory
from perducer_core.inducer.reader_features import FEATURES
from perducer_core.inducer.texts import FoldTexts
from perducer_core.inducer.train_examples import (
    ExampleBuilder,
    click_excerpts,
    training_excerpts,
    typical_article,
    validation_excerpts,
)
from perducer_core.inducer.vocabulary import gold_phrases
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.training.train_network import Epoch, Schedule, train

# All are judgements.
TOPICS = 96
_PATIENCE = 3
_SMALLEST_BATCH, _BATCHES_IN_EPOCH = 8, 40


def training_identity(settings: Settings) -> str:
    """The parameters and code that training depends on. `k`, for one, is not among them."""
    own = [settings.encoder.partition(":")[0]] if is_import_path(settings.encoder) else []
    parameters = settings.encoder, settings.reader_features, settings.decoder, settings.seed
    return digest(parameters, settings.active.training.model_dump(), code_digest(__name__, *own))


def fit(
    texts: FoldTexts,
    pool: Sequence[Trajectory],
    gold: Mapping[str, list[str]],
    validation: Sequence[Query],
    references: Mapping[int, str],
    settings: Settings,
    *,
    timed: bool = True,
    held_out_clicks: Sequence[Query] = (),
    checkpoint: Path | None = None,
) -> tuple[Network, list[Epoch]]:
    """`gold` holds the training summaries' phrases, and `references` the validation queries' summaries.

    In a log of clicks those are surrogates, so `held_out_clicks` choose the epoch in their place.
    """
    chosen = settings.active.training
    by_document, clicks = settings.decoder == "document", chosen.click_weight > 0
    labels = None if by_document else {**gold, **gold_phrases(references.values(), language=texts.language)}
    typical = typical_article(pool, texts)
    excerpts = training_excerpts(
        pool,
        max_steps=chosen.max_steps,
        timed=timed,
        clicks=clicks,
        max_surrogates=MAX_TAUGHT if by_document else None,
    )
    summaries = [each.events[index] for each in excerpts for index in each.targets]
    if not summaries:
        raise PerDucerError(
            "no summary is left to train on. Add data, or lower test_share and validation_share."
        )
    if clicks and held_out_clicks:
        later = click_excerpts(held_out_clicks, max_steps=chosen.max_steps)
    else:
        of_clicks = all(each.surrogate for each in summaries)
        later = validation_excerpts(validation, references, max_steps=chosen.max_steps, surrogate=of_clicks)
    examples, held_out = map(ExampleBuilder(texts, labels, typical=typical).build, (excerpts, later))
    # A shuffled copy repeats its original's evidence.
    opened = {
        (each.user_id, e.doc_id) for each in pool for e in each.events if e.action != SKIP and not e.spliced
    }
    config = NetworkConfig(
        encoder=settings.encoder,
        decoder=settings.decoder,
        node_dim=texts.nodes.node_dim,
        width=chosen.width,
        max_steps=chosen.max_steps,
        dropout=chosen.dropout,
        vocabulary_size=0 if by_document else len(texts.vocabulary),
        sentence_dim=len(typical),
        features=FEATURES if by_document else (),
        state_weight=len(opened) / (len(opened) + chosen.encoder_caution),
        typical_article=typical,
        topics=min(TOPICS, len(typical)) if by_document or clicks else 0,
        reader_features=settings.reader_features,
        article_phrases=chosen.article_phrases,
    )
    schedule = schedule_for(len(examples), chosen, seed=settings.seed)
    embeddings = texts.nodes.embeddings
    return train(config, embeddings, examples, held_out, schedule, checkpoint=checkpoint, progress=_progress)


def schedule_for(examples: int, chosen: TrainingSettings, *, seed: int) -> Schedule:
    """Given `min_updates`, a small data set gets smaller batches, and then more epochs to reach it.

    A large one stops early, once it has gone that many updates, and three epochs, without a better epoch.
    """
    batch_size = chosen.batch_size
    if chosen.min_updates:
        batch_size = min(batch_size, max(examples // _BATCHES_IN_EPOCH, _SMALLEST_BATCH))
    least = math.ceil(chosen.min_updates / math.ceil(examples / batch_size))
    same = {"learning_rate", "decay", "weight_decay", "position_weight", "click_weight", "averaging"}
    return Schedule(
        epochs=max(chosen.epochs, least),
        patience=max(_PATIENCE, least) if least else None,
        batch_size=batch_size,
        seed=seed,
        **chosen.model_dump(include=same),
    )


def _progress(updates: range) -> Iterable[int]:
    if updates.start:
        print(f"Continuing from a checkpoint: {updates.start} of {updates.stop} updates are done.")
    return tqdm(
        updates, desc="train", total=updates.stop, initial=updates.start, unit="batch", delay=2, mininterval=2
    )
