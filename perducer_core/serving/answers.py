"""Answering many readers at once, each from a history that is given whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tqdm import tqdm

from perducer_core.core.settings import MAX_RANKING
from perducer_core.inducer.attributions import EVENTS_SHOWN, LEAST_FALL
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
    requests = _requests(engine, asked, histories, k=k)
    for rows in in_blocks(range(len(asked)), label="summaries"):
        block = [requests[row] for row in rows]
        summaries = engine.writer.summarize(block, max_characters=max_characters)
        listed = list_variants or (explain and engine.writer.has_variants)
        offered = engine.writer.variants(block, max_characters=max_characters) if listed else []
        for place, (row, request) in enumerate(zip(rows, block, strict=True)):
            answer = summaries[place]._asdict() | engine.writer.highlight(request)._asdict()
            if list_variants:
                answer["variants"] = [each._asdict() for each in offered[place]]
            if explain and listed:
                answer["choice"] = _choice(offered[place], request, language=engine.manifest.task.language)
            if explain:
                answer["explanation"] = _explanation(engine, asked[row], request.cues, histories)
            yield answer


def _requests(
    engine: Engine, asked: Sequence[Asked], histories: Histories, *, k: int | None
) -> dict[int, SummaryRequest]:
    """Reader by reader, so that each history is encoded once and one state is held at a time."""
    engine.seed([*histories.documents.values(), *(each.document for each in asked)])
    rows = defaultdict(list)
    for row, each in enumerate(asked):
        rows[each.user_id].append(row)
    requests: dict[int, SummaryRequest] = {}
    for user_id in tqdm(rows, desc="keyphrases", unit="reader", delay=2, leave=False, disable=len(rows) < 2):
        engine.observe(state := engine.new_reader(), histories.events.get(user_id, ()), histories.documents)
        own = engine.requests([(state, asked[row]) for row in rows[user_id]], k=k)
        requests.update(zip(rows[user_id], own, strict=True))
    for row, each in enumerate(asked):
        if cues := list(dict.fromkeys(lower(" ".join(cue.split())) for cue in each.cues))[: k or MAX_RANKING]:
            requests[row] = requests[row]._replace(cues=cues, generic=[], is_named=True)
    return requests


def _choice(variants: Sequence[Variant], request: SummaryRequest, *, language: str) -> list[dict[str, Any]]:
    return [
        {
            "headline": variant.headline,
            "score": None if score is None else round(score, 3),
            "cues": covered_cues(variant, request.cues, language=language),
        }
        for variant, score in scores(variants, request.cues, generic=request.generic, language=language)
    ]


def _explanation(engine: Engine, asked: Asked, cues: list[str], histories: Histories) -> list[dict[str, Any]]:
    """For each cue, the past events that lift it most: the same ones that the report would name."""
    if asked.cues or not cues:
        return []
    events = histories.events.get(asked.user_id, ())
    # No table's id is empty, so the article cannot be mistaken for one of the history's.
    documents = {event.doc_id: histories.documents[event.doc_id] for event in events} | {"": asked.document}
    found = engine.explain(events, documents, k=len(cues))
    behind = defaultdict(list)
    for cue, index, fall in sorted(found, key=lambda each: -each.fall):
        if fall >= LEAST_FALL:
            event = events[index]
            behind[cue].append(
                {
                    "events_ago": len(events) - index,
                    "action": event.action,
                    "doc_id": event.doc_id,
                    "title": documents[event.doc_id].title,
                    "summary": event.summary,
                    "effect": round(fall, 3),
                }
            )
    return [{"cue": cue, "events": behind[cue][:EVENTS_SHOWN]} for cue in cues]
