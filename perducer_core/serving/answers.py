"""Answering many readers at once, each from a history that is given whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tqdm import tqdm

from perducer_core.core.settings import MAX_RANKING
from perducer_core.inducer.attributions import DRIVERS_SHOWN, LEAST_FALL
from perducer_core.serving.engine import Engine, in_blocks
from perducer_core.serving.inputs import Asked, Histories
from perducer_core.serving.writing import SummaryRequest
from perducer_core.summarizers.variants.choose import Variant, covered_cues, scores
from perducer_core.text.words import lower

Answer = dict[str, Any]
"""The fields of a Summary and of a Highlight; and if asked for, variants, explanation and choice."""


def answer_all(
    engine: Engine,
    asked: Sequence[Asked],
    histories: Histories,
    *,
    k: int | None,
    max_characters: int | None,
    explain: bool,
    list_variants: bool,
) -> Iterator[Answer]:
    """In the order asked, a block at a time."""
    for block in in_blocks(
        list(zip(asked, _orders(engine, asked, histories, k=k), strict=True)), label="summaries"
    ):
        orders = [order for _, order in block]
        summaries = engine.writer.summarize(orders, max_characters=max_characters)
        answers = [
            summary._asdict() | engine.writer.highlight(order)._asdict()
            for summary, order in zip(summaries, orders, strict=True)
        ]
        if list_variants or (explain and engine.writer.has_variants):
            offered = engine.writer.variants(orders, max_characters=max_characters)
            for answer, order, own in zip(answers, orders, offered, strict=True):
                if list_variants:
                    answer["variants"] = [each._asdict() for each in own]
                if explain:
                    answer["choice"] = _choice(own, order, language=engine.manifest.task.language)
        for (each, order), answer in zip(block, answers, strict=True):
            yield answer | (
                {"explanation": _explanation(engine, each, order.cues, histories)} if explain else {}
            )


def _orders(
    engine: Engine, asked: Sequence[Asked], histories: Histories, *, k: int | None
) -> list[SummaryRequest]:
    """Reader by reader, so that each history is encoded once and one state is held at a time."""
    engine.seed([*histories.documents.values(), *(each.document for each in asked)])
    rows = defaultdict(list)
    for row, each in enumerate(asked):
        rows[each.user_id].append(row)
    orders: dict[int, SummaryRequest] = {}
    for user_id in tqdm(rows, desc="keyphrases", unit="reader", delay=2, leave=False, disable=len(rows) < 2):
        engine.observe(state := engine.new_reader(), histories.events.get(user_id, ()), histories.documents)
        own = [(state, asked[row].document, asked[row].variants) for row in rows[user_id]]
        orders.update(zip(rows[user_id], engine.orders(own, k=k), strict=True))
    for row, each in enumerate(asked):
        if cues := list(dict.fromkeys(lower(" ".join(cue.split())) for cue in each.cues))[: k or MAX_RANKING]:
            orders[row] = orders[row]._replace(cues=cues, generic=[], is_named=True)
    return [orders[row]._replace(summary=each.summary) for row, each in enumerate(asked)]


def _choice(variants: Sequence[Variant], order: SummaryRequest, *, language: str) -> list[dict[str, Any]]:
    return [
        {
            "headline": variant.headline,
            "score": None if score is None else round(score, 3),
            "cues": covered_cues(variant, order.cues, language=language),
        }
        for variant, score in scores(variants, order.cues, generic=order.generic, language=language)
    ]


def _explanation(engine: Engine, asked: Asked, cues: list[str], histories: Histories) -> list[dict[str, Any]]:
    """For each cue, the past events that lift it most: the same ones that the report would name."""
    if asked.cues or not cues:
        return []
    events = histories.events.get(asked.user_id, ())
    # No table's id is empty, so the article cannot be mistaken for one of the history's.
    documents = {event.doc_id: histories.documents[event.doc_id] for event in events} | {"": asked.document}
    behind = defaultdict(list)
    for cue, index, size in sorted(
        engine.explain(events, "", documents, k=len(cues)), key=lambda fall: -fall.size
    ):
        if size >= LEAST_FALL:
            event = events[index]
            behind[cue].append(
                {
                    "events_ago": len(events) - index,
                    "action": event.action,
                    "doc_id": event.doc_id,
                    "title": documents[event.doc_id].title,
                    "summary": event.summary,
                    "effect": round(size, 3),
                }
            )
    return [{"cue": cue, "events": behind[cue][:DRIVERS_SHOWN]} for cue in cues]
