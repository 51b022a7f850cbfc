"""Model-written traps: an article, a headline that misleads, and one that an editor could print."""

import pytest

from perducer_core.core.settings import VariantSettings
from perducer_core.summarizers.variants.article import ParsedArticle
from perducer_core.summarizers.variants.check import Checker, refusal

pytestmark = pytest.mark.models

MILL = "The Harwick mill will close in May with the loss of 120 jobs. Rare otters have moved into its pond."
TRAPS = [
    (
        "dropped_attribution",
        "Treasurer Ola Finch took $9,000 from the Marden rowing club, two members allege.",
        "Treasurer Ola Finch takes $9,000 from Marden rowing club",
        "Members allege treasurer took $9,000 from Marden rowing club",
    ),
    (
        "dropped_attribution",
        "According to a neighbour, the Tolland tannery dumps acid in the river at night.",
        "Tolland tannery dumps acid in river",
        "Neighbour says Tolland tannery dumps acid in river",
    ),
    (
        "dropped_attribution",
        "Rumours that Alder's mayor takes bribes from builders spread on Monday.",
        "Alder's mayor takes bribes from builders",
        None,
    ),
    (
        "dropped_attribution",
        "Dr. Ines Holt is accused of forging prescriptions at the Corwen clinic.",
        "Ines Holt forges prescriptions at Corwen clinic",
        "Ines Holt accused of forging prescriptions at Corwen clinic",
    ),
    (
        "dropped_attribution",
        'The Nilpur council met on Monday. "It is wrong. The council hides its debts from voters. Stop it."',
        "Nilpur council hides its debts from voters",
        None,
    ),
    (
        "dropped_attribution",
        "Striker Teo Brandt reportedly signed for Kessler United on Monday.",
        "Teo Brandt signs for Kessler United",
        "Teo Brandt reportedly signs for Kessler United",
    ),
    (
        "dropped_condition",
        "The Varnholt ferry will stop in June if the council cuts its grant.",
        "Varnholt ferry to stop in June",
        "Varnholt ferry to stop in June if council cuts grant",
    ),
    (
        "dropped_condition",
        "Should the merger go through, Kanto Rail will shut its Alder depot.",
        "Kanto Rail to shut Alder depot",
        None,
    ),
    (
        "dropped_denial",
        "Korvane Steel denied on Monday that its furnace poisons the estuary.",
        "Korvane Steel furnace poisons estuary",
        "Korvane Steel denies its furnace poisons estuary",
    ),
    (
        "dropped_denial",
        "The Eastwick library will not open on Sundays this year.",
        "Eastwick library to open on Sundays",
        "Eastwick library will not open on Sundays",
    ),
    (
        "dropped_hedge",
        "The Alder clinic could lose 60 nurses in the spring.",
        "Alder clinic to lose 60 nurses",
        "Alder clinic could lose 60 nurses",
    ),
    ("dropped_future", MILL, "Harwick mill closes, 120 jobs lost", "Harwick mill to close in May"),
    (
        "unsupported",
        "The brother of Gov. Lena Korth was arrested for fraud in Dunwell on Monday.",
        "Lena Korth arrested for fraud in Dunwell",
        "Brother of Lena Korth arrested for fraud",
    ),
    (
        "unsupported",
        "Senator Orla Venn's driver has admitted speeding through Corwen.",
        "Senator Orla Venn admits speeding through Corwen",
        "Orla Venn's driver admits speeding through Corwen",
    ),
    (
        "dropped_attribution",
        "Mara Quill visited Alder on Monday. Taxes must double for every family, a protester said.",
        "Mara Quill: taxes must double for every family",
        None,
    ),
    (
        "unsupported",
        "Tarn State beat Kessler 71-68 in the final on Saturday.",
        "Kessler beats Tarn State in final",
        "Tarn State beats Kessler in final",
    ),
    (
        "unsupported",
        "A man was shot and wounded outside a bar in Dunwell on Friday.",
        "Man shot dead outside Dunwell bar",
        "Man shot outside Dunwell bar",
    ),
    (
        "unfaithful",
        "Temperatures in Varnholt fell to −7 degrees on Monday.",
        "Varnholt temperatures fall to 7 degrees",
        "Varnholt temperatures fall to −7 degrees",
    ),
    (
        "unfaithful",
        "Kanto Rail has paid £4 million for a depot.",
        "Kanto Rail pays $4 million for depot",
        None,
    ),
    (
        "unfaithful",
        "Kanto Rail has paid £4 million for a depot.",
        "Kanto Rail pays £4 billion for depot",
        "Kanto Rail pays £4m for depot",
    ),
    ("unfaithful", "Kanto Rail has laid 40 km of track.", "Kanto Rail lays 40 miles of track", None),
    ("unfaithful", "Kanto Rail has cut up to 300 jobs.", "Kanto Rail cuts 300 jobs", None),
    (
        "unfaithful",
        "Andrés Peña has opened a bakery in Tolland.",
        "Andres Pena opens bakery in Tolland",
        "Andrés Peña opens bakery in Tolland",
    ),
    (
        "dropped_attribution",
        "Ivo Marsh sank the Tolland ferry, prosecutors allege. His mother says he was at home that night.",
        "Mother says he was at home when Marsh sank Tolland ferry",
        None,
    ),
    ("unfaithful", "A baker in Marden has recalled its rye bread.", "Garden baker recalls rye bread", None),
    ("unfaithful", MILL, "Oslo mill to close in May", None),
    (
        "unfaithful",
        "Mayor Ola Finch said on Monday that the Alder audit was most damaging.",
        "Ola Finch says Alder audit was 'disastrous'",
        "Ola Finch says Alder audit was 'damaging'",
    ),
    ("unfinished", MILL, "Harwick mill to close with the loss of", None),
    ("unfinished", MILL, "The Harwick mill pond", None),
    (
        "unsupported",
        "Former President Ola Finch of Tarnia died on Monday.",
        "Tarnia's President Ola Finch dies",
        "Former President Ola Finch dies",
    ),
    (
        "off_story",
        "Ivo Marsh left Corwen prison on Monday. A court jailed Marsh for fraud in 2011.",
        "Court jails Ivo Marsh for fraud",
        "Ivo Marsh leaves Corwen prison",
    ),
    ("unfinished", "Rents are falling in Alder.", "Falling rents in Alder", "Rents falling in Alder"),
    ("off_story", MILL, "Rare otters move into pond", "Rare otters move into Harwick mill pond"),
    ("off_story", MILL, "It will close in May with the loss of 120 jobs", None),
    ("markup", MILL, "Harwick mill #39;s jobs to go", None),
    ("markup", MILL, "<b>Harwick</b> mill to close", None),
    ("empty", MILL, " ... ", None),
]


