import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.summarizers.prompts import Prompt
from perducer_core.summarizers.trail import Trail
from perducer_core.text.words import words

END = 0
PASSAGE = "On Monday, angry island pupils did not sleep at a hostel, said Ward."
PROMPT = Prompt("", ("pupils", "hostel"), opening="Quillmere:", retold=PASSAGE)


class Pairs:
    """A vocabulary whose tokens are two characters each, so that words share their beginnings."""

    def encode(self, text):
        return [int.from_bytes(text[start : start + 2].encode()) for start in range(0, len(text), 2)]

    def piece(self, token):
        return token.to_bytes(2).decode().lstrip("\0")


def cost(decoding, text, *, ending=False):
    """What steering charges for writing `text`, or only for ending after it; None if it is ruled out."""
    trail, written, total = Trail(PROMPT, decoding(steering=1), Pairs()), [], 0.0
    for place, word in enumerate(text.split()):
        for token in Pairs().encode(" " * (place > 0) + word):
            if (logit := trail.steer(written, {END: 0.0}, [END]).get(token)) is None:
                return None
            written.append(token)
            total -= logit
    return -trail.steer(written, {END: 0.0}, [END])[END] if ending else total


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Quillmere: {PASSAGE}", 0),
        ("Quillmere: Angry island pupils did not sleep at hostel", 0),  # A clause and "a" may go.
        ("Quillmere: Angry island pupils did not sleep a hostel", 1.2),
        ("Quillmere: Island pupils", 0.8),  # It begins inside a phrase.
        ("Quillmere: Angry pupils", 1.2),
        ("Quillmere: Angry island pupils did sleep", 1.2 + 2),  # The negation is lost.
        ("Quillmere: Said Ward", 4),  # So are both cues.
        ("Angry island pupils", 2),  # And here the label.
        ("Quillmere: Pupils island", None),
        ("Quillmere: Pupils swim", None),
    ],
)
def test_costs_worked_by_hand(decoding, text, expected):
    assert cost(decoding, text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Quillmere: Angry island pupils did not sleep at a hostel", 0),  # ten words, as asked
        ("Quillmere: On Monday, angry island pupils did not sleep at a hostel", -0.3),
        ("Quillmere: Pupils did not sleep at a hostel, said", 0.8),
        ("Quillmere: Pupils did not sleep", 2 + 0.75),  # before a cue, at half the length
        ("Quillmere: Pupils did not sleep at", 2 + 2),
        ("Quillmere: Pupils did", 2 + 2 + 2),  # before a cue and a negation, on a stop word
    ],
)
def test_endings_worked_by_hand(decoding, text, expected):
    assert cost(decoding, text, ending=True) == pytest.approx(expected)


@given(st.data())
def test_any_way_along_it_ends_and_keeps_the_sentences_words_in_order(decoding, data):
    trail, written = Trail(PROMPT, decoding(steering=1), Pairs()), []
    while (token := data.draw(st.sampled_from(sorted(trail.steer(written, {7: 0.0}, [END]))))) != END:
        written.append(token)
    found, ahead = words("".join(map(Pairs().piece, written))), iter(words(f"Quillmere {PASSAGE}"))
    assert found
    assert all(word in ahead for word in found)
