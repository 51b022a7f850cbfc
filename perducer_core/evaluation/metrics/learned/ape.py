"""APE (Song et al., 2023): how far a system's summaries are in style from those that readers write."""

import math
import zlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from tqdm import tqdm

from perducer_core.core.code import code_digest
from perducer_core.core.device import choose_device
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import TrainConfig
from perducer_core.model.training.checkpoints import checkpoint_path
from perducer_core.model.training.learner import Learner, MeanLoss
from perducer_core.model.training.loop import run_epochs
from perducer_core.text.vectors import read_vectors
from perducer_core.text.words import words

PAD, UNKNOWN, START, END = SPECIALS = range(4)
# The sizes, and VOCABULARY, are those of the authors' code.
HEADS = 2
BOTTLENECK = 25
# In passes, since a whole batch of paragraphs would have gigabytes of logits.
TRAIN_CONFIG = TrainConfig(epochs=30, batch_size=64, learning_rate=1e-4, pass_size=8)

_VALIDATION_SHARE = 0.1  # a judgement
FOLDS = 2
VOCABULARY = 50_000
MAX_WORDS = 512
# The features span BOTTLENECK dimensions, and fewer points than this cannot give their covariance.
MIN_TEXTS = BOTTLENECK + 1
_PUBLISHED_FOLD = 10_300
_FEW_TEXTS = 1_000  # a judgement: a tenth of that


def frechet_distance(a: np.ndarray, b: np.ndarray, *, scalar_means: bool = False) -> float:
    """|m_a - m_b|² + tr(C_a + C_b - 2 (C_a C_b)^½), for two or more points each: [points, dim].

    With `scalar_means`, each mean is averaged over its dimensions too, as in the code of GTP's authors.
    """
    a, b = a.astype(np.float64), b.astype(np.float64)
    gap = a.mean() - b.mean() if scalar_means else a.mean(axis=0) - b.mean(axis=0)
    # With C = RᵀR, the root's trace is the sum of the singular values of R_a R_bᵀ. Unlike the matrix root,
    # that stays real and finite where the covariances are singular, which APE's always are.
    root_a, root_b = (np.linalg.qr(x - x.mean(axis=0), mode="r") / np.sqrt(len(x) - 1) for x in (a, b))
    shared = np.linalg.norm(root_a @ root_b.T, "nuc")
    return max(0.0, float(np.sum(gap**2) + np.sum(root_a**2) + np.sum(root_b**2) - 2 * shared))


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
        for start in range(0, len(texts), TRAIN_CONFIG.batch_size):
            tokens = self._padded(texts[start : start + TRAIN_CONFIG.batch_size], pad_to)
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
    per_epoch = math.ceil((len(texts) - held_out) / TRAIN_CONFIG.batch_size)
    identity = code_digest(__name__), TRAIN_CONFIG.model_dump(), zlib.crc32(vectors.data), texts, seed
    learner = Learner(
        autoencoder.to(choose_device()),
        MeanLoss(autoencoder.loss, pass_size=TRAIN_CONFIG.pass_size or TRAIN_CONFIG.batch_size),
        rate=lambda _: TRAIN_CONFIG.learning_rate,
        weight_decay=TRAIN_CONFIG.weight_decay,
        max_gradient_norm=TRAIN_CONFIG.max_gradient_norm,
    )
    curve = run_epochs(
        learner,
        shuffled[held_out:],
        shuffled[:held_out],
        epochs=TRAIN_CONFIG.epochs,
        batch_size=TRAIN_CONFIG.batch_size,
        seed=seed,
        rng=rng,
        checkpoint=checkpoint_path("ape", identity),  # Once finished, it is the stored result.
        progress=partial(tqdm, desc="ape", unit="update", delay=2, mininterval=2, leave=None),
    )
    return autoencoder.eval(), per_epoch * (1 + int(curve[:, -1].nan_to_num(math.inf).argmin()))


