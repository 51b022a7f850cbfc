import gzip
from datetime import datetime

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets import mind
from perducer_core.datasets.load import read_corpus

MONDAY, TUESDAY = "11/11/2019 2:14:46 PM", "11/12/2019 12:05:00 AM"


def news(doc_id, title="A title", abstract="An abstract."):
    return f"{doc_id}\tsports\tgolf\t{title}\t{abstract}\tpage\t[]\t[]\n"


@pytest.fixture
def read(folder):
    def write_and_read(*impressions, articles=None, split="train"):
        (folder / split).mkdir(exist_ok=True)
        (folder / split / "news.tsv").write_text("".join(articles or [news(f"N{n}") for n in range(1, 6)]))
        rows = ("\t".join([str(n), *fields]) + "\n" for n, fields in enumerate(impressions))
        (folder / split / "behaviors.tsv").write_text("".join(rows))
        return read_corpus(folder)

    return write_and_read


def steps(corpus):
    return corpus.events.select("user_id", "doc_id", "action").rows()


def test_quotation_marks_are_text_and_an_empty_abstract_leaves_the_title(read):
    articles = [news("N1", '"Fore', '"Look out," she said'), news("N2", 'Par 3"', "")]
    corpus = read(("U1", MONDAY, "", "N1-1 N2-0"), articles=articles)
    assert corpus.format == "mind"
    assert corpus.documents.rows() == [
        ("N1", '"Fore', '"Look out," she said', "sports"),
        ("N2", 'Par 3"', 'Par 3"', "sports"),
    ]
    assert steps(corpus) == [("U1", "N1", "click"), ("U1", "N2", "skip")]
    assert corpus.dropped == {}


@pytest.mark.parametrize("shard_users", [1, 1000])
def test_a_history_counts_once_and_comes_first(read, monkeypatch, shard_users):
    monkeypatch.setattr(mind, "_SHARD_USERS", shard_users)
    corpus = read(
        ("U2", TUESDAY, "N2 N1 N2", "N4-0"), ("U1", TUESDAY, "N5", "N1-1"), ("U2", MONDAY, "N2 N1 N2", "N3-1")
    )
    assert corpus.events.select("user_id", "doc_id", "action", "time").rows() == [
        ("U1", "N5", "click", datetime(2019, 11, 11, 14, 14, 45)),
        ("U1", "N1", "click", datetime(2019, 11, 12, 0, 5)),
        ("U2", "N2", "click", datetime(2019, 11, 11, 14, 14, 44)),
        ("U2", "N1", "click", datetime(2019, 11, 11, 14, 14, 45)),
        ("U2", "N3", "click", datetime(2019, 11, 11, 14, 14, 46)),
        ("U2", "N4", "skip", datetime(2019, 11, 12, 0, 5)),
    ]
    assert corpus.dropped == {"repeated_click": 4}


def test_a_history_that_lists_an_earlier_impressions_click_does_not_move_it(read):
    corpus = read(("U1", MONDAY, "", "N2-0 N1-1"), ("U1", TUESDAY, "N1", ""))
    assert steps(corpus) == [("U1", "N2", "skip"), ("U1", "N1", "click")]
    assert corpus.dropped == {"repeated_click": 1}


def test_unlabelled_impressions_are_counted_and_their_history_is_kept(read):
    corpus = read(("U1", MONDAY, "N1", "N2 N3"))
    assert steps(corpus) == [("U1", "N1", "click")]
    assert corpus.dropped == {"unlabelled_impression": 2}


def test_splits_are_pooled_and_may_be_packed(read, folder):
    read(("U1", MONDAY, "N1", "N2-1"))
    plain = folder / "train/behaviors.tsv"
    plain.with_suffix(".tsv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    corpus = read(("U1", TUESDAY, "N1", "N3-1"), split="dev")
    assert corpus.events["doc_id"].to_list() == ["N1", "N2", "N3"]
    assert corpus.dropped == {"repeated_click": 1, "repeated_document": 5}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (("U1", MONDAY, "N1-1"), "4 fields where MIND has 5"),
        (("U1", "13/11/2019 2:14:46 PM", "", "N1-1"), "'13/11/2019 2:14:46 PM' is not a time"),
        (("U1", MONDAY, "", "N1-1 N2-10"), "'N2-10' ends in neither"),
        (("U1", MONDAY, "", "N1-1 N2-"), "'N2-' ends in neither"),
        ((" ", MONDAY, "", "N1-1"), "the id is blank"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, fields, message):
    with pytest.raises(PerDucerError, match=f"behaviors.tsv, line 2: {message}"):
        read(("U1", MONDAY, "", "N1-1"), fields)


def test_behaviors_need_their_news(folder):
    (folder / "behaviors.tsv").write_text(f"1\tU1\t{MONDAY}\t\tN1-1\n")
    with pytest.raises(PerDucerError, match=r"needs a news\.tsv"):
        read_corpus(folder)
