import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.evaluation.metrics.accuracy import repeats
from perducer_core.text.facts import Facts

ARTICLE = (
    "Storm hits Norway\n\nThe U.S. envoy Zoë O'Brien said that 4,200 homes near Bergen's port lost power. "
    "Three of the twenty-five ferries ran, at 2.50 euros a head. On May 5 300 people left."
)


def invented(summary, article=ARTICLE, language="en"):
    return Facts(article, language=language).invented(summary)


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("", []),
        ("Blackout hits Bergen", []),
        ("Blackout hits Oslo", ["Oslo"]),
        ("Oslo loses power", ["Oslo"]),
        ("Envoy meets Brown", ["Brown"]),
        ("Power is out. Thousands wait: Officials apologize", []),
        ("Gales Could Leave Bergen Without Lights", []),
        ("Gales Could Leave Oslo Without Lights", ["Oslo"]),
        ("GALES BATTER BERGEN AND OSLO", ["OSLO"]),
        ("WHO warns iPhone owners", ["WHO", "iPhone"]),
        ("Gales close Norway’s ports, says US envoy Zoe O’Brien", []),
        ("Gales close Sweden's ports, says U.K. envoy", ["Sweden", "UK"]),
        ("Gales hit Berg", ["Berg"]),
    ],
)
def test_names(summary, expected):
    assert invented(summary) == expected


@pytest.mark.parametrize(
    "number", ["4200", "4 200", "4\u202f200", "4.200", "٤٢٠٠", "2.5", "2,5", "3", "25", "300"]
)
def test_a_number_is_known_by_its_value(number):
    assert invented(f"about {number} of them") == []


@pytest.mark.parametrize("number", ["200", "4", "42", "4.2", "42,000", "250", "٤٣٠٠", "seven", "twenty-six"])
def test_another_number_is_invented(number):
    assert invented(f"about {number} of them") == [number]


def test_lakhs_and_the_pronoun_one():
    assert invented("no one paid 150,000", "a fee of 1,50,000 rupees") == []


@pytest.mark.parametrize(
    ("language", "article", "summary", "expected"),
    [
        ("ru", "Шторм пришёл в Москву", "Буря в Москве и Казани", ["Казани"]),
        ("nb", "Uvær i Norge", "Storm stenger Norges veier til Sverige", ["Sverige"]),
        ("de", "Sturm in Bonn", "Ein Unwetter trifft Bonn und die NATO", ["NATO"]),
        ("zh", "风暴造成4200户停电", "4,200户停电，17人受伤", ["17"]),
    ],
)
def test_other_languages(language, article, summary, expected):
    assert invented(summary, article, language) == expected


@given(st.text("aAsSéЖ019٤ ,.'-\n", max_size=30), st.sampled_from(["en", "nb"]))
def test_an_article_invents_nothing_about_itself(text, language):
    assert invented(text, text, language) == []


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Storm storms hit Bergen", True),
        ("Price of oil rises as the price of oil is freed", True),
        ("Trains halt. Trains halt.", True),
        ("Шторм шторм", True),
        ("Storm follows storm, day after day", False),
        ("They went to Oslo. Oslo was cold.", False),
        ("A 1-1 draw before 1,000,000 fans", False),
        ("He had had enough of the rain of the north", False),
        ("", False),
    ],
)
def test_repetition(summary, expected):
    assert repeats(summary, language="en") is expected
