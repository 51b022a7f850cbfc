import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.text.sentences import breaks_off, sentences, split


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "The son of Sgt. Dana Orrel was charged. |Nobody was hurt."),
        ("en", "Tarn beat No. 1 Kessler 71-68. |No. 1 Kessler had won 22. |He said no. |Then he left."),
        ("en", "Lt. Col. Ann Roe met Sen. Bo Li, R-Ariz., in Ft. Worth. |They left."),
        ("en", "Det. Insp. Roe, Cllr. Fox, Pte. Ash, Spc. Day and Atty. Gen. Bo met."),
        ("en", "The U.S. Senate met at 4 p.m. Monday. |It rose at 6 p.m. |The vote failed."),
        ("en", "He moved to the U.S. |He met J. K. Rowling and Calif. Gov. Kay on Jan. 5."),
        ("en", "It cost approx. 80 dollars, see Vol. 2. |It opens in May. |Ask me. |I am 30. |Ann is 28."),
        ("en", '"It is over." |"No," he said. |"Why?" she asked. |(It was.) |Fine.'),
        ("en", 'He said: "We lost. |Go home.\n\n|"We will be back," he said. |"Soon."'),
        ("en", "Mass. Gov. Kay went to Mass. |She left."),
        ("en", "A heading\n\n|It rose 3.5% at bbc.co.uk today."),
        ("en", "Sie kostet ca. 80 Euro und wird am 3. Mai eröffnet. |Der Termin steht."),
        (
            "de",
            "Zum 100. Geburtstag kam der 1. FC Köln, z. B. Dr. Roth. |Es war 2019. |Er wurde 80. |Er ging.",
        ),
        ("de", "„Es endete 3:1.“ |Köln jubelte."),
        ("fr", "« M. Dupont et Mme. Roy partent. » |Il pleut."),
        ("es", "La Dra. Paz viaja a EE. UU. el lunes. |¿Llueve?"),
        ("fi", "Hän tuli 3. toukokuuta. |Hän lähti."),
        ("ru", "На ул. Ленина жил проф. Иванов. |Он ушёл."),
        ("hi", "डॉ. राम आए। |वह गए।"),
        ("zh", "今天下雨。|他说：“明天晴。”|“好。”"),
        ("ja", "雨です。|晴れです。"),
    ],
)
def test_sentences_end_at_the_bars(language, marked):
    assert split(marked.replace("|", ""), language) == [each.strip() for each in marked.split("|")]


@given(st.lists(st.sampled_from([*"aA1.!?。雨\"“”»'() \n", "Sgt. ", "me. ", "\n\n"])).map("".join))
def test_no_character_is_lost(text):
    found = split(text, "en")
    assert all(found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_the_cached_sentences_are_the_same():
    assert sentences("It  rained.\nThen it\nstopped.", "en") == ("It rained.", "Then it stopped.")
    assert sentences(" ", "en") == ()


@pytest.mark.parametrize(
    ("sentence", "broken"),
    [("of the...", True), ("of the […]", True), ("of the…", True), ('"Well..."', False), ("It shut.", False)],
)
def test_a_teaser_breaks_off(sentence, broken):
    assert breaks_off(sentence) == broken
