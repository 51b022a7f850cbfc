"""Each named rule, on the example beside it."""

import re

import pytest

from perducer_core.text import discourse, faults, furniture, markup, reading
from perducer_core.text.markers import KINDS, marker
from perducer_core.text.rules import Rules
from perducer_core.text.story import story

LEAD = "Floodwater closed the only bridge into town on Sunday."
LISTS = {
    name: rules
    for module in (discourse, faults, furniture, markup, reading)
    for name, rules in vars(module).items()
    if isinstance(rules, Rules)
}


def each_rule(*lists):
    found = [(title, name, rule) for title in lists for name, rule in LISTS[title].named.items()]
    return pytest.mark.parametrize(
        ("rules", "rule"),
        [pytest.param(LISTS[title], rule, id=f"{title}.{name}") for title, name, rule in found],
    )


@each_rule(*LISTS)
def test_a_rule_finds_in_its_example_what_no_other_does(rules, rule):
    def found(pattern):
        find = re.fullmatch if rules is furniture.LINES else re.search
        match = find(pattern, rule.example, rules.any.flags)
        return match and match.span()

    assert found(rule.pattern) == found(rules.any.pattern) is not None
    assert found(rule.pattern) not in [
        found(other.pattern) for other in rules.named.values() if other != rule
    ]


@each_rule("LINES", "EMBEDS")
def test_the_story_loses_a_line(rules, rule):
    assert story(f"{LEAD}\n\n{rule.example}\n\n{LEAD}") == f"{LEAD}\n\n{LEAD}"


@each_rule("OPENINGS", "FIRST_OPENINGS", "LINKS", "BRACKETED", "ADDRESSES")
def test_the_story_loses_part_of_a_line(rules, rule):
    assert story(rule.example) == "It shut."


@each_rule("FIRST_OPENINGS")
def test_further_down_such_an_opening_stays(rules, rule):
    text = "\n\n".join([LEAD, LEAD, LEAD, rule.example])
    assert story(text) == text


@each_rule("ACCESS", "TO_THE_READER")
def test_one_sign_of_a_paywall_counts_only_after_a_teaser(rules, rule):
    assert story(f"Councillors met to...\n\n{rule.example}") == "Councillors met to..."
    assert rule.example in story(f"{LEAD}\n\n{rule.example}")


@each_rule("FURNITURE_NAMES")
def test_a_named_element_is_not_read(rules, rule):
    assert markup.plain_text(f'<p class="wide {rule.example}">Not this.</p><p>{LEAD}</p>') == LEAD


@pytest.mark.parametrize(("kind", "example"), KINDS.items())
def test_a_marker_finds_its_example(kind, example):
    assert marker(kind, "es" if kind == "subjectless" else "en").search(example)
    assert not marker(kind, "zh").search(example)
