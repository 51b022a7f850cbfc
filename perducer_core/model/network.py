"""The whole network, and its stored form."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from perducer_core.core.code import imported_class, is_import_path
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, write_json
from perducer_core.model.batches import CandidateBatch
from perducer_core.model.decoders import DocumentDecoder, VocabularyDecoder
from perducer_core.model.dropout import Dropout, Site
from perducer_core.model.encoder import Encoder
from perducer_core.model.interest import PARTS, Interest, Memory, Steps

FORMAT_VERSION = 3  # Format 1 has no `typical_article`, and format 2 no `Interest` or node scales.
MEANING_DROPOUT, NODE_DROPOUT = 3, 5  # times `dropout`. Whole vectors would let it memorize articles.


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
    flexibility: float = 1.0  # the say that the encoder's states have at the start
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

    node_mean: Tensor
    node_scale: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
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
                state_say=config.flexibility * (config.encoder not in ("none", "stateless")),
                likeness=config.reader_features,
                attention=config.encoder != "none",
            )
        if config.decoder == "document" and config.topics:
            self.cue_say = nn.Parameter(torch.zeros(PARTS))  # of each part of the interest, in a word's logit
            self.salient_meaning = nn.Parameter(torch.zeros(config.sentence_dim))
        elif (
            config.decoder == "document"
        ):  # Formats 1 and 2 score a word's sentences by the predicted b-node.
            self.decoder.interest = nn.Linear(width, config.sentence_dim, bias=False)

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
        self, states: Tensor, candidates: CandidateBatch | None, memory: Memory | None, articles: Tensor
    ) -> Tensor:
        """Logits [levels, targets, phrases]. The last level uses the whole history.

        states: [targets, width], at the queries' own steps; memory: of the points before those steps, or None
        if the interest is to have no say; articles: [targets, sentence_dim], the queries' centred meanings.
        """
        if candidates is None:
            return self.decoder(self.prediction(states))[None]
        contexts = candidates.contexts
        if self.interest is None:
            wanted = self.decoder.interest(self.prediction(states))  # type: ignore[operator]
            wanted = wanted * self.config.flexibility / self.config.width
            return self.decoder(candidates, contexts.new_zeros(()), (contexts @ wanted[..., None])[..., 0])
        return self.decoder(candidates, *(self.directions(memory, articles) @ contexts.mT).unbind(1))

    def directions(self, memory: Memory | None, articles: Tensor, references: Tensor | None = None) -> Tensor:
        """[targets, 2, sentence_dim]: along which a word's context gains, for anyone and for this reader.

        For the reader, it gains as much as it adds to the log odds of its article's being opened.
        """
        assert self.interest is not None
        wanted = torch.zeros_like(articles)
        if memory is not None:
            wanted = self.cue_say @ self.interest.slopes(memory, articles, references) / self.interest.spread
        return torch.stack([self.salient_meaning.expand_as(wanted), wanted], dim=1)

    def save(self, folder: Path) -> None:
        with atomic(folder / "weights.safetensors") as temporary:
            save_file(
                {name: value.cpu().contiguous() for name, value in self.state_dict().items()}, temporary
            )
        write_json(folder / "config.json", {"format_version": FORMAT_VERSION, **asdict(self.config)})

    @classmethod
    def load(cls, folder: Path) -> "Network":
        try:
            fields = json.loads((folder / "config.json").read_bytes())
            if (version := fields.pop("format_version")) not in range(1, FORMAT_VERSION + 1):
                raise PerDucerError(
                    f"{folder}: its model format is {version}, and this release knows {FORMAT_VERSION}. "
                    "Upgrade PerDucer."
                )
            fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
            network = cls(NetworkConfig(**fields))
            unscaled = dict(network.named_buffers(recurse=False)) if version < 3 else {}
            network.load_state_dict(unscaled | load_file(folder / "weights.safetensors"))
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise PerDucerError(f"{folder}: not a whole model ({error}). Train it again.") from error
        return network.eval()
