"""Choosing a back end."""

from typing import Literal

from perducer_core.errors import PerDucerError
from perducer_core.settings import Precision
from perducer_core.summarizers.base import Decoding, Summarizer
from perducer_core.summarizers.causal import CausalSummarizer
from perducer_core.summarizers.extractive import ExtractiveSummarizer
from perducer_core.summarizers.seq2seq import Seq2SeqSummarizer


def load_summarizer(
    backend: Literal["extractive", "seq2seq", "causal"],
    *,
    model: str | None,
    batch_size: int,
    decoding: Decoding,
    precision: Precision = "auto",
) -> Summarizer:
    """A summarizer whose model, a hub name or a folder, is not read until it is needed."""
    if backend == "extractive":
        return ExtractiveSummarizer(decoding)
    if backend not in ("seq2seq", "causal"):
        raise PerDucerError(f"unknown summarizer backend {backend!r}. Use extractive, seq2seq or causal.")
    if not model:
        raise PerDucerError(f"the {backend} backend needs a model. Give a hub name or a folder.")
    kind = Seq2SeqSummarizer if backend == "seq2seq" else CausalSummarizer
    return kind(model, batch_size=batch_size, decoding=decoding, precision=precision)
