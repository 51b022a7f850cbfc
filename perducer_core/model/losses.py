"""The paper's keyphrase and alignment losses (section 5.1), and ours for clicks.

One causal pass supervises a whole trajectory.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from perducer_core.model.batches import Batch
from perducer_core.model.decoders import VocabularyDecoder
from perducer_core.model.dropout import Dropout, Site
from perducer_core.model.encoder import SKIP_INDEX, EncoderState
from perducer_core.model.interest import Interest, Steps
from perducer_core.model.network import Network

CALIBRATION_WEIGHT = 0.01  # It scales a sum over up to 300 candidates to about the listwise mean's size.
SKIP_WEIGHT = 0.5  # of a click's loss against skips, beside that against drawn articles; a judgement
_CPU_CHUNK, _GPU_CHUNK = 2**22, 2**26  # logits at a time: what fits a cache, and what keeps a GPU busy

BLOCK = 25
"""Steps that are encoded at a time. A GPU then sees one shape, and a CPU leaves out the rows that ended."""


def candidate_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """L_KPE for the document decoder: a listwise loss, with a little of the paper's binary cross-entropy.

    The first asks only for the right order, however long the summary; the second makes scores probabilities.
    logits: [levels, targets, candidates]; labels: [targets, candidates], -1 on padding.
    Gives [levels, targets].
    """
    real, kept = labels >= 0, labels.clamp(min=0)
    surprise = -logits.masked_fill(~real, -1e4).log_softmax(-1)
    listwise = (surprise * kept).sum(-1) / kept.sum(-1).clamp(min=1)
    binary = functional.binary_cross_entropy_with_logits(logits, kept.expand_as(logits), reduction="none")
    return listwise + CALIBRATION_WEIGHT * (binary * real).sum(-1)


def vocabulary_loss(hidden: Tensor, score: nn.Linear, gold: Tensor) -> Tensor:
    """L_KPE for the vocabulary decoder: the binary cross-entropy of `score(hidden)`, summed over targets.

    hidden: [targets, hidden width]; gold: [targets, phrases], -1 on padding.
    """
    return _VocabularyLoss.apply(hidden, score.weight, score.bias, gold, torch.is_grad_enabled())


class _VocabularyLoss(torch.autograd.Function):
    """The loss of a logit x is softplus(x) - y x, and its slope is sigmoid(x) - y.

    The first terms are summed a chunk of phrases at a time, gradients included, and the second over the gold
    phrases alone. So neither the logits [targets, vocabulary] nor a multi-hot y is ever built.
    """

    @staticmethod
    def forward(
        context: Any, hidden: Tensor, weight: Tensor, bias: Tensor, gold: Tensor, training: bool
    ) -> Tensor:
        real, phrases = (gold >= 0).to(weight.dtype), gold.clamp(min=0)
        gold_sum = (weight[phrases] * real[..., None]).sum(1)  # [targets, hidden width]
        losses = [-(hidden * gold_sum).sum() - (bias[phrases] * real).sum()]
        d_hidden, d_weight, d_bias = -gold_sum, torch.empty_like(weight), torch.empty_like(bias)
        size = 64 * max((_GPU_CHUNK if weight.is_cuda else _CPU_CHUNK) // (64 * len(hidden)), 1)
        for start in range(0, len(weight), size):
            chunk = slice(start, start + size)
            logits = torch.addmm(bias[chunk, None], weight[chunk], hidden.T)  # [phrases, targets]
            losses.append(functional.softplus(logits).sum(dtype=weight.dtype))
            if training:
                slopes = logits.sigmoid_()
                d_hidden += slopes.T @ weight[chunk]
                d_weight[chunk], d_bias[chunk] = slopes @ hidden, slopes.sum(1, dtype=bias.dtype)
        if training:
            d_weight.index_add_(0, phrases.flatten(), (-real[..., None] * hidden[:, None]).flatten(0, 1))
            d_bias.index_add_(0, phrases.flatten(), -real.flatten())
            context.save_for_backward(d_hidden, d_weight, d_bias)
        return torch.stack(losses).sum()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return *(each.mul_(gradient) for each in context.saved_tensors), None, None


def position_loss(logits: Tensor, step_mask: Tensor, *, start: int = 0) -> Tensor:
    """L_ENC: the negative log-likelihood of each step's own index, summed over real steps.

    logits: [batch, steps, positions], for the steps from `start` on; step_mask: [batch, steps].
    """
    positions = torch.arange(start, start + step_mask.shape[1], device=logits.device).where(step_mask, -1)
    return functional.cross_entropy(
        logits.flatten(0, 1), positions.flatten(), ignore_index=-1, reduction="sum"
    )


class Drawn(NamedTuple):
    """Articles that a batch's clicks are set against."""

    rows: Tensor  # [drawn], of the embedding table
    meanings: Tensor  # [drawn, sentence_dim]


