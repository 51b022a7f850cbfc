"""Likeness to the reference by pretrained models: BERTScore, BARTScore, BLEURT and embedding distance."""

import json
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from perducer_core.core.errors import PerDucerError
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.pair_model import Pair, PairModel
from perducer_core.text.words import words

# The bert-score package's choices. Any other model is read at its last layer.
_LAYERS = {"roberta-base": 10, "roberta-large": 17, "distilbert-base-uncased": 5}
_BYTE_LEVEL = ("RobertaTokenizer", "GPT2Tokenizer")

PROXY_NOTE = (
    "rating_proxy is a proxy, not human judgement: it is interpolated from the paper's table 16. "
    "The paper does not name its embedder, so its distances may be on another scale than these."
)

# Table 16, as (distance, rating out of 7). Two of its systems share the last pair.
_PUBLISHED = (
    *((0.496, 7), (0.542, 7), (0.779, 5), (0.791, 5), (0.881, 3)),
    *((0.911, 2), (0.919, 2), (0.926, 2), (0.932, 2), (0.938, 2)),
)


class BertScore(PairModel):
    """Scores (summary, reference)."""

    name = "bertscore"
    loader = "AutoModel"

    def __init__(self, model: str) -> None:
        super().__init__(model)
        if self.config.get("is_encoder_decoder"):
            raise PerDucerError(f"{model}: bertscore needs an encoder, such as FacebookAI/roberta-base.")
        self.layer = _LAYERS.get(PurePath(model).name)
        if self.layer:
            self.overrides["num_hidden_layers"] = self.layer

    def _score(self, pairs: list[Pair]) -> list[float]:
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        # As in the package, so that the first word gets the token that it would get anywhere else.
        prefix = " " if type(self._tokenizer).__name__ in _BYTE_LEVEL else ""
        batch = self._tokenize([prefix + text.strip() for text in texts], return_special_tokens_mask=True)
        counted = batch.pop("special_tokens_mask") == 0  # [texts, tokens]
        present = batch["attention_mask"] == 1  # [texts, tokens]
        states = self._network(**batch).last_hidden_state  # [texts, tokens, dim]
        states = states / states.norm(dim=-1, keepdim=True)

        def matched(a: int, b: int) -> float:
            """The mean cosine of a's tokens with their nearest in b, whose start and end marks may match."""
            return (states[a, counted[a]] @ states[b, present[b]].T).amax(dim=1).mean().item()

        def f1(a: int, b: int) -> float:
            if not (words(texts[a]) and words(texts[b])):
                return 0.0
            precision, recall = matched(a, b), matched(b, a)
            return 2 * precision * recall / (precision + recall)

        return [f1(texts.index(summary), texts.index(reference)) for summary, reference in pairs]


class BartScore(PairModel):
    """Scores (summary, reference) with the mean log-likelihood of the reference's tokens.

    So every system is scored on the same tokens, and none gains by writing what is merely easy to predict.
    """

    name = "bartscore"
    loader = "AutoModelForSeq2SeqLM"

    def __init__(self, model: str) -> None:
        super().__init__(model)
        if not self.config.get("is_encoder_decoder"):
            raise PerDucerError(
                f"{model}: bartscore needs an encoder and a decoder. "
                "Set measure_models.bartscore to such a model, such as facebook/bart-large-cnn."
            )

    def _order(self, key: str) -> tuple[int, str]:
        """A summary's pairs come together, so that they share its encoding."""
        summary, _ = json.loads(key)
        return len(summary), summary

    def _score(self, pairs: list[Pair]) -> list[float]:
        from torch.nn.functional import cross_entropy

        distinct = list(dict.fromkeys(summary for summary, _ in pairs))
        rows = [distinct.index(summary) for summary, _ in pairs]
        sources = self._tokenize(distinct, return_token_type_ids=False)
        targets = self._tokenize([reference for _, reference in pairs])
        states = self._network.get_encoder()(**sources).last_hidden_state  # [distinct, tokens, dim]
        logits = self._network(
            encoder_outputs=(states[rows],),
            attention_mask=sources.attention_mask[rows],
            decoder_input_ids=self._network.prepare_decoder_input_ids_from_labels(targets.input_ids),
            use_cache=False,
        ).logits  # [pairs, tokens, vocabulary]
        return [
            -cross_entropy(own[present], tokens[present]).item()
            for own, tokens, present in zip(
                logits, targets.input_ids, targets.attention_mask == 1, strict=True
            )
        ]


class Bleurt(PairModel):
    """Scores (summary, reference) with the checkpoint's one output. GTP seems to publish it times 100."""

    name = "bleurt"
    loader = "AutoModelForSequenceClassification"

    def __init__(self, model: str) -> None:
        from transformers.models.auto.modeling_auto import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES

        super().__init__(model)
        fix = "Set measure_models.bleurt to a BLEURT checkpoint in BERT's form; see docs/metrics.md."
        if self.config.get("num_labels", len(self.config.get("id2label", ()))) != 1:
            raise PerDucerError(f"{model}: bleurt needs a model with a single output. {fix}")
        if (kind := self.config.get("model_type")) not in MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES:
            raise PerDucerError(f"{model}: its type, {kind!r}, needs code that transformers lacks. {fix}")

    def _score(self, pairs: list[Pair]) -> list[float]:
        # BLEURT was trained with the reference first.
        batch = self._tokenize([reference for _, reference in pairs], [summary for summary, _ in pairs])
        return self._network(**batch).logits[:, 0].tolist()


def embedding_distances(summaries: Sequence[str], references: Sequence[str], *, model: str) -> np.ndarray:
    """Distances between unit vectors. An empty text resembles nothing, so it gets a right angle."""
    ours, theirs = np.split(SentenceEmbedder(model).embed([*summaries, *references]), 2)  # [rows, dim] each
    empty = [not (words(a) and words(b)) for a, b in zip(summaries, references, strict=True)]
    return np.where(empty, np.sqrt(2), np.linalg.norm(ours - theirs, axis=1))


def rating_proxy(distance: np.ndarray) -> np.ndarray:
    """A proxy for a rating, not human judgement: linear between the published pairs, and level beyond."""
    distances, ratings = zip(*_PUBLISHED, strict=True)
    return np.interp(distance, distances, ratings)
