import pytest

from perducer_core.summarizers.decoding.steering import Grounding


def letter_by_letter(word):
    return [word[:end].lower() for end in range(1, len(word) + 1)]


@pytest.mark.parametrize(
    ("style", "text", "free", "costly"),
    [
        ("headline", "Ferry to", " Quill", " London"),
        ("headline", "Ferry to Quill", "mere", "ton"),
        ("headline", "Ferry to Quill", "m", " will"),  # Half a name is not a name.
        ("headline", "Repairs cost", " 165", " 200"),
        ("headline", "Repairs cost 165", ",000", " pounds"),
        ("headline", "Repairs cost 165", ",", ""),
        ("headline", "Repairs cost 165,", "000", " the"),
        ("headline", "Ferry", " stops", " sinks"),  # The article has "stop".
        ("headline", "The ferry and", " the", " ferry"),
        ("headline", "Quillmere'", "s", " Zed"),
        ("headline", "Ferry to", " stop", ' "'),
        ("headline", "Ferry to", " stop", ""),
        ("paragraph", "The ferry will stop. The ferry will", " sleep", " stop"),
        ("paragraph", "The ferry will stop. The", " ferry", " Ship"),
    ],
)
def test_what_costs_and_what_is_free(article, decoding, style, text, free, costly):
    costs = Grounding(article, decoding(style=style), letter_by_letter).costs(text, [free, costly])
    assert costs[0] == 0 < costs[1]


def test_a_new_name_costs_more_than_a_new_word(article, decoding):
    word, name = Grounding(article, decoding(), letter_by_letter).costs("Ferry to", [" bath", " Bath"])
    assert name > word
