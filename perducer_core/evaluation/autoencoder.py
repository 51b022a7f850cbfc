"""APE's autoencoder (section 4.4 of Song et al., 2023), whose hidden states stand for a text's style."""

import math
import zlib
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from perducer_core.baselines.learner import ModuleLearner, Regime
from perducer_core.cache import cache_folder, code_digest
from perducer_core.model.epochs import run_epochs
from perducer_core.seeds import digest

PAD, UNKNOWN, START, END = SPECIALS = range(4)
HEADS = 2
BOTTLENECK = 25
# In passes, since a whole batch of paragraphs would have gigabytes of logits.
REGIME = Regime(epochs=30, batch_size=64, learning_rate=1e-4, pass_size=8)

_VALIDATION_SHARE = 0.1
_CODE = ("evaluation/autoencoder.py", "baselines/learner.py", "model/epochs.py")

Tokens = list[int]


class Autoencoder(nn.Module):
    """As published, it has no position encoding, and its word vectors are frozen and serve as its output."""

    table: Tensor  # [specials + words, dim]

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        dim = vectors.shape[1]
        self.register_buffer("table", torch.cat([torch.randn(len(SPECIALS), dim), torch.from_numpy(vectors)]))
        self.encoder = nn.TransformerEncoderLayer(dim, HEADS, batch_first=True)
        self.bottleneck = nn.Sequential(nn.Linear(dim, BOTTLENECK), nn.Linear(BOTTLENECK, dim))
        self.decoder = nn.TransformerEncoderLayer(dim, HEADS, batch_first=True)
        self.bias = nn.Parameter(torch.zeros(len(self.table)))

    def loss(self, texts: Sequence[Tokens]) -> Tensor:
        """The mean cross-entropy of reconstructing each token. Padding is attended to, but not scored."""
        tokens = self._padded(texts)  # [texts, tokens]
        states = self.decoder(self.bottleneck(self.encoder(self.table[tokens])))  # [texts, tokens, dim]
        logits = nn.functional.linear(states[tokens != PAD], self.table, self.bias)  # [scored, vocabulary]
        return nn.functional.cross_entropy(logits, tokens[tokens != PAD])

    @torch.no_grad()
    def features(self, texts: Sequence[Tokens], *, pad_to: int | None = None) -> np.ndarray:
        """The bottleneck's output, averaged over each text's tokens: [texts, dim].

        With `pad_to`, as in the authors' code, padding up to that length is read and averaged as if text.
        """
        found = []
        for start in range(0, len(texts), REGIME.batch_size):
            tokens = self._padded(texts[start : start + REGIME.batch_size], pad_to)
            ignored = torch.zeros_like(tokens, dtype=torch.bool) if pad_to else tokens == PAD
            states = self.bottleneck(self.encoder(self.table[tokens], src_key_padding_mask=ignored))
            found.append(states.masked_fill(ignored[..., None], 0).sum(1) / (~ignored).sum(1, keepdim=True))
        return torch.cat(found).cpu().numpy()

    def _padded(self, texts: Sequence[Tokens], length: int | None = None) -> Tensor:
        length = length or max(map(len, texts))
        return torch.tensor([text + [PAD] * (length - len(text)) for text in texts], device=self.table.device)


def fit_autoencoder(vectors: np.ndarray, texts: Sequence[Tokens], *, seed: int) -> tuple[Autoencoder, int]:
    """In eval mode, at the epoch that best reconstructs a tenth of the texts; and its updates until then."""
    torch.manual_seed(seed)
    autoencoder = Autoencoder(vectors)
    rng = np.random.default_rng(seed)
    shuffled = [texts[index] for index in rng.permutation(len(texts))]
    held_out = math.ceil(_VALIDATION_SHARE * len(texts))
    per_epoch = math.ceil((len(texts) - held_out) / REGIME.batch_size)
    key = digest(code_digest(*_CODE), REGIME.model_dump(), zlib.crc32(vectors.data), texts, seed)[:32]
    curve = run_epochs(
        ModuleLearner(autoencoder, autoencoder.loss, REGIME, updates=REGIME.epochs * per_epoch),
        shuffled[held_out:],
        shuffled[:held_out],
        epochs=REGIME.epochs,
        batch_size=REGIME.batch_size,
        seed=seed,
        rng=rng,
        checkpoint=cache_folder() / "ape" / f"{key}.safetensors",  # Once finished, it is the stored result.
        progress=partial(tqdm, desc="ape", unit="update", delay=2, mininterval=2, leave=None),
    )
    return autoencoder.eval(), per_epoch * (1 + int(curve[:, -1].nan_to_num(math.inf).argmin()))
