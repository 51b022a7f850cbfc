"""An export that has learnt nothing, for a service that starts with no logs.

Its score for an article is the likeness to what a reader opened. Its cues are the article's main phrases,
moved by that same likeness.
"""

from pathlib import Path

import torch

from perducer_core import __version__
from perducer_core.core import tables
from perducer_core.core.code import code_digest
from perducer_core.core.files import scratch
from perducer_core.core.hashing import digest
from perducer_core.core.paths import PARAMS, cache_folder
from perducer_core.core.project import TEMPLATE
from perducer_core.core.settings import DatasetSettings, load_settings
from perducer_core.core.task import Task
from perducer_core.graph.documents import Document
from perducer_core.inducer.article_features import FREQUENCY, MERIT
from perducer_core.inducer.nodes import make_node_embedder
from perducer_core.inducer.reader_features import FEATURES
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.serving.export import Trained, export_model
from perducer_core.serving.manifest import MANIFEST, UNTRAINED
from perducer_core.text.embedder import make_embedder
from perducer_core.text.tagger import check_language

EXAMPLE = Document("Mill to close", "The Harwick mill will close in May. Some 120 workers lose their jobs.")
_SPREAD = 0.5  # how far a BBC article's meaning is from the typical one, which training would measure
_SALIENCE = {FREQUENCY: 1.0, MERIT: 1.5}  # a judgement, checked by reading real articles' cues


def untrained_export(language: str) -> Path:
    """Its folder, in the cache. It is seeded as a new project's network is, so embeddings carry over."""
    dataset = DatasetSettings(language=language)
    check_language(dataset.language)
    settings = load_settings(TEMPLATE / PARAMS).model_copy(update={"summarizer": "highlights"})
    key = digest(__version__, code_digest(__name__), settings.model_dump(mode="json"))[:8]
    if ((folder := cache_folder() / f"exports/untrained-{dataset.language}-{key}") / MANIFEST).is_file():
        return folder
    (seeded,) = make_node_embedder(settings, language=dataset.language).seed([EXAMPLE.body])
    (meaning,) = make_embedder(settings, language=dataset.language).embed([EXAMPLE.body])
    config = NetworkConfig(
        encoder="none",
        decoder="document",
        node_dim=len(seeded.embedding),
        width=8,
        max_steps=2,
        dropout=0.0,
        sentence_dim=len(meaning),
        features=FEATURES,
        topics=1,
    )
    torch.manual_seed(0)
    weights = (network := Network(config)).state_dict()
    weights["cue_weights"].fill_(1.0)
    weights["interest.spread"].fill_(_SPREAD)
    weights["decoder.salience.linear.weight"][0, list(_SALIENCE)] = torch.tensor(list(_SALIENCE.values()))
    with scratch(folder) as spare:
        network.save(spare)
        empty = tables.VOCABULARY.to_frame(), tables.KEPT_WORDS.to_frame()
        export_model(Trained(settings, UNTRAINED, Task.of("mind", dataset), 0, spare, *empty), folder)
    return folder
