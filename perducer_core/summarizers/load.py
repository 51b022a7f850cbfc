"""Choosing a back end."""

from pathlib import Path
from typing import Literal

from perducer_core.errors import PerDucerError
from perducer_core.settings import Precision, Settings, SummarizerSettings
from perducer_core.summarizers.base import Decoding, Summarizer
from perducer_core.summarizers.causal import CausalSummarizer
from perducer_core.summarizers.extractive import ExtractiveSummarizer
from perducer_core.summarizers.seq2seq import Seq2SeqSummarizer
from perducer_core.summarizers.templates import BUILT_IN
from perducer_core.task import Task


def decoding_of(settings: Settings, task: Task) -> Decoding:
    return Decoding(
        **task.model_dump(include={"style", "words", "max_new_tokens", "language", "title"}),
        temperature=settings.temperature,
        top_p=settings.top_p,
        steering=settings.steering,
        seed=settings.seed,
    )


def open_summarizer(entry: SummarizerSettings, decoding: Decoding, *, prompts: Path = BUILT_IN) -> Summarizer:
    """An entry of `summarizers`. Its model is not read, nor its server asked, until it is needed."""
    if entry.backend == "served":
        from perducer_core.summarizers.served import ServedSummarizer

        return ServedSummarizer(entry, decoding, prompts=prompts)
    if entry.backend == "vanilla":
        from perducer_core.summarizers.vanilla import VanillaSummarizer

        return VanillaSummarizer(entry, decoding)
    return load_summarizer(
        entry.backend,
        model=entry.model,
        batch_size=entry.batch_size,
        decoding=decoding,
        precision=entry.precision,
        thinking_tokens=entry.thinking_tokens,
        context_tokens=entry.context_tokens,
        prompts=prompts,
    )


def load_summarizer(
    backend: Literal["extractive", "seq2seq", "causal"],
    *,
    model: str | None,
    batch_size: int,
    decoding: Decoding,
    precision: Precision = "auto",
    thinking_tokens: int = 0,
    context_tokens: int | None = None,
    prompts: Path = BUILT_IN,
) -> Summarizer:
    """A summarizer whose model, a hub name or a folder, is not read until it is needed."""
    if backend == "extractive":
        return ExtractiveSummarizer(decoding)
    if backend not in ("seq2seq", "causal"):
        raise PerDucerError(f"unknown summarizer backend {backend!r}. Use extractive, seq2seq or causal.")
    if not model:
        raise PerDucerError(f"the {backend} backend needs a model. Give a hub name or a folder.")
    if thinking_tokens and backend == "seq2seq":
        raise PerDucerError(f"{model}: a seq2seq model does not think. Remove its `thinking_tokens`.")
    kind = Seq2SeqSummarizer if backend == "seq2seq" else CausalSummarizer
    return kind(
        model,
        batch_size=batch_size,
        decoding=decoding,
        precision=precision,
        thinking_tokens=thinking_tokens,
        context_tokens=context_tokens,
        prompts=prompts,
    )