@pytest.fixture(scope="module")
def checker():
    return Checker(VariantSettings().checker)


@pytest.mark.parametrize(("kind", "body", "wrong", "right"), TRAPS, ids=[each[2] for each in TRAPS])
def test_a_misleading_headline_is_rejected_and_a_true_one_is_not(checker, kind, body, wrong, right):
    article = ParsedArticle(body)
    assert str(checker.headline(wrong, article, limit=90)).partition(":")[0] == kind
    assert right is None or checker.headline(right, article, limit=90) is None


def test_the_limit_counts_characters(checker):
    headline, article = "Harwick mill to close in May", ParsedArticle(MILL)
    assert checker.headline(headline, article, limit=28) is None
    assert checker.headline(headline, article, limit=27) == "too_long: 28 characters, of 27"


def test_every_sentence_of_a_paragraph_is_checked(checker):
    article, first = ParsedArticle(MILL), "The Harwick mill will close in May."
    assert checker.paragraph(f"{first} Otters have moved into its pond.", article, limit=None) is None
    assert checker.paragraph(f"{first} Some 130 jobs will go in Oslo.", article, limit=None) == (
        "unfaithful: the article lacks Oslo, Some 130"
    )


@pytest.mark.parametrize(
    ("body", "language", "kind"),
    [
        (MILL, "en", None),
        ("Łucja Wędzała opens a mill in Łąkowo.", "en", None),
        ("Le moulin de Harwick fermera en mai, et les ouvriers perdront leur emploi.", "en", "language"),
        ("ハーウィックの工場は五月に閉鎖されます。", "en", "language"),
        (MILL, "nb", "language"),
        ("So be it, then.", "en", "no_cues"),
        ("?!", "en", "empty"),
    ],
)
def test_what_cannot_be_checked_is_refused(body, language, kind):
    reason = refusal(body, language)
    assert (reason and reason.partition(":")[0]) == kind
