"""Any summarizer, with any system's cues in its prompt."""

from pathlib import Path

from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.options import read_options
from perducer_core.core.settings import FrozenEntry, Section
from perducer_core.summarizers.load import decoding_of, open_summarizer
from perducer_core.summarizers.prompts import BUILT_IN
from perducer_core.summarizers.systems import Rankings, cued_requests


def run(
    fold_data: FoldData, entry: FrozenEntry, rankings: Rankings, *, templates: Path = BUILT_IN
) -> Predictions:
    settings = fold_data.settings
    read_options(Section, entry)  # It has none, so any is an error.
    decoding, summarizer = decoding_of(settings, fold_data.task), settings.summarizer_of(entry)
    requests = cued_requests(fold_data.documents, fold_data.queries, rankings, k=settings.k)
    ids = [query.query_id for query in fold_data.queries]
    return Predictions(
        dict(zip(ids, open_summarizer(summarizer, decoding, prompts=templates).write(requests), strict=True)),
        cues={query_id: request.cues for query_id, request in zip(ids, requests, strict=True)},
    )
