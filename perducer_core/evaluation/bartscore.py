"""BARTScore (Yuan et al., 2021), in the direction that its authors call recall."""

import json

from perducer_core.errors import PerDucerError
from perducer_core.text.pair_model import Pair, PairModel

DIRECTION = "the reference, given the summary"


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
