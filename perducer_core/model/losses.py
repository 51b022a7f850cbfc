"""The keyphrase loss and the temporal alignment loss (section 5.1)."""

import torch
from torch import Tensor
from torch.nn import functional

CALIBRATION_WEIGHT = 0.01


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


def vocabulary_loss(logits: Tensor, gold: Tensor) -> Tensor:
    """L_KPE against a multi-hot target, which is never built: the loss of a logit x is softplus(x) - y x.

    logits: [levels, targets, vocabulary]; gold: [targets, phrases], -1 on padding. Gives [levels, targets].
    """
    positives = logits.gather(-1, gold.clamp(min=0).expand(len(logits), -1, -1)) * (gold >= 0)
    return functional.softplus(logits).sum(-1) - positives.sum(-1)


def position_loss(logits: Tensor, step_mask: Tensor) -> Tensor:
    """L_ENC: the mean, over real steps, of the negative log-likelihood of each step's own index.

    logits: [batch, steps, positions]; step_mask: [batch, steps].
    """
    positions = torch.arange(step_mask.shape[1], device=logits.device).expand_as(step_mask)
    return functional.cross_entropy(logits[step_mask], positions[step_mask])
