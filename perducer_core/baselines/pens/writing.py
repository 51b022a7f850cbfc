"""The trained generator's summaries, stored as they are written."""

import json
import time
from collections.abc import Sequence

from perducer_core.baselines.fitting import folder_digest, weights_digest
from perducer_core.baselines.pens.decoding import search
from perducer_core.baselines.pens.examples import Corpus, Example
from perducer_core.baselines.pens.network import PointerGenerator
from perducer_core.baselines.recommenders.vocabulary import END
from perducer_core.cache import Cache
from perducer_core.graph.queries import Query
from perducer_core.seeds import digest
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.load import decoding_of

_BATCH = 32


def write(
    network: PointerGenerator, corpus: Corpus, queries: Sequence[Query], *, beams: int
) -> dict[int, Reply]:
    examples = [Example(query.doc_id, events=query.history) for query in queries]
    keys = [digest(each) for each in examples]
    by_key = dict(zip(keys, examples, strict=True))

    def compute(chunk: list[str]) -> list[bytes]:
        started = time.perf_counter()
        batch = [by_key[key] for key in chunk]
        written = search(network, *corpus.inputs(batch), beams=beams, max_tokens=corpus.max_tokens).tolist()
        seconds = (time.perf_counter() - started) / len(batch)
        return [json.dumps([ids, seconds]).encode() for ids in written]

    identity = (
        corpus.study.fingerprint,
        corpus.identity,
        weights_digest(network),
        folder_digest("pens"),
        beams,
    )
    stored = Cache("pens", *identity).map(keys, compute, chunk=_BATCH)
    return {
        query.query_id: _reply(corpus, query.doc_id, *json.loads(each))
        for query, each in zip(queries, stored, strict=True)
    }


def _reply(corpus: Corpus, doc_id: str, ids: list[int], seconds: float) -> Reply:
    article = corpus.article(doc_id)
    decoding = decoding_of(corpus.study.settings, corpus.study.task)
    text = clean(article.text(article.words(ids)), decoding, cut_off=END not in ids)
    return Reply(text, None if text else "empty", prompt_tokens=len(article.ids), seconds=seconds)
