import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.readers.markup import plain_text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (
            "<h1>Rain</h1><p>It <b>pour</b>ed\n all day<p>Then&nbsp;stopped",
            "Rain\n\nIt poured all day\n\nThen stopped",
        ),
        (
            "<html><head><title>Site</title></head><nav>Home</nav><script>a<b</script>News<!-- x --></html>",
            "News",
        ),
        ("One<BR>Two", "One\n\nTwo"),
        ("<table><tr><td>a</td><td>b</td></tr></table>", "a b"),
        ("A <i>first</i> part\n\nA second", "A first part\n\nA second"),
        ("Fish &amp; chips &#8364;5", "Fish & chips €5"),
    ],
)
def test_html_becomes_what_its_reader_sees(page, text):
    assert plain_text(page) == text


@pytest.mark.parametrize("text", ["a <b and c> d", "Ann <ann@example.org>", "R&D; AT&T; x?a=1&copy=2", "<3"])
def test_prose_is_left_alone(text):
    assert plain_text(text) == text


@given(st.lists(st.text("ab<>&/p;'\"", min_size=1), min_size=1))
def test_escaped_paragraphs_come_back(paragraphs):
    assert plain_text("".join(f"<p>{html.escape(each)}</p>" for each in paragraphs)) == "\n\n".join(
        paragraphs
    )
