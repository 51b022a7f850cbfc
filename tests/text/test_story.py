import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.text.story import story

LEAD, SECOND = "Floodwater closed the only bridge into town on Sunday.", "No one was hurt."
LINES = [
    "Friday, January 4, 2019  ",
    "Updated 4:12 p.m. EDT, May 6, 2024",
    "Published: 2024-05-06 08:15",
    "3 hours ago • 2 min read",
    "By Mara Quill and Teo Brandt\nStaff Writers",
    "By Inés de la Paz",
    "By MARA QUILL, Associated Press",
    "Von Jörg Ott",
    "(Reporting by Mara Quill; Editing by Teo Brandt)",
    "FILE - The mayor celebrates in 2019.",
    "The bridge at dawn. (AP Photo/Jo Perrin)",
    "The bridge at dawn. Photograph: Jo Perrin/PA",
    "Photo by Jo Perrin",
    '[gallery ids="1,2"]',
    "[embed]https://example.org/v[/embed]",
    "![The bridge](bridge.png)",
    "So much water! pic.twitter.com/aB3\n\n— Jo Perrin (@jo) May 6, 2024",
    "https://example.org/a?b=1",
    "ADVERTISEMENT",
    "Read more: Why rivers flood",
    "Subscribe today for $1 a week.",
    "We use cookies to improve your experience.",
]


@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n"])
@pytest.mark.parametrize("line", LINES)
def test_furniture_lines_are_left_out(line, gap):
    assert story(gap.join([line, LEAD, line, SECOND, line])) == f"{LEAD}\n\n{SECOND}"


@pytest.mark.parametrize(
    "opening",
    [
        "HARLOW FALLS, Mont. (AP) — ",
        "LONDON (Reuters) - ",
        "SÃO PAULO, May 6 (Reuters) - ",
        "Berlin (dpa) - ",
        "(CNN)",
        "Washington (CNN) ",
        "ST. LOUIS -- ",
        "SAN TELMO.- ",
        "HarlowNews.Net - ",
        "NEW DELHI: ",
        "New York, NY – ",
        "By Mara Quill, Staff Writer — ",
        "By MARA QUILL Associated Press TARN (AP) — ",
        "Updated May 6, 2024 at 9:41 a.m. ",
        '[caption id="a_4" width="630"] Ida holds a loaf.[/caption] ',
        "The bridge at dawn. (Photo: Jo Perrin) ",
        "Bridge shut\n\nsexta-feira, 22 de outubro de 2010\n\n",
    ],
)
def test_the_lead_comes_first(opening):
    assert story(opening + LEAD) == LEAD


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("It shuts. See https://example.org/r?t=1", "It shuts."),
        ("Apply at www.example.org/jobs by Friday.", "Apply by Friday."),
        ("The plan (https://example.org/A_(b)) failed.", "The plan failed."),
        ("The [new plan](https://example.org/a) failed.", "The new plan failed."),
        ("[vc_row][pullquote align=left]It failed.[/pullquote][/vc_row]", "It failed."),
        (f"They published the gene {'ACGT' * 300}.", "They published the gene."),
        ("详见https://example.org/a。明天下雨。", "详见。明天下雨。"),
        ("By Mara Quill https://example.org", "By Mara Quill"),
    ],
)
def test_addresses_markup_and_long_tokens_go(text, left):
    assert story(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "By Monday, the river had risen.",
        "By Easter Sunday, Tarn had won.",
        "On May 6, 2024, the mill shut.",
        "Published in 1990, the book sold well.",
        "NASA — America's space agency — said so.",
        "COVID-19 cases rose.",
        "UK-EU talks ended.",
        "POLICE: Mayor took the money, says clerk.",
        "UPDATE: The road has reopened.",
        "The Associated Press (AP) called the race.",
        "Share prices fell.  Advertisement revenue did too.",
        '"Sign up for the army," he said.',
        "Photos by Jo Perrin will be shown in the hall.",
        "Getty Images sued the firm.",
        "Reporting by Mara Quill led to the arrest.",
        "He [the mayor] said it were [sic] on Amazon.com and/or TV.",
        "It fell to −18 °C, <1% paid ₹60 and Łucja ate a jalapeño.",
        "今天下雨" * 40 + "。",
        "ฝนตกหนัก" * 40,
    ],
)
def test_prose_is_unchanged(text):
    assert story(f"{text}\n\n{LEAD * 3}") == f"{text}\n\n{LEAD * 3}"


@pytest.mark.parametrize("text", ["", " ", "See above.", "By Mara Quill", "https://example.org", "a" * 99])
def test_something_is_always_left(text):
    assert story(text) == text


@pytest.mark.parametrize("width", range(40, 90, 3))
def test_wrapped_prose_is_joined(width):
    prose = (
        "The son of Sgt. Dana Orrel was charged in Harlow Falls on Friday, January 4, 2019 after a crash. "
        "By Monday Morning Radio had the story. Nobody was hurt, the Tarn County Sheriff's Office said."
    )
    assert story(f"By Mara Quill\n{textwrap.fill(prose, width)}\n\n{SECOND}") == f"{prose}\n\n{SECOND}"


@given(st.lists(st.sampled_from([*LINES, LEAD, "TARN — ", "and", *"[]().", " ", "\n", "\n\n"])).map("".join))
def test_a_story_is_its_own_story(text):
    assert story(story(text)) == story(text)
    assert story(text) or not text


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit",
    ["[", "[a](", "[caption]", "(www.", "a.", ".", "A", "Aa ", "1 ", " ", "\n", "a\n", "(AP) — ", "— (@a"],
)
def test_the_story_outlasts_a_long_run_of_anything(unit):
    """A rule whose time grew with the square of the length would take minutes here."""
    assert story(f"It is a/b [/c] (@d) {unit * (100_000 // len(unit))} so.").startswith("It is a/b")


TEASER = "Councillors met on Tuesday to discuss the future of the"


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (f"{TEASER}...", "\n\nThis story is for subscribers only. Sign up today.\n\nIt costs $1 a month."),
        (f"{TEASER} […]", "\nBecome a member and support local news."),
        (f"{TEASER}…", " Log in to keep reading."),
        (f"{TEASER}…", "\n\nDieser Text ist nur für Abonnenten."),
        (LEAD, "\n\nYou have reached your monthly limit of free articles."),
        (LEAD, "\n\nTo read the full story, create an account.\n\nPlans start at $2."),
    ],
)
def test_a_paywalls_notice_is_not_the_story(text, notice):
    assert story(text + notice) == text


@pytest.mark.parametrize(
    "text",
    [
        f"{LEAD}\n\nSubscribers to the flood alerts must log in again, the council said.",
        f"The clerk paused... Members then voted.\n\n{SECOND}",
        f"And the winner is...\n\n{LEAD}",
    ],
)
def test_news_of_subscribers_is_no_notice(text):
    assert story(text) == text
