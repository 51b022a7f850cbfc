import html

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.text.markup import MARKUP, page_title, plain_text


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


@given(st.lists(st.text("ab<>&p;'\"", min_size=1), min_size=1))
def test_escaped_paragraphs_come_back(paragraphs):
    assert plain_text("".join(f"<p>{html.escape(each)}</p>" for each in paragraphs)) == "\n\n".join(
        paragraphs
    )


LEAD, SECOND = "A tram line opened in Corwen on Monday.", "It has nine stops."
STORY = f"<p>{LEAD}</p><p>{SECOND}</p>"


@pytest.mark.parametrize("frame", ["{}", "<!DOCTYPE html><html><body>{}</body></html>"])
@pytest.mark.parametrize(
    "body",
    [
        f'<div style="color:red; DISPLAY: none">Your subscription has expired. Please pay.</div>{STORY}',
        f'<p hidden>No video.</p><p aria-hidden="true">Loading.</p>{STORY}',
        f"<figure><img src=a.jpg><figcaption>The mayor in 2019.</figcaption></figure>{STORY}",
        f'<div class="wp-caption"><p class="wp-caption-text">The mayor in 2019.</p></div>{STORY}',
        f'<blockquote class="twitter-tweet"><p>Trams!</p></blockquote><iframe>No frames.</iframe>{STORY}',
        f'<div id="cookie-bar"><p>We value your privacy.</p></div><aside class="story">{STORY}</aside>',
        f"<aside><p>Buses are late, too.</p></aside>{STORY}",
        f'<div aria-hidden="true"><main>{STORY}</main></div><div role="dialog"><p>Accept all?</p></div>',
        f'<div class="newsletter-post">{STORY}</div>',
        f'<div class="post tag-cookies category-credit overflow-hidden">{STORY}</div><nav>Home</nav>',
    ],
)
def test_only_the_story_is_read(frame, body):
    assert plain_text(frame.format(body)) == f"{LEAD}\n\n{SECOND}"


def test_a_page_loses_its_headline_and_surroundings():
    page = (
        '<html><head><title>Tram opens</title></head><body><header><a href="/">Corwen Post</a></header>'
        f"<div>Updated Nov 19, 2024</div><article><h1>Tram opens</h1>{STORY}</article>"
        "<div>Subscribe today for $1 a week.</div></body></html>"
    )
    assert (page_title(page), plain_text(page)) == ("Tram opens", f"{LEAD}\n\n{SECOND}")


@pytest.mark.parametrize(
    ("head", "body", "title"),
    [
        ("<title>Tram line opens | Post</title>", "", "Tram line opens"),
        ("<title>Corwen Post - Tram line opens</title>", "<h1>Corwen Post</h1>", "Tram line opens"),
        (
            "<title>Tram opens - at last - Post</title>",
            "<h1>Tram opens - at last</h1>",
            "Tram opens - at last",
        ),
        ("<title>Tram opens | The Corwen Post</title>", '<a href="/">The Corwen Post</a>', "Tram opens"),
        ('<title>Tram | The Post</title><meta property="og:site_name" content="The Post">', "", "Tram"),
        ("<title>Corwen Post</title>", "<h1>Tram line opens at last</h1>", "Tram line opens at last"),
        ("", "<h1>Tram &amp; bus</h1>", "Tram & bus"),
        ("", "<svg><title>Logo</title></svg>", ""),
    ],
)
def test_a_pages_title_is_without_the_sites_name(head, body, title):
    assert page_title(f"<html><head>{head}</head><body>{body}{STORY}</body></html>") == title


@pytest.mark.parametrize("text", [f"<h1>Tram</h1>{STORY}", "The <html> tag", ""])
def test_only_a_whole_page_has_a_title(text):
    assert page_title(text) == ""


