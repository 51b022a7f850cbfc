"""BERTScore F1 (Zhang et al., 2020), with no idf weights and no rescaling."""

from pathlib import PurePath

from perducer_core.errors import PerDucerError
from perducer_core.text.pair_model import Pair, PairModel
from perducer_core.text.words import words

# The bert-score package's choices. Any other model is read at its last layer.
_LAYERS = {"roberta-base": 10, "roberta-large": 17, "distilbert-base-uncased": 5}
_BYTE_LEVEL = ("RobertaTokenizer", "GPT2Tokenizer")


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
