import pytest

from perducer_core.summarizers.cleaning import clean


@pytest.mark.parametrize(
    ("style", "cut_off", "text", "expected"),
    [
        ("headline", False, 'Headline: "ferry stops"\nIt says why.', "Ferry stops"),
        ("headline", False, "Here is one:\n\n**Title:** “Ferry stops”", "Ferry stops"),
        ("headline", False, "'Island's ferry stops'", "Island's ferry stops"),
        ("headline", False, '"No" beats "yes"', '"No" beats "yes"'),
        ("headline", False, "Strike is called off", "Strike is called off"),
        ("headline", True, '"Ferry stops, and the hos', "Ferry stops"),
        ("headline", True, "Ferry stops running\nIt sa", "Ferry stops running"),
        ("headline", True, "Ferry", "Ferry"),
        ("headline", True, "", ""),
        ("paragraph", True, 'It stops.\nShe said "Good." It cost 4.2 mil', 'It stops. She said "Good."'),
        ("paragraph", True, "It cost 4.2 mil", "It cost 4.2 mil"),
        ("headline", False, "iPhone sales fall", "iPhone sales fall"),
        ("paragraph", True, "Dr. Smith told the council that", "Dr. Smith told the council that"),
        ("paragraph", True, "It stops. The U.S. government said", "It stops."),
        ("paragraph", True, "It stops. They asked Dr.", "It stops."),
        ("paragraph", True, "It stops. Nobody came.", "It stops. Nobody came."),
        ("paragraph", False, "TL;DR: It stops. what now", "It stops. what now"),
    ],
)
def test_clean(decoding, style, cut_off, text, expected):
    assert clean(text, decoding(style=style), cut_off=cut_off) == expected