class Ape:
    """The Fréchet distance from the references, over that of random editors' headlines.

    It pools all readers, so it cannot tell whether a summary went to the right one.
    """

    def __init__(self, path: Path, *, seed: int) -> None:
        if not path.is_file():
            raise PerDucerError(
                f"measure_models.ape is {str(path)!r}, which is not a file. "
                "Give the path of word vectors in GloVe's text format, such as glove.6B.100d.txt."
            )
        known, self._vectors = read_vectors(path, first=VOCABULARY)
        if (dim := self._vectors.shape[1]) % HEADS:
            raise PerDucerError(
                f"{path}: its vectors have {dim} numbers, and ape needs an even number. "
                "Set measure_models.ape to another file, such as glove.6B.100d.txt."
            )
        self._ids = {word: number for number, word in enumerate(known, len(SPECIALS))}
        self._seed = seed
        self.notes: list[str] = []
        self.settings: dict[str, object] = {
            "vectors": path.name,
            "checksum": zlib.crc32(self._vectors.data),
            "words": len(known),
            "dimensions": dim,
            "folds": FOLDS,
            "epochs": TRAIN_CONFIG.epochs,
        }

    def figures(
        self, queries: pl.DataFrame, titles: Sequence[str | None], systems: Mapping[str, Sequence[str | None]]
    ) -> dict[str, dict[str, float]]:
        """Each system's `ape` and `ape_authors`, on the queries that it answered. Notes explain any gap."""
        folds = fold_rows(queries)
        headlines = sorted(title for title in titles if title and words(title))
        if min(map(len, folds)) < MIN_TEXTS:
            self._note(
                f"APE is undefined: it needs {FOLDS * MIN_TEXTS} references that readers wrote, "
                f"and there are {sum(map(len, folds))}."
            )
            return {}
        if not headlines:
            self._note("APE is undefined: its base is editors' headlines, and no article has a title.")
            return {}
        references = [self._tokens(text) for text in queries["reference"].fill_null("")]
        networks = self._fit(references, folds)
        draws = (derive_seed(self._seed, "ape base", query) % len(headlines) for query in queries["query_id"])
        base = [self._tokens(headlines[draw]) for draw in draws]

        found = {}
        for system, summaries in systems.items():
            answered = [[row for row in fold if summaries[row] is not None] for fold in folds]
            if min(map(len, answered)) < MIN_TEXTS:
                self._note(
                    f"APE is undefined for a system that answered under {MIN_TEXTS} queries of a fold."
                )
                continue
            sets = (references, [self._tokens(summary or "") for summary in summaries], base)
            by_fold = [
                _ratios(*each, sets) for each in zip(networks, answered, strict=True)
            ]  # [folds, forms]
            if np.isfinite(by_fold).all():
                found[system] = dict(zip(("ape", "ape_authors"), np.mean(by_fold, axis=0), strict=True))
            else:
                self._note("APE is undefined: its word vectors cannot tell the references from the titles.")
        return found

    def _fit(self, references: list[Tokens], folds: list[list[int]]) -> list[Autoencoder]:
        """For each fold, an autoencoder that is trained on the others."""
        fitted = []
        for number, fold in enumerate(folds):
            texts = [references[row] for other in folds if other is not fold for row in other]
            fitted.append(fit_autoencoder(self._vectors, texts, seed=derive_seed(self._seed, "ape", number)))
        read = [token for fold in folds for row in fold for token in references[row][1:-1]]
        self._note(
            "APE compares style over all readers together, so it cannot see who is reading. "
            f"Its word vectors lack {read.count(UNKNOWN) / max(1, len(read)):.0%} of the references' words."
        )
        if (smallest := min(map(len, folds))) < _FEW_TEXTS:
            self._note(
                f"APE is rough here: a fold has {smallest} references, against {_PUBLISHED_FOLD:,} as "
                f"published, and its autoencoder had at most {max(updates for _, updates in fitted)} updates."
            )
        return [network for network, _ in fitted]

    def _tokens(self, text: str) -> Tokens:
        if len(found := words(text)) > MAX_WORDS:
            self._note(f"APE reads only the first {MAX_WORDS} words of a text, and some have more.")
        return [START, *(self._ids.get(word, UNKNOWN) for word in found[:MAX_WORDS]), END]

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def fold_rows(queries: pl.DataFrame) -> list[list[int]]:
    """Each reader's real references, in the order of their query_id, are cut into FOLDS runs.

    Those left over go to each fold in turn, so that readers with one or three queries leave none short.
    """
    real = queries.with_row_index("row").filter(~pl.col("surrogate")).sort("user_id", "query_id")
    dealt = real.with_columns(fold=pl.int_range(pl.len()) % FOLDS)
    runs = dealt.with_columns(pl.col("fold").sort().over("user_id"))
    return [runs.filter(fold=fold)["row"].to_list() for fold in range(FOLDS)]


def _ratios(network: Autoencoder, rows: list[int], sets: Sequence[list[Tokens]]) -> list[float]:
    """F(references, summaries) / F(references, base), in our form and the authors'. NaN if it has no base."""
    found = []
    for authors in (False, True):
        readers, system, base = (
            network.features([texts[row] for row in rows], pad_to=max(map(len, texts)) if authors else None)
            for texts in sets
        )
        ours, theirs = (frechet_distance(readers, other, scalar_means=authors) for other in (system, base))
        found.append(ours / theirs if theirs > 1e-9 else np.nan)
    return found
