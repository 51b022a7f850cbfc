"""Choosing a back end."""

from pathlib import Path

from perducer_core.core.code import imported_class
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Settings, SummarizerSettings
from perducer_core.core.task import Task
from perducer_core.summarizers.backends.extractive import ExtractiveSummarizer
from perducer_core.summarizers.backends.local import LocalChat
from perducer_core.summarizers.backends.served import ServedChat
from perducer_core.summarizers.backends.vanilla import VanillaSummarizer
from perducer_core.summarizers.base import Decoding, Summarizer
from perducer_core.summarizers.chat import Chat
from perducer_core.summarizers.highlights import Highlighter
from perducer_core.summarizers.prompts import BUILT_IN, Templates
from perducer_core.text.embedder import SentenceEmbedder


def decoding_of(settings: Settings, task: Task) -> Decoding:
    return Decoding(
        **task.model_dump(include={"style", "words", "max_new_tokens", "language", "title"}),
        temperature=settings.temperature,
        top_p=settings.top_p,
        seed=settings.seed,
    )


def open_chat(entry: SummarizerSettings, decoding: Decoding, templates: Templates) -> Chat:
    return (ServedChat if entry.backend == "served" else LocalChat)(entry, decoding, templates)


def open_summarizer(
    entry: SummarizerSettings,
    decoding: Decoding,
    *,
    prompts: Path = BUILT_IN,
    embedder: SentenceEmbedder | None = None,
) -> Summarizer:
    """An entry of `summarizers`. Its model is not read, nor its server asked, until it is needed."""
    match entry.backend:
        case "extractive":
            return ExtractiveSummarizer(decoding)
        case "highlights":
            if embedder is None:
                raise PerDucerError(
                    "highlights can only be the run's own `summarizer`. Give baselines another."
                )
            return Highlighter(embedder, language=decoding.language, sees_title=decoding.sees_title)
        case "seq2seq" | "causal" | "served":
            return open_chat(entry, decoding, Templates(prompts))
        case "vanilla":
            return VanillaSummarizer(entry, decoding)
    return imported_class(entry.backend, Summarizer)(decoding, **entry.options)
