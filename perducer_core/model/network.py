"""The whole network, its stored form, and inference for one reader at a time."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from perducer_core.core.code import imported_class, is_import_path
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, write_json
from perducer_core.model.batches import CandidateBatch, Candidates, collate_candidates
from perducer_core.model.decoders import DocumentDecoder, VocabularyDecoder
from perducer_core.model.encoder import Encoder, EncoderState

FORMAT_VERSION = 2  # Format 1 has no `typical_article`.


@dataclass(frozen=True)
class NetworkConfig:
    encoder: str
    decoder: str
    node_dim: int
    width: int
    max_steps: int  # the positions that the alignment head tells apart
    dropout: float
    vocabulary_size: int = 0  # for the vocabulary decoder
    sentence_dim: int = 0  # for the document decoder, as are the rest
    features: tuple[int, ...] = ()  # how many general, click and summary features a candidate has
    flexibility: float = 1.0
    typical_article: tuple[float, ...] = ()  # the mean sentence embedding of what training readers opened


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        own = imported_class(config.encoder, nn.Module) if is_import_path(config.encoder) else None
        self.encoder = (own or partial(Encoder, config.encoder))(node_dim=config.node_dim, width=width)
        self.prediction = nn.Linear(width, width)  # equation 29
        self.position = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, config.max_steps))
        self.decoder: nn.Module = (
            DocumentDecoder(width, config.features, config.sentence_dim, flexibility=config.flexibility)
            if config.decoder == "document"
            else VocabularyDecoder(width, config.vocabulary_size)
        )

    def decode(self, states: Tensor, candidates: CandidateBatch | None) -> Tensor:
        """Logits [levels, targets, phrases] from the states [targets, width] at the queries' own steps.

        The last level uses the whole history; the vocabulary decoder has no other.
        """
        predicted = self.prediction(states)
        return self.decoder(predicted)[None] if candidates is None else self.decoder(predicted, candidates)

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
            network.load_state_dict(load_file(folder / "weights.safetensors"))
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise PerDucerError(f"{folder}: not a whole model ({error}). Train it again.") from error
        return network.eval()


class Position(NamedTuple):
    """Where a reader's path ends."""

    node: np.ndarray  # [node_dim], the head of the next triple
    state: EncoderState | None = None  # None at the user node


class Step(NamedTuple):
    position: Position
    output: torch.Tensor  # [1, width], the last step's h


@torch.inference_mode()
def advance(network: Network, position: Position, actions: list[int], tails: list[np.ndarray]) -> Step:
    """Take one or more further steps. The old position stays valid."""
    device = network.prediction.weight.device
    nodes = torch.from_numpy(np.stack([position.node, *tails])).to(device).float()
    states, state = network.encoder(nodes[None], torch.tensor([actions], device=device), position.state)
    return Step(Position(tails[-1], state), states[:, -1])


@torch.inference_mode()
def score(network: Network, query: Step, candidates: Candidates | None) -> np.ndarray:
    """Logits [phrases] for the query that was the last step taken."""
    batch = None if candidates is None else collate_candidates([candidates], query.output.device)
    return network.decode(query.output, batch)[-1, 0].cpu().numpy()
