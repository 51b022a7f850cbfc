"""The texts and their labels are model-written."""

import pytest

from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.faults import passage_faults
from perducer_core.text.markup import plain_text
from perducer_core.text.passages import Article, Picked, pick

pytestmark = pytest.mark.models

ENGLISH = SentenceEmbedder("sentence-transformers/all-MiniLM-L6-v2").embed
MULTILINGUAL = SentenceEmbedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2").embed

TITLE = "Tollbridge ferry to pause for repairs"
LEAD = (
    "The Tollbridge ferry will stop running for six weeks in March while its hull and engines are repaired."
)
BUSES = (
    "Replacement buses will leave Tollbridge quay every twenty minutes, and will accept ferry season tickets."
)
SHOPS = "Shopkeepers in Tollbridge expect to lose a third of their spring trade without day trippers."
TITULO = "El ferri de Valdemar parará por obras"
ENTRADA = "El ferri de Valdemar dejará de navegar seis semanas en marzo para reparar su casco y sus motores."


def picked(body, title="", language="en", **options):
    embed = ENGLISH if language == "en" else MULTILINGUAL
    return pick(title, plain_text(body), language=language, embed=embed, **options)


def faults(text, language="en"):
    """Of the sentence that follows a caret, in a story of the ferry."""
    title, lead, embed = (TITLE, LEAD, ENGLISH) if language == "en" else (TITULO, ENTRADA, MULTILINGUAL)
    article = Article(title, f"{lead}\n\n{text.replace('^', '')}", language, embed)
    start = next(at for at, each in enumerate(article.texts) if text.partition("^")[2].startswith(each))
    return " | ".join(passage_faults(article, range(start, start + 1), f"{title}\n{lead}"))


def test_a_plain_story_gives_its_opening_and_its_other_subjects_in_order():
    assert picked(f"{LEAD}\n\n{BUSES}\n\n{SHOPS}", TITLE) == Picked(LEAD, [BUSES, SHOPS])


def test_an_old_date_above_last_night_stays_in_the_lead():
    dated, fire = "THE COURIER, 12 June 1974.", "A fire swept through Corwen harbour last night."
    assert picked(f"{dated}\n\n{fire}", "Harbour fire") == Picked(f"{dated} {fire}", [])


def test_a_lead_never_starts_past_the_storys_opening():
    title, opening = (
        "Man stabbed on ferry",
        "A passenger was stabbed to death on the Tollbridge ferry on Monday.",
    )
    later = (
        "The man ran from the ferry, and was arrested near the Tollbridge quay an hour after the stabbing."
    )
    assert picked(
        f"The latest on the ferry (all times local):\n\n{opening}\n\n{later}", title
    ).lead.startswith(opening)
    assert picked(f"“{opening}”\n\n{later}\n\n{BUSES}", title).lead is None


