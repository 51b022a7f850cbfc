import pytest

from perducer_core.summarizers.variants.quantities import quantities


@pytest.mark.parametrize(
    ("headline", "source", "same"),
    [
        ("$4bn", "4 billion dollars", True),
        ("35%", "35 per cent", True),
        ("14 states", "fourteen states", True),
        ("4200", "4,200", True),
        ("-3°C", "minus 3 degrees Celsius", True),
        ("12 dead", "at least 12 dead", True),
        ("20 mph", "20 miles an hour", True),
        ("at 82", "82 years old", True),
        ("£7.8m", "£ 7.8 m", True),
        ("under 1%", "<1%", True),
        ("3°C", "−3 °C", False),
        ("3°F", "3°C", False),
        ("1%", "<1%", False),
        ("3,000", "~3,000", False),
        ("12", "nearly 12", False),
        ("over 12", "12", False),
        ("2%", "2 percentage points", False),
        ("60", "₹60", False),
        ("₹900", "₹900 crore", False),
        ("10 metres", "10^6 metres", False),
        ("5 years", "5 months", False),
    ],
)
def test_a_quantity_is_its_sign_value_unit_and_bound(headline, source, same):
    ((ours,), (theirs,)) = quantities(headline), quantities(source)
    assert ours.restates(theirs) == same


def test_a_hyphen_in_a_score_is_no_sign():
    assert [each.value for each in quantities("It ended 71-68, and one fan left.")] == [71, 68]