def click_loss(interest: Interest, steps: Steps, batch: Batch, drawn: Drawn) -> Tensor:
    """Each click's softmax against drawn articles, and against the skips before it, as a weighted sum."""
    before = interest.remember(steps, batch.clicks.since)
    own = interest(before, steps.centred)  # [batch, clicks, steps]
    others = interest(before, interest.centred(drawn.meanings))  # [batch, clicks, drawn]
    clicked = own.gather(-1, batch.clicks.steps[..., None])[..., 0]
    places = torch.arange(own.shape[-1], device=own.device)
    between = (batch.clicks.since[..., None] <= places) & (places < batch.clicks.steps[..., None])
    skipped = between & (batch.actions == SKIP_INDEX)[:, None]
    met = (batch.rows[..., None] == drawn.rows).any(1, keepdim=True)  # by this reader, so it is no negative

    def against(scores: Tensor, counted: Tensor) -> Tensor:
        return functional.softplus(scores.masked_fill(~counted, -1e4).logsumexp(-1) - clicked)

    return (batch.clicks.weights * (against(others, ~met) + SKIP_WEIGHT * against(own, skipped))).sum()


class Losses(NamedTuple):
    """Sums rather than means, so that the shares of a batch add up."""

    levels: Tensor  # over summaries, of the mean keyphrase loss of the decoder's levels, which is trained
    keyphrase: Tensor  # over summaries, of the last level's, which is reported
    position: Tensor  # over steps
    click: Tensor  # over clicks, by their weights


def batch_losses(
    network: Network,
    batch: Batch,
    dropout: Dropout | None,
    *,
    positions: bool = True,
    drawn: Drawn | None = None,
) -> Losses:
    """A held-out history may be longer than the alignment head can count, so `positions` is optional.

    `dropout` has a key for each node, which is one more than the steps.
    """
    inputs = network.inputs(batch.nodes, dropout)
    blocks, zero = [], batch.nodes.new_zeros(())
    position = click = zero
    for rows, steps, states in _encode(network, batch, inputs.nodes, dropout):
        if positions:
            logits = network.position(states).to(position.dtype)
            position = position + position_loss(logits, batch.step_mask[rows, steps], start=steps.start)
        ended = len(batch.lengths) - len(states)
        blocks.append(functional.pad(states, (0, 0, 0, 0, 0, ended)) if ended else states)
    states = torch.cat(blocks, dim=1)
    interest = network.interest
    read = interest and network.steps(inputs, batch.actions, states)
    if interest and read and drawn and batch.clicks.steps.numel():
        click = click_loss(interest, read, batch, drawn)
    if not len(batch.labels):
        return Losses(zero, zero, position, click)
    target = batch.target_rows, batch.target_steps
    if isinstance(network.decoder, VocabularyDecoder):
        hidden = network.decoder.project(network.prediction(states[target]))
        if dropout is not None:
            hidden = dropout.at(*target)(hidden, Site.DECODER)
        loss = vocabulary_loss(hidden, network.decoder.score, batch.labels)
        return Losses(loss, loss, position, click)
    before = None
    if interest and read and batch.informed:
        before = interest.remember(Steps(*(each[target[0]] for each in read)), target[1][:, None])
    logits = network.decode(states[target], batch.candidates, before, inputs.centred[:, 1:][target])
    levels = candidate_loss(logits.float(), batch.labels).sum(1)
    return Losses(levels.mean(), levels[-1], position, click)


def _encode(
    network: Network, batch: Batch, nodes: Tensor, dropout: Dropout | None
) -> Iterator[tuple[slice, slice, Tensor]]:
    """Each block's rows, its steps and their states. It wastes least if the longest rows come first."""
    state, length = None, batch.actions.shape[1]
    for start in range(0, length, BLOCK):
        live = 1 + max(row for row, own in enumerate(batch.lengths) if own > start)
        rows, steps = slice(None if nodes.is_cuda else live), slice(start, min(start + BLOCK, length))
        states, state = network.encoder(
            nodes[rows, start : steps.stop + 1],
            batch.actions[rows, steps],
            state and EncoderState(*(each[rows] for each in state)),
            dropout=dropout and dropout.at(rows, steps),
        )
        yield rows, steps, states
