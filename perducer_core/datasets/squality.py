"""SQuALITY (Wang et al. 2022): short stories, each summarized by four identified writers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from perducer_core.datasets.corpus import PAIR, Corpus, clean, of_texts
from perducer_core.datasets.published import Id, Record, read_records


class _Metadata(Record):
    passage_id: Id


class _Response(Record):
    worker_id: Id
    response_text: str | None


class _Question(Record):
    responses: list[_Response]


class _Story(Record):
    metadata: _Metadata
    document: str | None
    questions: list[_Question] = Field(min_length=1)


def read_squality(paths: Sequence[Path]) -> Corpus:
    stories = [story for path in paths for story in read_records(path, _Story)]
    documents = [(story.metadata.passage_id, story.document) for story in stories]
    # The first question asks for the plot. The others ask about details, so their answers are not summaries.
    events = [
        (response.worker_id, story.metadata.passage_id, "summarize", response.response_text)
        for story in stories
        for response in story.questions[0].responses
    ]
    summaries = of_texts(events, *PAIR, "action", "summary")
    return clean("squality", of_texts(documents, "doc_id", "body"), [summaries], Counter())