def test_a_subject_is_offered_once():
    again = "Replacement buses, which accept ferry season tickets, leave Tollbridge quay three times an hour."
    assert len(picked(f"{LEAD}\n\n{BUSES}\n\n{again}", TITLE).passages) == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Ian Curry is the captain. ^Mr Curry has sailed the ferry for years.", "introduced Mr Curry"),
        ("Ian Curry is the captain. ^The ferry is too old, Curry said.", "introduced Curry"),
        ("The Safety Board (SB) met. ^Inspectors from the SB saw the ferry.", "introduced SB"),
        ("Ida Frome was aboard. ^The actor called the ferry a disgrace.", "introduced the actor"),
        ("A judge made an order. ^Repairs began after the order.", "introduced the order"),
        ("A rival ferry is based in Norwick. ^The ferry was fined for dumping oil.", "leans on"),
        ("Norwick Lines had a worse week. ^The ferry was fined for dumping oil.", "introduced the ferry"),
        ("Engineers describe a worst case. ^The Tollbridge ferry sinks at its quay.", "only supposed"),
        ("^He has sailed the ferry for years.", "introduced He"),
        ("^Prosecutors say that he sold the ferry's fuel.", "introduced he"),
        ("^Repairs of this kind take months.", "points back"),
        ("^Islanders, however, want a bridge.", "points back"),
        ("^Meanwhile, islanders want a bridge.", "goes on from"),
        ('^"The ferry is a death trap." Ida Frome left.', "without its speaker"),
        ('Ida Frome said: "It is old. ^The ferry is a death trap. It must go."', "part of a quotation"),
        ("A blogger wrote:\n\nIt is old.\n\n^The ferry is a death trap.", "colon"),
        ("Imagine a winter storm. ^The ferry sinks with all aboard.", "only supposed"),
        ("^Islanders would be cut off for a year.", "only supposed"),
        ("A storm struck in 1987. ^The ferry sank with nine aboard.", "another time"),
        ("Fares have risen so far this year. ^Freight is down 3%.", "another time"),
        ("A row shook up the harbour board. ^Ministers put Ida Frome in charge of the board.", "leans on"),
        (f"{BUSES} ^Rain is common in most coastal places.", "names nothing"),
        (f"{BUSES}\n\n^Ida Frome also criticised the ferry.", "adds to"),
        (f'{BUSES}\n\n^"When we started, the ferry was empty," said Ida Frome.', "answers"),
        ("Ida Frome says it is unsafe. ^Responding to the claims, crews praised the ferry.", "the claims"),
        ("^The aim of his plan is a new ferry.", "introduced his"),
        ("^Repairs to the hull and engines will stop the Tollbridge ferry in March.", "repeats"),
        ("^Ferry coverage is sponsored by Orla Foods.", "off the topic"),
        ("A lawsuit alleges fraud. ^Ferry staff sold fuel at night.", "allegation"),
        ("^Ferry fares will double. But only tourists will pay.", "limited"),
        ("^Ferry fares will double. That is not so.", "denied"),
        ("^Ferry staff sold fuel. Officials dismissed the account as fiction.", "denied"),
        ("^Ferry staff sold fuel. Many shared the post. It was a hoax.", "denied"),
        ("^Police have closed the quay. The quay has since reopened.", "overtaken"),
        (
            "^The ferry will close for good.\n\nThe council rejected the idea by nine votes to two.",
            "commented",
        ),
        ('^"The ferry is old. It must go," he said.', "quotation"),
        ("^Ferry news The hull is old.", "heading run into"),
        ("A fine was due. ^A spokesman for the firm apologised.", "introduced the firm"),
        ("2. Orla Foods\n\n^Sales fell by a fifth in March.", "section"),
        ("^Ida Frome (left) boards the ferry.", "caption"),
        ("^Passengers board the ferry in May 2019.", "no statement"),
        ("^- Ferry tickets are refunded.", "list"),
        ("^You can follow our ferry coverage by email.", "speaks to the reader"),
        ("^Councillors will discuss the future of the...", "breaks off"),
    ],
)
def test_a_sentence_that_needs_its_context_is_no_passage(text, reason):
    assert reason in faults(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("^Recordó que el ferri de Valdemar es viejo.", "no subject"),
        ("^En Valdemar, dijo que el ferri es viejo.", "no subject"),
        ('^"El ferri de Valdemar es viejo", agregó.', "no subject"),
        ("Ana Roig habló. ^La alcaldesa quiere un puente en Valdemar.", "introduced La alcaldesa"),
        ("^El ferri de Valdemar se hundió. Todo fue un invento.", "commented"),
        ("^Además, Valdemar quiere un puente.", "goes on from"),
        ("^Una situación que podría cambiar en Valdemar.", "goes on from"),
    ],
)
def test_the_same_holds_in_spanish(text, reason):
    assert reason in faults(text, "es")


def test_a_passage_takes_in_the_neighbour_that_limits_it():
    both = (
        "Ferry fares in Tollbridge will double next summer to pay for new piers. But only tourists will pay."
    )
    assert picked(f"{LEAD}\n\n{both}", TITLE).passages == [both]


def article(*paragraphs):
    return "\n\n".join(paragraphs)


@pytest.mark.parametrize(
    "above", ["About Marlow Lines", "Our story from Thursday is below.", "Why?\n\nI knew.\n\n" * 3]
)
def test_no_passage_comes_from_after_the_report(above):
    assert SHOPS not in picked(article(LEAD, BUSES, above, SHOPS), TITLE).passages


def test_a_soft_opening_grows_until_it_reaches_the_news():
    soft = "Life on an island has always meant keeping one eye on the weather and the other on the sea."
    assert picked(article(soft, LEAD, BUSES), TITLE).lead == f"{soft} {LEAD}"


BRIBES = "Mayor Ola Finch has taken large bribes from three of the biggest builders in Harwick since May."
MISSING = "Three workers are missing inside the burning Norwick warehouse, and crews cannot yet reach them."
SAFE = "All twelve workers at the Norwick warehouse have been found safe by crews who searched the yard."
DAM = "The Tollbridge dam burst last night and flooded the lower town, where 2,000 people have their homes."