@pytest.mark.parametrize(
    ("escaped", "text"),
    [
        ("&lt;p&gt;It &lt;a href=&quot;/x&quot;&gt;costs&lt;/a&gt; &amp;pound;4.&lt;/p&gt;", "It costs £4."),
        ("<div>&lt;p&gt;One&lt;/p&gt;&lt;p&gt;Two&lt;/p&gt;</div>", "One\n\nTwo"),
        ("It&amp;#8217;s &lt;1%", "It’s <1%"),
        ("Use the &lt;p&gt; tag", "Use the <p> tag"),
        ("<p>Write <code>&lt;b&gt;x&lt;/b&gt;</code></p>", "Write <b>x</b>"),
    ],
)
def test_escaped_html_is_read_as_html(escaped, text):
    assert plain_text(escaped) == text
    assert pl.Series([escaped]).str.contains(MARKUP).item()


def test_a_long_script_or_comment_is_not_taken_for_a_tag_with_many_attributes():
    code = f"if (a<b) {'go(); ' * 300}"
    assert plain_text(f"<script async>{code}</script><!-- {code} --><p>The mill.</p>") == "The mill."


PAGE = "<!DOCTYPE html><html><body><article>{}</article></body></html>"


@pytest.mark.parametrize("frame", ["{}", PAGE])
@pytest.mark.parametrize(
    ("marked", "read"),
    [
        ("$4<sup>99</sup>", "$4.99"),
        ("$4.<sup>99</sup>", "$4.99"),
        ('<sup>£</sup><b>1,204</b><span style="vertical-align: super">50</span>', "£1,204.50"),
        ('120<sup><a href="#n1">1</a></sup>', "120"),
        ('$120<a href="#n12"><sup>12</sup></a>', "$120"),
        ("120<sup>[2]</sup>", "120"),
        ("120,<sup>3</sup>", "120,"),
        ("10<sup>6</sup>", "10^6"),
        ("<i>10</i><sup>−3</sup>", "10^−3"),
        ("2<sup>1</sup>/<sub>2</sub>", "2 1/2"),
        ("the 21<sup>st</sup>", "the 21st"),
        ("<s>400</s> 40", "40"),
        ("<del>nothing</del> <ins>little</ins>", "little"),
        ('<strike>9</strike><span style="text-decoration: line-through">8</span>7', "7"),
    ],
)
def test_raised_digits_stay_apart_and_struck_text_is_not_read(frame, marked, read):
    assert plain_text(frame.format(f"<p>It came to {marked} in all.</p>")) == f"It came to {read} in all."


def test_struck_text_is_markup_even_with_no_other_tag():
    assert plain_text("It has <s>400</s>40 seats.") == "It has 40 seats."


@pytest.mark.parametrize("frame", ["{}", PAGE])
@pytest.mark.parametrize(
    "body",
    [
        f"<figure><img src=a.jpg><figcaption>The north pier</figcaption><div>{STORY}</div></figure>",
        f"<p>{SECOND}</p><figure><figcaption>The north pier</figcaption><p>{LEAD}</p></figure>",
        f"<figure><figcaption>{LEAD}</figcaption></figure><figure><figcaption>{SECOND}</figcaption></figure>",
        f"<footer>{STORY}</footer><nav>Home</nav>",
    ],
)
def test_a_story_inside_furniture_is_kept(frame, body):
    assert set(plain_text(frame.format(body)).split("\n\n")) == {LEAD, SECOND}


@pytest.mark.parametrize("frame", ["{}", PAGE])
@pytest.mark.parametrize("quoted", [" It <b>is</b> late. ", "<p>It is late.</p>", "<p>“It is late.”</p>"])
def test_a_block_quotation_gets_marks(frame, quoted):
    page = frame.format(f"<p>{LEAD}</p><blockquote>{quoted}</blockquote>")
    assert plain_text(page) == f"{LEAD}\n\n“It is late.”"


def test_linked_citation_numbers_go_and_other_brackets_stay():
    cited = '<p>Ida (47) sleeps well (<a href="/a">4</a>, <cite><a href="/b">5</a></cite>).</p>'
    assert plain_text(cited) == "Ida (47) sleeps well."
