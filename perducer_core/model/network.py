"""The whole network, and its stored form."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from perducer_core.core.code import imported_class, is_import_path
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, write_json
from perducer_core.model.batches import Candidates
from perducer_core.model.decoders import DocumentDecoder, VocabularyDecoder
from perducer_core.model.dropout import Dropout, Site
from perducer_core.model.encoder import Encoder
from perducer_core.model.interest import PARTS, Interest, Memory, Steps

MEANING_DROPOUT, NODE_DROPOUT = 3, 5  # times `dropout`, by judgement. Whole vectors would be memorized.
# What the files call these. A saved reader is tied to the bytes of its network's weights, so they stay.
_STORED_NAMES = {"cue_weights": "cue_say", "interest.scalars": "interest.say", "state_weight": "flexibility"}


@dataclass(frozen=True)
class NetworkConfig:
    encoder: str
    decoder: str
    node_dim: int
    width: int
    max_steps: int  # the positions that the alignment head tells apart
    dropout: float
    vocabulary_size: int = 0  # for the vocabulary decoder
    sentence_dim: int = 0
    features: tuple[int, ...] = ()  # how many general, click and summary features a candidate has
    state_weight: float = 1.0  # of the encoder's states in the interest, at the start
    typical_article: tuple[float, ...] = ()  # the mean sentence embedding of what training readers opened
    topics: int = 0  # 0 for a network without `Interest`, as the paper's is
    reader_features: bool = True
    article_phrases: bool = False  # whether the vocabulary decoder offers only phrases in the article's words


class Inputs(NamedTuple):
    """Each is [batch, steps + 1, ...]. The last two are empty without `Interest`."""

    nodes: Tensor  # what the encoder reads
    centred: Tensor
    topics: Tensor


class Network(nn.Module):
    """A text comes as its node embedding followed by its meaning: [node_dim + sentence_dim]."""

    format_version = 3
    node_mean: Tensor
    node_scale: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.encodes_queries = config.decoder != "document"  # Ours reads only the states before one.
        width = config.width
        self.register_buffer("node_mean", torch.zeros(config.node_dim))
        self.register_buffer("node_scale", torch.ones(config.node_dim))
        own = imported_class(config.encoder, nn.Module) if is_import_path(config.encoder) else None
        encoder = own or partial(Encoder, config.encoder)
        self.encoder = encoder(node_dim=config.node_dim + config.topics, width=width)
        self.prediction = nn.Linear(width, width)  # equation 29
        nn.init.eye_(self.prediction.weight)
        self.position = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, config.max_steps))
        self.decoder: nn.Module = (
            DocumentDecoder(config.features, reader_features=config.reader_features)
            if config.decoder == "document"
            else VocabularyDecoder(width, config.vocabulary_size)
        )
        self.interest = None
        if config.topics:
            self.interest = Interest(
                config.sentence_dim,
                config.topics,
                width,
                state_weight=config.state_weight * (config.encoder not in ("none", "stateless")),
                likeness=config.reader_features,
                attention=config.encoder != "none",
            )
        if config.decoder == "document":
            self.cue_weights = nn.Parameter(torch.zeros(PARTS))  # of the interest's parts, in a word's logit
            self.salient_meaning = nn.Parameter(torch.zeros(config.sentence_dim))

    @property
    def text_dim(self) -> int:
        return self.config.node_dim + (self.config.sentence_dim if self.interest else 0)

    def inputs(self, texts: Tensor, dropout: Dropout | None = None) -> Inputs:
        """Nodes of unit length differ too little for the b-cell to notice, so they get unit variance."""
        nodes = (texts[..., : self.config.node_dim] - self.node_mean) * self.node_scale
        if self.interest is None:
            return Inputs(nodes, texts[..., :0], texts[..., :0])
        centred = thinned = self.interest.centred(texts[..., self.config.node_dim :])
        if dropout is not None:
            nodes = dropout.times(NODE_DROPOUT)(nodes, Site.NODE)
            thinned = dropout.times(MEANING_DROPOUT)(centred, Site.MEANING)
        topics = self.interest.topics(thinned)
        return Inputs(torch.cat([nodes, topics.detach() * self.config.topics**0.5], dim=-1), centred, topics)

    def steps(self, inputs: Inputs, actions: Tensor, states: Tensor) -> Steps:
        """For a network with `Interest`."""
        assert self.interest is not None
        tails = inputs.centred[:, 1:], inputs.topics[:, 1:]
        return self.interest.read(*tails, actions, states, self.prediction(states))

    def decode(
        self, states: Tensor, candidates: Candidates[Tensor] | None, memory: Memory | None, articles: Tensor
    ) -> Tensor:
        """Logits [levels, targets, phrases]. The last level uses the whole history.

        states: [targets, width], at the queries' own steps; memory: of the points before those steps, or None
        if the interest is not to count; articles: [targets, sentence_dim], the queries' centred meanings.
        """
        if candidates is None:
            return self.decoder(self.prediction(states))[None]
        from_meaning, from_interest = (self.directions(memory, articles) @ candidates.contexts.mT).unbind(1)
        return self.decoder(candidates, from_meaning, from_interest)

    def directions(self, memory: Memory | None, articles: Tensor, references: Tensor | None = None) -> Tensor:
        """[targets, 2, sentence_dim]: along which a word's context gains, for anyone and for this reader.

        For the reader, it gains as much as it adds to the log odds of its article's being opened.
        """
        assert self.interest is not None
        wanted = torch.zeros_like(articles)
        if memory is not None:
            slopes = self.interest.slopes(memory, articles, references)
            wanted = self.cue_weights @ slopes / self.interest.spread
        return torch.stack([self.salient_meaning.expand_as(wanted), wanted], dim=1)

    def save(self, folder: Path) -> None:
        weights = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
        with atomic(folder / "weights.safetensors") as temporary:
            save_file(_renamed(weights, _STORED_NAMES), temporary)
        fields = _renamed(asdict(self.config), _STORED_NAMES)
        write_json(folder / "config.json", {"format_version": self.format_version, **fields})

    @classmethod
    def load(cls, folder: Path) -> "Network":
        from perducer_core.model.legacy import LegacyNetwork  # It imports this module.

        names = {stored: own for own, stored in _STORED_NAMES.items()}
        try:
            fields = _renamed(json.loads((folder / "config.json").read_bytes()), names)
            if (version := fields.pop("format_version")) not in range(1, cls.format_version + 1):
                raise PerDucerError(
                    f"{folder}: its model format is {version}, and this release knows {cls.format_version}. "
                    "Upgrade PerDucer."
                )
            fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
            kind = cls if version > LegacyNetwork.format_version else LegacyNetwork
            network = kind(NetworkConfig(**fields))
            network.load_state_dict(_renamed(load_file(folder / "weights.safetensors"), names))
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise PerDucerError(f"{folder}: not a whole model ({error}). Train it again.") from error
        return network.eval()


def _renamed(values: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    renamed = dict(values)
    for old, new in names.items():
        renamed = {key.replace(old, new): value for key, value in renamed.items()}
    return renamed