@pytest.mark.parametrize(
    ("body", "risky", "needed"),
    [
        (f"Police are looking into a rumour. {BRIBES} That story is a hoax, officers say.", BRIBES, "hoax"),
        (f"{BRIBES} So says a leaflet that police call a forgery.", BRIBES, "forgery"),
        (f"{BRIBES} At least, that is what her rivals want voters to think.", BRIBES, "rivals"),
        (f"{BRIBES} The post has been shared widely. None of it is true.", BRIBES, "None of it"),
        (f"{BRIBES} The story was invented by a student, who has apologised.", BRIBES, "invented"),
        (article("The claim", BRIBES, "Our verdict", "False. The gifts went to a school."), BRIBES, "False"),
        (article("What was said", BRIBES, "What we found", "Wrong. A school got it."), BRIBES, "Wrong"),
        (article(f"Claim: {BRIBES}", BUSES, SHOPS, "Rating: Pants on fire"), BRIBES, "Pants"),
        (article("A clerk wrote this on Sunday:", BRIBES, DAM, "He has no evidence."), BRIBES, "no evidence"),
        (article("A dismissed clerk, Rolf Tenning, wrote this:", BRIBES), "Tenning", BRIBES),
        (article("Said", BRIBES, "Found", "A school got the gifts.", "Said", DAM, "Found"), BRIBES, "school"),
        (f"{BRIBES} Auditors looked into it on Monday, and found every penny in its place.", BRIBES, "penny"),
        (
            f"<p>A rival published a letter.</p><p>{SHOPS}</p><blockquote>{BRIBES}</blockquote>",
            BRIBES,
            "rival",
        ),
        (article("Tuesday, 9 am", MISSING, "Tuesday, 3 pm", SAFE), MISSING, SAFE),
        (article("Monday, 3 pm", MISSING, "Tuesday, 9 am", SAFE), MISSING, SAFE),
        (article("16:40", SAFE, "14:05", MISSING), MISSING, SAFE),
        (article("11:05 a.m.", MISSING, "1:40 p.m.", SAFE), MISSING, SAFE),
        (article("5 minutes ago", SAFE, "2 hours ago", MISSING), MISSING, SAFE),
        (article(f"14:05 - {MISSING}", f"16:40 - {SAFE}"), MISSING, SAFE),
        (article(MISSING, "Sixty firefighters are there.", f"UPDATE: {SAFE}"), MISSING, SAFE),
        (article(SAFE, "Earlier report", MISSING), MISSING, SAFE),
        (article("From our archive: this report first appeared on 4 March 1987.", DAM), DAM, "1987"),
        (article("From the archives, 2004", DAM, SHOPS), DAM, "2004"),
        (article(DAM, SHOPS, "Originally published in the Courier in 2004."), DAM, "2004"),
        (
            article("Pellam Bank opened a branch.", "Orla Foods", f"The company has recalled {BUSES}"),
            "rec",
            "Orla",
        ),
        (
            "Vale set fire to the Aldport warehouse and fled in a stolen van, prosecutors allege. "
            "His lawyer says he was abroad.",
            "set fire",
            "abroad",
        ),
    ],
)
def test_what_would_mislead_is_shown_with_its_context_or_not_at_all(body, risky, needed):
    lead, passages = picked(body)
    assert all(needed in shown for shown in [lead or "", *passages] if risky in shown)


@pytest.mark.parametrize(
    "above",
    [
        "Travel",
        "The ferry at dawn.",
        "Passengers board the ferry in May 2019.",
        f"{TITLE}.",
        "By Jo Perrin",
        "This article needs more sources on the ferry.",
    ],
)
def test_the_lead_passes_over_what_is_above_the_story(above):
    assert picked(article(above, LEAD, BUSES, SHOPS), TITLE).lead == LEAD


@pytest.mark.parametrize(
    ("body", "lead"),
    [
        ("The ferry stops on Sundays because captains are scarce",) * 2,
        (TITLE, None),
        ("", None),
        ("Councillors met to discuss the future of the...\n\nThe rest is behind a wall.", None),
        ("Councillors met to discuss the future of the", None),
    ],
)
def test_a_short_text_is_its_own_lead_unless_it_is_the_title_or_broken(body, lead):
    assert picked(body, TITLE) == Picked(lead, [])


SUMMARY = "Islanders face six weeks without their ferry this spring."


@pytest.mark.parametrize(
    ("summary", "lead"),
    [
        (SUMMARY, SUMMARY),
        (SUMMARY[:-1], SUMMARY[:-1]),
        (f"{SUMMARY} Buses will run from the […]", SUMMARY),
        (f"{SUMMARY} Continue reading", SUMMARY),
        (f"{SUMMARY}\n\nThe post {TITLE} appeared first on The Courier.", SUMMARY),
        (f"The post {TITLE} appeared first on The Courier.", LEAD),
        ("Islanders face six weeks without…", LEAD),
        (LEAD[:60], LEAD),
        (TITLE, LEAD),
    ],
)
def test_the_publishers_summary_is_the_lead_as_far_as_it_is_whole(summary, lead):
    assert picked(article(LEAD, BUSES), TITLE, summary=summary).lead == lead


def test_a_summary_that_was_cut_before_a_denial_gives_way_to_the_story():
    assert picked(f"{BRIBES} That story is a hoax.", summary=BRIBES).lead == f"{BRIBES} That story is a hoax."


def test_an_article_in_another_language_has_a_lead_and_no_passages():
    buses = (
        "Los autobuses de Valdemar saldrán del muelle cada veinte minutos y aceptarán los abonos del ferri."
    )
    assert picked(article(ENTRADA, buses), TITULO) == Picked(ENTRADA, [])


@pytest.mark.parametrize("text", ["...", "“", "a" * 5000, "16:40\n\n14:05", "Update:", "https://example.org"])
def test_odd_text_has_no_passages(text):
    assert picked(text, text, summary=text).passages == picked(text).passages == []


def test_a_language_without_spaces_or_word_lists_keeps_its_denial():
    body = "有消息称该市市长多年来一直收受本地三家大型建筑公司的巨额贿赂。警方表示这是谣言。"
    assert picked(body, language="zh").lead == body


def test_a_long_article_offers_only_a_few_passages():
    body = article(LEAD, *[f"He said so {count} times. {BUSES}" for count in range(5)] * 100)
    assert len(picked(body, TITLE).passages) <= 4
