"""PerSEval pair by pair, with scipy and NLTK. Each text is tokenized once, and each pair measured once."""

import math
import re
import shutil
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import permutations
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader
from nltk.tokenize import NLTKWordTokenizer
from nltk.translate.meteor_score import single_meteor_score
from nltk.util import ngrams, skipgrams
from scipy.spatial.distance import jensenshannon

from perducer_core.text.words import ENGLISH_STOP_WORDS

Distance = Callable[[list[str], list[str]], float]

_LEXICOGRAPHER_FILES = 45


class Case(NamedTuple):
    title: str
    body: str
    references: list[str]
    outputs: list[str]


class _WordNet(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """There is no other release to map from."""


def copy_for_nltk(wordnet: Path, folder: Path) -> Path:
    """NLTK reads only folders on its path, and wants names for the lexicographer files, which go unused."""
    copy = shutil.copytree(wordnet, folder / "wordnet", copy_function=shutil.copyfile)
    (copy / "lexnames").write_text("".join(f"{n} file{n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
    nltk.data.path.append(str(folder))
    return copy


def load_wordnet(folder: Path) -> WordNetCorpusReader:
    with warnings.catch_warnings(action="ignore"):  # that other languages are not available
        return _WordNet(str(folder), None)


def score(cases: Sequence[Case], wordnet: WordNetCorpusReader) -> list[list[list[float]]]:
    """PerSEval as [articles, measures, readers], under JSD, SU4 and METEOR."""
    tokens = partial(_tokens, wordnet=wordnet)
    distances = _jsd, _su4, partial(_meteor, wordnet=wordnet)
    scores = []
    for case in cases:
        document = tokens(f"{case.title} {case.body}")
        references, outputs = list(map(tokens, case.references)), list(map(tokens, case.outputs))
        scores.append([_perseval(document, references, outputs, distance) for distance in distances])
    return scores


def _tokens(text: str, *, wordnet: WordNetCorpusReader) -> list[str]:
    words = NLTKWordTokenizer().tokenize(re.sub(r"[^\w\s]|\d", "", text).lower())
    content = [word for word in words if word not in ENGLISH_STOP_WORDS]
    return [min(wordnet._morphy(word, "n"), key=len, default=word) for word in content]  # WordNetLemmatizer


def _jsd(a: list[str], b: list[str]) -> float:
    in_a, in_b = Counter(a), Counter(b)
    words = list(in_a | in_b)
    return round(float(jensenshannon([in_a[w] for w in words], [in_b[w] for w in words], base=2)) ** 2, 4)


def _su4(a: list[str], b: list[str]) -> float:
    in_a, in_b = (Counter([*ngrams(tokens, 1), *skipgrams(tokens, 2, 4)]) for tokens in (a, b))
    return 1 - round(2 * (in_a & in_b).total() / (in_a.total() + in_b.total()), 5)


def _meteor(a: list[str], b: list[str], *, wordnet: WordNetCorpusReader) -> float:
    return 1 - round(single_meteor_score(a, b, wordnet=wordnet), 5)


def _perseval(
    document: list[str], references: list[list[str]], outputs: list[list[str]], distance: Distance
) -> list[float]:
    x, y = _divergences(document, references, distance), _divergences(document, outputs, distance)
    misses = list(map(distance, outputs, references))
    best, average = min(misses), mean(misses)
    scores = []
    for j, miss in enumerate(misses):
        degress = mean((min(a, b) + 1e-5) / (max(a, b) + 1e-5) for a, b in zip(x[j], y[j], strict=True))
        adp = _sigmoid(best / (1 - best + 1e-7), 4)
        acp = _sigmoid((miss - best) / (average - best + 1e-7), 4)
        scores.append(degress * (1 - _sigmoid(adp + acp, 3) + 1e-7))
    return scores


def _divergences(document: list[str], texts: list[list[str]], distance: Distance) -> list[list[float]]:
    between: list[list[float]] = [[] for _ in texts]
    for j, k in permutations(range(len(texts)), 2):
        between[j].append(distance(texts[j], texts[k]))
    rows = []
    for text, row in zip(texts, between, strict=True):
        to_document = distance(text, document)
        weights = [math.exp(each / to_document) for each in row]
        rows.append([each * weight / sum(weights) for each, weight in zip(row, weights, strict=True)])
    return rows


def _sigmoid(x: float, shift: int) -> float:
    return 1 / (1 + 10**shift * math.exp(-10 * x))
