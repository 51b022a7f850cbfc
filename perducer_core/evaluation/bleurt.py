"""BLEURT (Sellam et al., 2020): a network that was trained to predict people's ratings of a text."""

from perducer_core.errors import PerDucerError
from perducer_core.text.pair_model import Pair, PairModel


class Bleurt(PairModel):
    """Scores (summary, reference) with the checkpoint's one output, unscaled."""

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
