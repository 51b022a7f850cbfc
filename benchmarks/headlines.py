"""Variants for real articles: how many are kept, and how near a new reader's is to the editor's title.

With --macsum, each article's topics are its cues, and the title is hidden. The margin is the headline's
ROUGE-1 against the title that a person wrote for that topic, less that against the other topics'.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.harness import report, require, timed
from perducer_core.core.errors import plain_errors
from perducer_core.core.files import write_text
from perducer_core.core.paths import PARAMS
from perducer_core.core.settings import DatasetSettings, load_settings
from perducer_core.core.task import Task
from perducer_core.evaluation.metrics.accuracy import ScoredText, rouge_1
from perducer_core.evaluation.metrics.bootstrap import interval
from perducer_core.evaluation.report.rows import variant_counts
from perducer_core.serving.inputs import read_articles
from perducer_core.summarizers.variants.choose import Variant, choose
from perducer_core.summarizers.variants.write import Source, VariantWriter, project_writer
from perducer_core.text.language import language_of
from perducer_core.text.story import story

FIRST_WORDS, LIMIT = 12, 90


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks headlines", description=__doc__)
    parser.add_argument("file", type=Path, help="a table with title and body; a saved page has its own title")
    parser.add_argument("--macsum", action="store_true", help="the file is MACSum's macdoc/val.json")
    parser.add_argument("--articles", type=int, help="how many to take, from the first")
    parser.add_argument("--angles", type=int, help="in place of params.yaml's `variants.angles`")
    parser.add_argument("--summarizer", default="auto", help="in place of params.yaml's")
    parser.add_argument("--language", default="en")
    parser.add_argument("--title", choices=("hidden", "visible"), default="hidden")
    parser.add_argument("--out", type=Path, help="a JSON Lines file for every article's variants")
    options = parser.parse_args(arguments)
    with plain_errors():
        settings = load_settings(PARAMS, summarizer=options.summarizer)
        if options.angles is not None:
            variants = settings.variants.model_copy(update={"angles": options.angles})
            settings = settings.model_copy(update={"variants": variants})
        writer = project_writer(settings, Task.of("logs", DatasetSettings(language=options.language)))
        (_follow_topics if options.macsum else _head)(writer, options)


def _head(writer: VariantWriter, options: argparse.Namespace) -> None:
    language, rows = options.language, read_articles(options.file, DatasetSettings())
    usable = [(key, x) for key, x in rows if x.title and language_of(story(x.body), language) == language]
    require(bool(usable), f"{options.file} has no article with a title in the language {language}")
    doc_ids, documents = zip(*usable[: options.articles], strict=True)
    sources = [Source(each.title * (options.title == "visible"), each.body) for each in documents]
    variants, seconds, _ = timed(lambda: writer.write(sources, max_characters=LIMIT))
    _save(options.out, doc_ids, variants)
    counts, figures = variant_counts(dict(enumerate(variants))), {}
    if options.title == "hidden":
        shown = [choose(own, (), language=language).headline for own in variants]
        openings = [" ".join(story(each.body).split()[:FIRST_WORDS]) for each in documents]
        ours, opening = (
            np.array(
                [_rouge(text, each.title, language) for text, each in zip(texts, documents, strict=True)]
            )
            for texts in (shown, openings)
        )
        figures = {
            "rouge_1": ours.mean(),
            "rouge_1_interval": _interval(ours),
            "over_first_words": (ours - opening).mean(),
            "over_first_words_interval": _interval(ours - opening),
        }
    report(
        "headlines",
        **figures,
        **counts,
        untitled_or_in_another_language=len(rows) - len(usable),
        articles_with_a_variant=sum(any(not each.rejected for each in own[:-1]) for own in variants),
        seconds_an_article=seconds / len(documents),
    )


def _follow_topics(writer: VariantWriter, options: argparse.Namespace) -> None:
    """`as_a_reader` chooses among the variants that all readers share. `copy` is the topic's own words."""
    articles = []
    for each in json.loads(options.file.read_bytes()):
        titles = {x["control_attribute"]["topic"]: x["title"] for x in each["references"]}
        titles.pop("", None)
        articles += [("\n\n".join(each["source"]), titles)] * (len(titles) > 1)
    asked = [(body, topic, titles) for body, titles in articles[: options.articles] for topic in titles]
    cues = [tuple(cue.strip() for cue in topic.split(",") if cue.strip()) for _, topic, _ in asked]
    shown = {"copy": [" ".join(own) for own in cues]}
    for name, is_named in (("as_a_reader", False), ("named", True)):
        sources = [Source("", row[0], cues=own * is_named) for row, own in zip(asked, cues, strict=True)]
        variants = writer.write(sources, max_characters=LIMIT)
        shown[name] = [choose(*each, language="en").headline for each in zip(variants, cues, strict=True)]
    _save(options.out, [topic for _, topic, _ in asked], variants)
    for name, texts in shown.items():
        own = np.array(
            [_rouge(text, titles[topic]) for text, (_, topic, titles) in zip(texts, asked, strict=True)]
        )
        others = [
            fmean(_rouge(text, title) for other, title in titles.items() if other != topic)
            for text, (_, topic, titles) in zip(texts, asked, strict=True)
        ]
        bounds = _interval(own - others, [body for body, _, _ in asked])
        report(
            "macsum",
            headline=name,
            topics=len(asked),
            own=own.mean(),
            margin=(own - others).mean(),
            interval=bounds,
        )


def _save(path: Path | None, keys: Sequence[str], variants: Sequence[Sequence[Variant]]) -> None:
    if path:
        rows = (
            {"id": key, "variants": [x._asdict() for x in own]}
            for key, own in zip(keys, variants, strict=True)
        )
        write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def _rouge(headline: str, title: str, language: str = "en") -> float:
    return rouge_1(ScoredText(headline, language), ScoredText(title, language))


def _interval(values: np.ndarray, articles: Sequence[str] = ()) -> list[float]:
    bounds = interval(values, readers=(), articles=articles or list(map(str, range(len(values)))), seed=0)
    return [round(bound, 3) for bound in bounds or ()]
