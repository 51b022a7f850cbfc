"""The worked examples that set the house style: a file's, or a data set's own."""

import json
import random
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from perducer_core.core import paths, tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_text
from perducer_core.core.settings import Settings
from perducer_core.core.task import Task
from perducer_core.datasets.table.cells import read_cells
from perducer_core.datasets.table.headings import Columns
from perducer_core.graph.documents import read_documents
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.text.facts import Facts
from perducer_core.text.markup import plain_text
from perducer_core.text.sentences import breaks_off, sentences
from perducer_core.text.story import story
from perducer_core.text.words import words

FILE = "examples.jsonl"
"""The default ones, among the prompts. An export keeps its own under the same name."""

OPENING = 900  # characters, or about 150 words, from which a main headline is written
MOST = 6  # of each kind. More slow every headline down.


class Example(NamedTuple):
    title: str  # the headline that is wanted
    body: str
    story: str = ""  # If the body is one passage, the title of its article. It is then an angle's example.

    @property
    def opening(self) -> str:
        return _opening_of(self.body)


@cache
def _opening_of(body: str) -> str:
    return opening(sentences(story(body), "en"))


def opening(found: Sequence[str]) -> str:
    """The first whole sentences. A model would finish one that breaks off."""
    whole = [each for each in found if not breaks_off(each)] or found
    ends = accumulate(len(each) + 1 for each in whole)
    fitting = [each for each, end in zip(whole, ends, strict=True) if end <= OPENING]
    return " ".join(fitting) or whole[0][:OPENING]


def read_examples(path: Path) -> list[Example]:
    if not path.is_file():
        raise PerDucerError(
            f"{path}: no such file. `variants.examples` takes titles, summaries, or the name of a table in "
            f"{path.parent} with a title and a body column."
        )
    table = read_cells(path, Columns(["title", "body"], ["story"], {})).whole(["title", "body"])
    rows = table.rows.fill_null("").iter_rows(named=True)
    found = [Example(*(plain_text(row.get(name, "")).strip() for name in Example._fields)) for row in rows]
    for row, each in enumerate(found):
        if not (words(each.title) and words(each.body)):
            raise table.fault(row, "an example needs a title and a body. Fill them in, or delete the row.")
    return found


def write_examples(examples: Sequence[Example], path: Path) -> None:
    write_text(path, "".join(json.dumps(each._asdict(), ensure_ascii=False) + "\n" for each in examples))


def project_examples(settings: Settings, task: Task) -> list[Example]:
    """A data set's come from its training events, and never from an article that any query is about."""
    if (kind := settings.variants.examples) not in ("titles", "summaries"):
        return read_examples(paths.PROMPTS / kind)
    documents, asked = read_documents(), set(tables.read_table(paths.QUERIES, tables.QUERIES)["doc_id"])
    events = (each for own in read_trajectories(paths.TRAJECTORIES) for each in own.events)
    offered = {
        (each.doc_id, documents[each.doc_id].title if kind == "titles" else each.summary or "")
        for each in events
        if each.doc_id not in asked and (kind == "titles" or not each.surrogate)
    }
    limit, found = task.character_limit(settings.max_characters) or 0, {}
    for doc_id, title in random.Random(settings.seed).sample(sorted(offered), len(offered)):
        body = documents[doc_id].body
        # One with a name or a number from elsewhere would teach the model to invent them.
        if 0 < len(title) <= limit and not Facts(body, language=task.language).invented(title):
            found[doc_id] = Example(title, body)
        if len(found) == MOST:
            break
    if not found:
        raise PerDucerError(
            f"{paths.PARAMS}: `variants.examples` is {kind}, but no training article outside the queries has "
            f"one that fits. Use {'summaries' if kind == 'titles' else 'titles'}, or a file."
        )
    return list(found.values())
