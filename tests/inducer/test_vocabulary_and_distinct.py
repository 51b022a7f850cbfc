import pytest

from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.inducer.vocabulary import build_vocabulary, choose_vocabulary
from perducer_core.text.phrases.cues import cue_candidates, distinct_first


def test_near_duplicates_move_to_the_end_and_none_is_lost():
    phrases = [
        "bridge repairs",
        "bridge",
        "repaired bridges",
        "school bus",
        "the bus",
        "free school meals",
        "of",
    ]
    assert distinct_first(phrases, language="en") == [0, 3, 5, 1, 2, 4, 6]
    assert distinct_first(phrases, language="en", top=2) == [0, 3, 1, 2, 4, 5, 6]


def test_gold_phrases_come_before_a_documents_own():
    chosen = choose_vocabulary([["tide", "wall"], ["wall"]], [["quay"], ["quay", "dock"], ["quay"]], size=3)
    assert chosen == ["wall", "tide", "quay"]


def test_a_fold_learns_from_its_own_targets_alone():
    documents = {"a": Document("", "Ferry fares rise."), "b": Document("", "Zebras escape.")}
    own = Event("summarize", "a", "Fares rise")
    pool = [
        Trajectory(0, "u", (own, Event("click", "b"))),
        Trajectory(0, "u", (Event("summarize", "b", "Zebras loose", spliced=True), own)),
        Trajectory(0, "v", (Event("summarize", "a", "Ferry fares"),)),
        Trajectory(1, "u", (Event("summarize", "b", "Zebras escape"),)),
    ]
    vocabulary, gold, kept = build_vocabulary(pool, documents, size=50, language="en")
    assert {"zebras" in vocabulary.filter(fold=fold)["phrase"]: fold for fold in (0, 1)} == {
        False: 0,
        True: 1,
    }
    assert gold["summary"].to_list() == ["Fares rise", "Ferry fares", "Zebras escape"]
    assert kept.filter(fold=0).rows() == [(0, "a", ["fares", "ferry", "rise"], [1, 1, 1], [1.0, 0.5, 0.5])]


def test_a_longer_form_of_an_earlier_word_is_a_near_duplicate():
    assert distinct_first(["tower", "fifteenth-century towers", "hall"], language="en") == [0, 2, 1]


def test_offered_phrases_keep_names_and_quantities_whole():
    sentence = "The Paper Lantern, Ida said, won 4,200 pounds in 1990 at ice hockey finals."
    offered = cue_candidates(["ice hockey finals", "pounds"], [sentence], language="en")
    longer = ["ice hockey finals", "hockey finals", "paper lantern", "4,200 pounds"]
    assert [phrase for phrase in offered if " " in phrase] == longer
    assert [phrase for phrase in offered if " " not in phrase] == ["pounds", "finals"]


def test_no_date_address_or_bare_number_is_offered():
    sentence = "Last week Korvane Steel could lose 900 staff on Monday, said example.com/news."
    seeded = ["last week", "korvane steel", "staff", "monday", "example.com/news"]
    offered = cue_candidates(seeded, [sentence], language="en")
    assert offered == ["korvane steel", "staff", "steel", "900 staff", "korvane"]
    assert cue_candidates([], ["Brua koster 80 millioner."], language="nb") == [
        "brua",
        "koster",
        "millioner",
    ]


@pytest.mark.slow
def test_workers_build_the_same_tables_as_one_process(monkeypatch, tmp_path):
    documents = {
        str(n): Document("", f"Ferry {n} calls at {'old ' * n}quays. Fares rise.") for n in range(40)
    }
    pool = [Trajectory(0, "u", tuple(Event("summarize", n, f"Fares on ferry {n}") for n in documents))]
    alone = build_vocabulary(pool, documents, size=50, language="en")
    monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr("perducer_core.core.parallel.usable_cores", lambda: 2)
    monkeypatch.setattr("perducer_core.inducer.vocabulary._PARALLEL_CHARACTERS", 0)
    monkeypatch.setattr("perducer_core.inducer.vocabulary._CHUNK", 10)
    monkeypatch.setattr("perducer_core.inducer.vocabulary._PARALLEL_TEXTS", 2)
    together = build_vocabulary(pool, documents, size=50, language="en")
    assert [table.rows() for table in together] == [table.rows() for table in alone]
