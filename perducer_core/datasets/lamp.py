"""LaMP (Salemi et al. 2023), tasks 4 and 5: headlines and paper titles, with their writers' profiles."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import ijson
import polars as pl
from pydantic import AliasChoices, Field, ValidationError
from tqdm import tqdm

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.tables import QUESTIONS
from perducer_core.datasets.corpus import PAIR, Corpus, clean, of_texts, text_id
from perducer_core.datasets.published import DOCS, Id, R, Record

PARTS = ("test", "dev", "train")  # Of two questions on one text, the more carefully held out is kept.
FILE = re.compile(r"(train|dev|test)_(questions|outputs)\.json", re.IGNORECASE)
_PROMPTS = {
    "LaMP_4": "Generate a headline for the following article:",
    "LaMP_5": "Generate a title for the following abstract of a paper:",
}


class _Item(Record):
    text: str | None = Field(validation_alias=AliasChoices("text", "abstract"))
    title: str | None
    date: str | int | None = None  # a day as 2017-03-04, or a year


class _Question(Record):
    id: Id
    input: str
    profile: list[_Item]


class _Gold(Record):
    id: Id
    output: str


def read_lamp(paths: Sequence[Path]) -> Corpus:
    """A profile's events have the partition "profile".

    LaMP names no writer. Two questions have the same one if their profiles are equal, or if they are in
    one file and each one's profile holds the other's text in place of its own.
    """
    files = {path.name.lower(): path for path in paths}
    if len(files) < len(paths):
        raise PerDucerError(
            f"{paths[0]}: another LaMP file here has its name. Give each task its own folder."
        )
    train, *held_out = (f"{part}_questions.json" in files for part in reversed(PARTS))
    if not (train and any(held_out)):
        raise PerDucerError(
            f"{paths[0].parent}: LaMP needs train_questions.json, and the dev or test questions beside it. "
            f"{DOCS} says where to get them."
        )
    bodies: dict[str, str] = {}
    profiles: dict[str, list[tuple[str, str | None]]] = {}
    writers: dict[str, str] = {}  # by a hash of a profile, or of its texts and its question's
    questions, events = [], []

    def document(text: str | None) -> str:
        bodies.setdefault(doc_id := text_id(text or ""), text or "")
        return doc_id

    for part in PARTS:
        for task, question, gold in _questions(files, part):
            items = sorted(question.profile, key=lambda item: str(item.date or ""))
            profile = [(document(item.text), item.title) for item in items]
            doc_id = document(question.input)
            keys = digest(sorted(map(str, profile)))[:12], digest(part, sorted({doc_id, *dict(profile)}))
            user_id = next((writers[key] for key in keys if key in writers and profile), keys[0])
            writers |= dict.fromkeys(keys, user_id)
            profiles.setdefault(user_id, profile)
            questions.append((task, part, question.id, user_id, doc_id, gold))
            events.append((user_id, doc_id, "summarize" if gold else "click", gold, part))
    asked = {event[:2] for event in events}
    events += [
        (user_id, doc_id, "summarize", title, "profile")
        for user_id, profile in profiles.items()
        for doc_id, title in profile
        if (user_id, doc_id) not in asked
    ]
    shard = of_texts(events, *PAIR, "action", "summary", "partition")
    corpus = clean("lamp", of_texts(bodies.items(), "doc_id", "body"), [shard], Counter())
    return replace(corpus, questions=pl.DataFrame(questions, QUESTIONS, orient="row"))


def _questions(files: dict[str, Path], part: str) -> Iterator[tuple[str, _Question, str | None]]:
    """Each one's task, itself with only the text as its input, and its answer if that is public."""
    if not (path := files.get(f"{part}_questions.json")):
        return
    outputs = files.get(f"{part}_outputs.json")
    if not outputs and part != "test":
        raise PerDucerError(f"{path}: it needs {part}_outputs.json beside it. {DOCS} says where to get it.")
    golds = {each.id: each.output for each in _records(outputs, "golds.item", _Gold)} if outputs else {}
    for number, question in enumerate(_records(path, "item", _Question), 1):
        task = next((name for name, prompt in _PROMPTS.items() if question.input.startswith(prompt)), None)
        if task is None:
            raise PerDucerError(
                f"{path}, entry {number}: its input asks for neither a headline nor a paper's title. "
                "Use the files of LaMP's task 4 or 5."
            )
        if outputs and question.id not in golds:
            raise PerDucerError(
                f"{path}, entry {number}: {outputs.name} has no output with the id {question.id!r}. "
                "Download both files from the same task and split."
            )
        text = question.input.removeprefix(_PROMPTS[task])
        yield task, question.model_copy(update={"input": text}), golds.get(question.id)


def _records(path: Path, prefix: str, kind: type[R]) -> Iterator[R]:
    """A file can be over a gigabyte of repeated profiles, so it is streamed."""
    number = 0
    try:
        with path.open("rb") as file:
            file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
            entries = tqdm(ijson.items(file, prefix), desc=path.name, unit="entry", delay=2, mininterval=2)
            for number, entry in enumerate(entries, 1):  # noqa: B007
                yield kind.model_validate(entry)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise PerDucerError(
            f"{path}, entry {number}: {place}: {problem['msg']}. {DOCS} says where LaMP's files are."
        ) from error
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise PerDucerError(
            f"{path}, entry {number + 1}: it is not whole JSON in UTF-8. Download the file again."
        ) from error
    if not number:
        raise PerDucerError(f"{path}: it has no entries. {DOCS} says where LaMP's files are.")
