"""Networks of formats 1 and 2, which releases up to 0.3.0 trained. They are opened, and never trained."""

from torch import Tensor, nn

from perducer_core.model.batches import Candidates
from perducer_core.model.interest import Memory
from perducer_core.model.network import Network, NetworkConfig


class LegacyNetwork(Network):
    """It has no `Interest` and scales no nodes. It scores a word's sentences by the predicted b-node."""

    format_version = 2  # Format 1 lacks only `typical_article`, which has a default.

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.encodes_queries = True
        for name in ("node_mean", "node_scale"):
            self.register_buffer(name, self.get_buffer(name), persistent=False)
        if config.decoder == "document":
            del self.cue_weights, self.salient_meaning
            self.decoder.add_module("interest", nn.Linear(config.width, config.sentence_dim, bias=False))

    def decode(
        self, states: Tensor, candidates: Candidates[Tensor] | None, memory: Memory | None, articles: Tensor
    ) -> Tensor:
        if candidates is None:
            return super().decode(states, candidates, memory, articles)
        wanted = self.decoder.get_submodule("interest")(self.prediction(states))
        wanted = wanted * self.config.state_weight / self.config.width
        from_encoder = (candidates.contexts @ wanted[..., None])[..., 0]
        return self.decoder(candidates, from_encoder.new_zeros(()), from_encoder)
