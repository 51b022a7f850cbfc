import json

import numpy as np
import pytest
from scipy import stats

from benchmarks import abtest as simulated
from perducer_core.serving.feed.analysis import analyse, as_text, days_for, reach

STEADY = np.linspace(0, 6, 3000, endpoint=False)  # 500 new readers a day


def analysed(ages=STEADY, **counts):
    counts = {arm: np.array(each, int).reshape(-1, 3) for arm, each in counts.items()}
    return analyse(counts, lift=0.05, ages=ages) | {"experiment": "default", "placeholders": 0}


def once_each(clicks, readers):
    """Every reader sees one article, so the usual formulas for proportions hold."""
    return [[1, number < clicks, 0] for number in range(readers)]


def returning(seed, *, visits=1.0, rate=0.1, readers=9000):
    random = np.random.default_rng(seed)
    shown = 1 + random.poisson(30 * visits * random.exponential(size=readers))
    return np.column_stack([shown, random.binomial(shown, rate), shown])


def verdicts(found):
    return [each["verdict"] for each in found["differences"]]


def test_an_interval_is_as_wide_as_the_published_sequence():
    assert reach(5000, 0.05) / 1.96 == pytest.approx(1.55, abs=0.005)  # at N = N*
    # By hand, with α = 0.05 / 6: Nρ² = 0.4 · (9.575 + ln 10.575) = 4.773, and √(2 · 5.773 · 5.664 / 4.773).
    assert reach(2000, 0.05 / 6) == pytest.approx(3.7016, abs=1e-3)


def test_figures_agree_with_the_formulas_for_proportions():
    found = analysed(title=once_each(200, 1000), random=once_each(210, 1050), personal=once_each(300, 1000))
    half = 3.7016 * np.sqrt(0.2 * 0.8 / 999 + 0.3 * 0.7 / 999)
    best, _, reworded = found["differences"]
    assert [best["low"], best["high"]] == pytest.approx([0.1 - half, 0.1 + half], abs=1e-4)
    assert found["arms"]["title"]["error"] == pytest.approx(np.sqrt(0.16 / 999))
    assert found["sizes_p"] == pytest.approx(stats.chisquare([1000, 1050, 1000]).pvalue)
    assert verdicts(found) == ["higher", "higher", "undecided"]
    each_arm = (3050 + reworded["more_readers"]) / 3
    assert each_arm == pytest.approx(
        2 * 0.16 * (reach(2 * each_arm, 0.05 / 6) + 0.842) ** 2 / 0.01**2, rel=0.01
    )
    assert reworded["more_days"] is None  # At 500 a day, they would take over a year.
    assert "Yes: personal less title is +10.00 points [+2.88, +17.12]" in as_text(found)


@pytest.mark.parametrize(
    ("title", "others", "verdict", "sentence"),
    [
        ((200, 1000), (300, 1300), "invalid", "cannot be compared"),
        ((2, 100), (29, 100), "too few clicks", "Too early to say"),
        ((0, 0), (0, 1), "too few clicks", "Too early to say"),
        ((7500, 15_000), (7500, 15_000), "no difference", "not by as much as 5%"),
        ((300, 1000), (200, 1000), "lower", "it does worse"),
        ((500, 1000), (500, 1000), "undecided", "more days"),
    ],
)
def test_verdicts(title, others, verdict, sentence):
    found = analysed(title=once_each(*title), random=once_each(*others), personal=once_each(*others))
    assert verdicts(found)[0] == verdict and sentence in as_text(found)
    assert json.loads(json.dumps(found, allow_nan=False)) == found


@pytest.mark.parametrize(
    ("visits", "rate", "verdict", "by"),
    [
        (1.25, 0.092, "higher", "clicks_per_reader"),  # 15% more clicks each
        (1.25, 0.08, "undecided", "clicks_per_reader"),  # as many
        (0.8, 0.11, "lower", "clicks_per_reader"),  # a better rate, from readers who leave
        (1.0, 0.11, "higher", "rate"),
        (1.0, 0.09, "lower", "rate"),
    ],
)
def test_an_arm_is_not_judged_by_how_much_its_readers_saw(visits, rate, verdict, by):
    found = analysed(title=returning(0), random=returning(1), personal=returning(2, visits=visits, rate=rate))
    assert (found["differences"][0]["verdict"], found["differences"][0]["by"]) == (verdict, by)
    assert "Clicks each" in as_text(found)


def test_a_robot_hardly_moves_the_figures():
    arms = {arm: returning(seed, readers=3000) for seed, arm in enumerate(["title", "random", "personal"])}
    robot = np.vstack([arms["personal"], [5000, 5000, 0]])
    clean, swayed = (analysed(**arms | each)["differences"][0] for each in ({}, {"personal": robot}))
    assert [swayed["low"], swayed["high"]] == pytest.approx([clean["low"], clean["high"]], abs=0.0003)


def test_the_forecast_follows_the_growth_in_readers():
    assert days_for(5000, STEADY) == pytest.approx(10, rel=0.01)
    halving = np.repeat([3.0, 1.5, 0.5], [4000, 2000, 1000])  # Each day brings half as many: 500, 250, …
    assert days_for(750, halving) == pytest.approx(2) and days_for(1001, halving) is None
    assert days_for(1, np.array([70.0] * 1000 + [60.0])) is None  # The same readers only come back.
    found = analysed(halving, **dict.fromkeys(["title", "random", "personal"], once_each(200, 1000)))
    assert "This traffic cannot decide it" in as_text(found)


@pytest.mark.slow
@pytest.mark.parametrize("tests", [60, pytest.param(1000, marks=pytest.mark.release)])
def test_daily_looks_seldom_claim_an_effect_and_mostly_find_one(tests):
    world = simulated.World(readers=3000) if tests < 1000 else simulated.World()
    assert simulated.claims(world, tests) <= 0.05 * tests
    for effect in (0.1, -0.1):
        assert simulated.found(
            simulated.World(), tests // 3, readers=3 * simulated.single_look(simulated.World()), effect=effect
        ) >= 0.8 * (tests // 3)
