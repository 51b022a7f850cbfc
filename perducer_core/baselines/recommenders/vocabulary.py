"""The words that PENS's recommenders and its pointer-generator know, with their first embeddings."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.recommenders.settings import VocabularyOptions
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.vectors import read_vectors

SPECIALS = ("<pad>", "<unk>", "<s>", "</s>")  # `tokens` can give none of these
PAD, UNKNOWN, START, END = range(len(SPECIALS))

TOKEN = re.compile(r"\w+|[^\w\s]")
_SPREAD = 0.4  # about the standard deviation of GloVe's numbers


def tokens(text: str) -> list[str]:
    """Lower-case words and punctuation marks."""
    return TOKEN.findall(unicodedata.normalize("NFC", text).lower())


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: list[str]  # SPECIALS, then the most frequent first
    embeddings: np.ndarray  # [words, dim], float32
    notes: list[str]

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def encode(self, text: str) -> list[int]:
        """Unknown words are dropped, as in PENS's code."""
        return [self.index[word] for word in tokens(text) if word in self.index]


def build_vocabulary(fold_data: FoldData, options: VocabularyOptions) -> Vocabulary:
    """From the training articles, and the summaries that readers wrote of them."""
    articles = (fold_data.documents[doc_id] for doc_id in fold_data.training_articles)
    texts = {f"{each.title} {each.body}" for each in articles}
    texts |= {summary for _, summary in fold_data.own_summaries}
    counts = Counter(word for text in texts for word in tokens(text))
    frequent = (word for word, count in counts.items() if count >= options.min_count)
    words = sorted(frequent, key=lambda word: (-counts[word], word))
    if not words:
        raise PerDucerError(
            f"no word occurs {options.min_count} times in training. Lower `vocabulary.min_count`."
        )
    if options.glove:
        known, vectors = read_vectors(Path(options.glove), wanted=words)
        if not known:
            raise PerDucerError(
                f"{options.glove} has none of the training articles' words. Name another file."
            )
        note = (
            f"{Path(options.glove).name} has {len(known)} of the {len(words)} words; others start at random."
        )
    else:
        model = fold_data.sentence_model
        known, vectors = words, _principal_components(SentenceEmbedder(model).embed(words), options.width)
        note = f"Word vectors from {model} stand in for GloVe's, since `vocabulary.glove` names no file."

    rng = np.random.default_rng(derive_seed(fold_data.settings.seed, "words"))
    embeddings = rng.normal(0, _SPREAD, (len(SPECIALS) + len(words), vectors.shape[1])).astype(np.float32)
    vocabulary = Vocabulary([*SPECIALS, *words], embeddings, [note])
    embeddings[[vocabulary.index[word] for word in known]] = vectors
    embeddings[PAD] = 0
    return vocabulary


def _principal_components(vectors: np.ndarray, width: int) -> np.ndarray:
    """[words, at most `width`], on GloVe's scale."""
    centred = vectors.astype(np.float64) - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :width]
    # An axis's sign is arbitrary, and differs between linear algebra libraries.
    reduced = centred @ (axes * np.sign(axes.sum(axis=0)))
    return reduced * _SPREAD / (reduced.std() or 1)
