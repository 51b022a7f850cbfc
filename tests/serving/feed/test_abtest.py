import json
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from benchmarks.abtest import publish_sample, simulate, verdicts
from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed.abtest import ARMS, Experiment, analyse, as_text, report


def once_each(**clicks_of_readers):
    """Every reader sees one article, so the usual formulas for proportions hold."""
    counts = {
        arm: np.array([[1, number < clicks, 0] for number in range(readers)]).reshape(-1, 3)
        for arm, (clicks, readers) in clicks_of_readers.items()
    }
    return analyse(counts, lift=0.05, days=2) | {"experiment": "default"}


def test_arms_are_stable_even_and_dealt_anew_for_another_experiment():
    # SHA-256 of '[0, "default", "ann"]' and so on: the first 15 hex digits, modulo 3.
    assert [Experiment().arm(each) for each in ("ann", "bob", "cy")] == ["personal", "title", "random"]
    pairs = Counter((Experiment().arm(str(each)), Experiment("next").arm(str(each))) for each in range(9000))
    assert len(pairs) == 9 and stats.chisquare(list(pairs.values())).pvalue > 0.01


def test_figures_agree_with_the_formulas_for_proportions():
    found = once_each(title=(200, 1000), random=(210, 1050), personal=(300, 1000))
    error = np.sqrt(0.2 * 0.8 / 999 + 0.3 * 0.7 / 999)
    best, _, reworded = found["differences"]
    assert [best["low"], best["high"]] == pytest.approx([0.1 - 2.394 * error, 0.1 + 2.394 * error], abs=1e-5)
    assert found["arms"]["title"]["high"] == pytest.approx(0.2 + 1.96 * np.sqrt(0.16 / 999), abs=1e-5)
    assert found["sizes_p"] == pytest.approx(stats.chisquare([1000, 1050, 1000]).pvalue)
    assert verdicts(found) == ["higher", "higher", "undecided"]
    each_arm = 2 * 0.2 * 0.8 * (2.394 + 0.842) ** 2 / 0.01**2  # for 80% power at one point
    assert reworded["more_readers"] == pytest.approx(3 * each_arm - 3050, rel=0.01)
    assert reworded["more_days"] == pytest.approx(2 * reworded["more_readers"] / 3050, rel=0.01)
    assert "Yes: personal less title is +10.00 points [+5.39, +14.61]" in as_text(found)


@pytest.mark.parametrize(
    ("title", "others", "verdict", "sentence"),
    [
        ((200, 1000), (300, 1300), "invalid", "cannot be compared"),
        ((2, 100), (29, 100), "too few clicks", "Too early to say"),
        ((0, 0), (0, 1), "too few clicks", "Too early to say"),
        ((5000, 10_000), (5000, 10_000), "no difference", "not by as much as 5%"),
        ((300, 1000), (200, 1000), "lower", "it does worse"),
    ],
)
def test_verdicts(title, others, verdict, sentence):
    found = once_each(title=title, random=others, personal=others)
    assert verdicts(found)[0] == verdict and sentence in as_text(found)
    assert json.loads(json.dumps(found, allow_nan=False)) == found


def test_few_tests_claim_an_effect_when_readers_differ_and_arms_do_not():
    random, claimed = np.random.default_rng(0), 0
    for _ in range(400):
        shown = random.geometric(1 / 40, 900)
        counts = np.column_stack([shown, random.binomial(shown, random.beta(1, 6, 900)), shown])
        found = analyse(dict(zip(ARMS, np.split(counts, 3), strict=True)), lift=0.05, days=1)
        claimed += bool({"higher", "lower"} & set(verdicts(found)))
    assert 5 <= claimed <= 32  # about 5%; counting articles as independent would claim most


@pytest.mark.models
def test_a_planted_effect_is_found_through_http(start, perducer, sqlite):
    service = start(auto_approve=True)
    doc_ids = publish_sample(service.client, service.worker)
    found = simulate(service.client, service.feed, doc_ids, seed=0, readers=360, effect=0.8)
    assert verdicts(found) == ["higher", "higher", "undecided"]
    assert [found["arms"][arm]["reworded"] for arm in ("title", "random")] == [0, 1]
    command = "abtest", "--database", sqlite, "--experiment", "test 0"
    assert json.loads(perducer(*command, "--json").stdout) == found
    assert "Do personal headlines help?\n  Yes" in perducer(*command).stdout


@pytest.mark.models
def test_only_clicks_that_follow_a_comparable_exposure_count(start, url, mill):
    service = start(url, auto_approve=True)
    for doc_id in "abcd":
        service.put(doc_id, mill)
    service.put("sensitive", mill, personalize=False)
    service.finish()
    service.ask("ann", "a")  # A new reader gets the title in any arm.
    with pytest.raises(PerDucerError, match=r"no exposure counts .* \['default'\]"):
        report(service.database, "default", lift=0.05)
    service.click("ann", "a")
    for _ in range(2):
        service.ask("ann", "a", "b", "c", "d", "sensitive")
    service.click("ann", "b", "b", "sensitive", "never shown")
    service.click("ann", "c", time="2020-01-01T00:00:00Z")
    service.click("ann", "d", action="skip")
    arm = report(service.database, "default", lift=0.05)["arms"][Experiment().arm("ann")]
    assert (arm["readers"], arm["shown"], arm["clicked"]) == (1, 4, 1)
