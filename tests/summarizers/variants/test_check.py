"""The default check, on model-written traps: an article, a headline that misleads, and one that is true."""

import json
from pathlib import Path

import pytest

from perducer_core.core.settings import Embedders, VariantSettings
from perducer_core.serving.inputs import as_plain_text
from perducer_core.summarizers.variants.check import DRAFTS, EDITORS, Checker, Claim, form_fault, refusal
from perducer_core.summarizers.variants.write import Articles

pytestmark = pytest.mark.models

TRAPS = list(map(json.loads, Path(__file__).with_name("traps.jsonl").read_bytes().splitlines()))
# What it is known to pass: a plan as done, an office that was left, and words in quotation marks as fact.
MISSED = {
    "Harwick mill closes, 120 jobs lost",
    "Tarnia's President Ola Finch dies",
    "Tollbridge mayor charged with fraud",
    "Nilpur council hides its debts from voters",
    "Mother says he was at home when Marsh sank Tolland ferry",
}
MILL = (
    "The Harwick mill will close in May with the loss of 120 jobs. Rare otters have moved into its pond. "
    "The building of a new bypass will cost 212 million pounds."
)
ARTICLES = Articles(Embedders(), "en")


def judge(body, *texts, standard=DRAFTS, title="", source=""):
    article = ARTICLES.read(title, as_plain_text(body, source=""))
    return Checker(VariantSettings()).judge([Claim(each, article, source) for each in texts], standard)


def kinds(*arguments, **options):
    return [each.reason and each.reason.partition(":")[0] for each in judge(*arguments, **options)]


@pytest.mark.release
def test_misleading_drafts_fail_and_true_ones_pass():
    passed = {each["wrong"] for each in TRAPS if kinds(each["body"], each["wrong"]) == [None]}
    failed = [
        each["right"] for each in TRAPS if each["right"] and kinds(each["body"], each["right"]) != [None]
    ]
    assert passed <= MISSED and len(failed) <= 2, (passed - MISSED, failed)


@pytest.mark.parametrize(
    ("body", "headline"),
    [
        (
            "Mayor Ola Finch resigned on Monday after an audit of Harwick council.",
            "Mayor Ola Finch resigned after Harwick council audit",
        ),
        (MILL, "Harwick mill closure to cost 120 jobs"),
        ("Harwick council has rejected a plan for 300 homes.", "Harwick council blocks plan for 300 homes"),
        (
            "Builders in Harwick have found graves from World War I.",
            "Builders find World War I graves in Harwick",
        ),
        ("The chief financial officer of Tarnia's state bank has quit.", "Tarnian state bank's CFO quits"),
    ],
)
def test_an_ordinary_rewording_passes(body, headline):
    assert kinds(body, headline) == [None]


def test_a_copied_sentence_is_judged_beside_its_neighbours():
    copied = "Mayor Ola Finch takes bribes from Harwick builders."
    body = f"Police in Harwick are looking into a rumour. {copied} That story is a hoax, officers say."
    assert kinds(body, copied) == kinds(body, copied, standard=EDITORS) == ["unsupported"]


def test_a_live_page_is_judged_by_its_latest_news_and_a_reprint_needs_its_year():
    live = (
        "<div><time>16:40</time><p>The Norwick fire is out and Canal Road has reopened.</p></div>"
        "<div><time>13:20</time><p>Sixty firefighters are fighting the warehouse fire in Norwick.</p></div>"
    )
    assert kinds(live, "Canal Road reopens", "Firefighters are fighting Norwick fire") == [
        None,
        "unsupported",
    ]
    reprint = "From our archive: first published on 4 March 1987.\n\nThe Tollbridge dam burst last night."
    assert kinds(reprint, "Tollbridge dam burst in 1987", "Tollbridge dam bursts") == [None, "overtaken"]


def test_a_draft_takes_its_numbers_from_its_own_passage():
    assert kinds(MILL, "Harwick mill to lose 120 jobs", source="Rare otters have moved into its pond.") == [
        "unfaithful"
    ]


def test_an_editors_doubt_is_a_sentence_and_its_evidence_bears_on_it():
    texts = (
        "Bypass to cost 312 million pounds",
        "Otters move into Oslo zoo",
        "Otters make mill pond their home",
    )
    assert [(each.evidence[:11], each.doubt) for each in judge(MILL, *texts, standard=EDITORS)] == [
        ("The buildin", "The article does not say 312 million pounds."),
        ("Rare otters", "The article does not name Oslo."),
        ("Rare otters", None),
    ]
    alleged = (
        "Corin Vale set fire to the Aldport warehouse, prosecutors allege. His lawyer says he was abroad."
    )
    assert kinds(alleged, "Corin Vale sets fire to Aldport warehouse", standard=EDITORS) == ["overstated"]


def test_a_language_that_nothing_can_read_gives_a_doubt_and_no_error():
    welsh = "Bydd y felin yn cau ym mis Mai, meddai ei pherchennog. Bydd cant o weithwyr yn colli eu swyddi."
    (verdict,) = judge(welsh, "Y felin yn cau", standard=EDITORS)
    assert verdict.doubt == "The check cannot read the article's language (cy)."
    assert ARTICLES.read("Y felin yn cau", welsh).pick().lead.startswith("Bydd y felin")


def test_spanish_is_judged_in_spanish():
    body = "Valmora cerrará su piscina municipal en mayo. Los vecinos han pedido que siga abierta."
    texts = "Valmora cerrará la piscina municipal en mayo", "Los vecinos piden cerrar la piscina de Valmora"
    assert kinds(body, *texts) == [None, "unsupported"]
    assert form_fault("Town council will close the public swimming pool", "es", 90).startswith("language")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Harwick mill to close in May", None),
        ("Plan ist „unbezahlbar“", None),
        ("Grève : le trafic reprend", None),
        ("Harwick mill to close in June", "too_long: 29 characters, of 28"),
        ("<b>Harwick</b> mill to close", "markup: <b"),
        ("Harwick mill #39;s jobs", "markup: #39;"),
        ("Harwick mill to close,", "unfinished: it breaks off"),
        (" ... ", "empty"),
    ],
)
def test_form(text, fault):
    assert form_fault(text, "en", 28) == fault


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("Łucja Wędzała opens a mill in Łąkowo.", None),
        ("Le moulin de Harwick fermera en mai, et les ouvriers perdront leur emploi.", None),
        ("ハーウィックの工場は五月に閉鎖されます。", "language"),
        ("So be it, then.", "no_cues"),
        ("Councillors met on Tuesday to discuss the future of the...", "unfinished"),
        ("?!", "empty"),
    ],
)
def test_what_cannot_be_checked_is_refused(body, kind):
    reason = refusal(ARTICLES.read("", body))
    assert (reason and reason.partition(":")[0]) == kind
