"""A new reader's headlines for real articles, with the title hidden, scored against the editor's."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.harness import report, require, timed
from perducer_core.core.errors import plain_errors
from perducer_core.core.files import write_text
from perducer_core.core.settings import DatasetSettings, load_settings
from perducer_core.core.task import Task
from perducer_core.metrics.accuracy import ScoredText, rouge_1
from perducer_core.metrics.bootstrap import interval
from perducer_core.report.rows import variant_counts
from perducer_core.serving.inputs import read_articles
from perducer_core.summarizers.load import decoding_of
from perducer_core.summarizers.variants.check import refusal
from perducer_core.summarizers.variants.choose import choose, uses_variants
from perducer_core.summarizers.variants.write import VariantWriter
from perducer_core.text.story import story

PARAMS = Path(__file__).parent.parent / "params.yaml"
FIRST_WORDS = 12


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks headlines", description=__doc__)
    parser.add_argument("file", type=Path, help="a table with title and body; a saved page has its own title")
    parser.add_argument("--articles", type=int, help="how many to take, from the first")
    parser.add_argument("--angles", type=int, help="in place of params.yaml's `variants.angles`")
    parser.add_argument("--out", type=Path, help="a JSON Lines file for every article's variants")
    options = parser.parse_args(arguments)
    with plain_errors():
        run(options.file, options.articles, options.angles, options.out)


def run(file: Path, most: int | None, angles: int | None, out: Path | None) -> None:
    settings, task = load_settings(PARAMS), Task.of("logs", DatasetSettings())
    entry, limit = settings.summarizers[settings.summarizer], task.character_limit(settings.max_characters)
    require(uses_variants(settings.writing, entry.backend, task), f"{PARAMS} does not write variants")
    rows = [(doc_id, each.title, story(each.body)) for doc_id, each in read_articles(file, DatasetSettings())]
    usable = [row for row in rows if row[1] and not (refusal(row[2], "en") or "").startswith("language")]
    require(bool(usable), f"{file} has no English article with a title")
    doc_ids, titles, bodies = zip(*usable[:most], strict=True)

    options = settings.variants.model_copy(update={} if angles is None else {"angles": angles})
    writer = VariantWriter(entry, decoding_of(settings, task), options)
    variants, seconds, _ = timed(lambda: writer.write(bodies, max_characters=limit))
    shown = [choose(own, (), language="en").headline for own in variants]
    ours = _rouge(shown, titles)
    opening = _rouge([" ".join(body.split()[:FIRST_WORDS]) for body in bodies], titles)
    counts = variant_counts(dict(enumerate(variants)))
    if out:
        lines = (
            {
                "doc_id": doc_id,
                "title": title,
                "shown": headline,
                "variants": [each._asdict() for each in own],
            }
            for doc_id, title, headline, own in zip(doc_ids, titles, shown, variants, strict=True)
        )
        write_text(out, "".join(json.dumps(line) + "\n" for line in lines))
    report(
        "headlines",
        model=entry.model,
        articles=len(bodies),
        untitled_or_not_english=len(rows) - len(usable),
        rouge_1=ours.mean(),
        rouge_1_interval=_interval(ours),
        first_words_rouge_1=opening.mean(),
        over_first_words=(ours - opening).mean(),
        over_first_words_interval=_interval(ours - opening),
        within_limit=fmean(len(each) <= (limit or len(each)) for each in shown),
        two_angles=counts["articles_with_two_angles"] / len(bodies),
        variants_an_article=counts["passed"] / len(bodies),
        fallbacks=counts["fallbacks"],
        rejected=counts["rejected"],
        seconds_an_article=seconds / len(bodies),
    )


def _rouge(headlines: Sequence[str], titles: Sequence[str]) -> np.ndarray:
    pairs = zip(headlines, titles, strict=True)
    return np.array(
        [rouge_1(ScoredText(headline, "en"), ScoredText(title, "en")) for headline, title in pairs]
    )


def _interval(values: np.ndarray) -> list[float]:
    bounds = interval(values, readers=(), articles=list(map(str, range(len(values)))), seed=0)
    return [round(bound, 3) for bound in bounds or ()]
