"""Bodies that are HTML, as the text of the story that a reader of the page sees."""

import html
import re
import warnings
from functools import lru_cache
from typing import Any

from perducer_core.core.errors import PerDucerError
from perducer_core.text.rules import Rule, Rules

_BLOCKS = (
    "address,article,blockquote,br,dd,div,dl,dt,figcaption,figure,h1,h2,h3,h4,h5,h6,header,hr,li,main,"
    "ol,p,pre,section,table,tr,ul"
)
_OTHERS = "a,b,body,code,del,em,font,html,i,iframe,ins,s,script,small,span,strike,strong,style,sub,sup,u"
_UNSEEN = "head,script,style,template,noscript,iframe,object,video,audio,svg,button,select,dialog"
_STRUCK = "del,s,strike,[style*=line-through i],.line-through,.strike,.strikethrough"
_RAISED = "sup,[style*='align:super' i],[style*='align: super' i],.sup,.superscript,.cents"
_HIDDEN = (
    "[hidden],[aria-hidden=true i],[role*=dialog],"
    "[style*='display:none' i],[style*='display: none' i],"
    "[style*='visibility:hidden' i],[style*='visibility: hidden' i]"
)
# WordPress names a post's tags and categories among its classes, and "has-" or "no-" only describes.
_CLASS = r"(?:^| )(?!tag-|category-|has-|no-|with-)(?:\S{0,40}[-_])?"
FURNITURE_NAMES = Rules(  # in an element's classes and id, chosen by judgement
    re.IGNORECASE,
    whole_name=Rule("related", r"(?:^| )(?:hidden|d-none|ads?|meta|related|share|comments)(?: |$)"),
    caption_or_byline=Rule("wp-caption", rf"{_CLASS}(?:caption|credit|byline|dateline|timestamp)(?![a-z])"),
    consent=Rule("cookie-bar", rf"{_CLASS}(?:consent|gdpr|cookies?)(?![a-z])"),
    promotion=Rule("top-promo", rf"{_CLASS}(?:promo|newsletter|advert(?:isement)?|sharing)(?![a-z])"),
    only_spoken=Rule("sr-only", rf"{_CLASS}(?:sr-only|visually-?hidden|screen-reader)(?![a-z])"),
    tooltip=Rule(
        "tooltip-text",
        rf"{_CLASS}(?:tooltip|rollover|popover)[\w-]{{0,12}}(?:text|content|block|card)(?![a-z])",
    ),
    embed=Rule(
        "twitter-tweet",
        rf"{_CLASS}(?:twitter-(?:tweet|video)|instagram-media|(?:tiktok|bluesky|wp-block)-embed|fb-post)(?![a-z])",
    ),
)

# Prose can hold "a <b and c> d" or "<name@example.org>", so it takes one of these to be sure of HTML.
SURE_TAGS = Rules(
    closing=Rule("</p>", f"</(?:{_BLOCKS},{_OTHERS})>".replace(",", "|")),
    line_break=Rule("<br />", "<br ?/?>"),
    with_attribute=Rule('<a href="/">', """<[a-z][a-z0-9]* [a-z-]+=["']"""),
)
_SURE_TAG = f"(?i:{SURE_TAGS.any.pattern})"
_TAG = f"{_SURE_TAG}|(?i:<(?:p|hr) ?/?>|<(?:img|p|br) [a-z-]+=)"  # Escaped, these can be prose about HTML.
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
MARKUP = f"{_TAG}|{_ENTITY}"
"""Matches the texts that `plain_text` changes."""

_PROLOGUE = r"\ufeff?\s*+(?><\?xml[^>]*>\s*|<!--.*?-->\s*)*+"
_PAGE = re.compile(rf"{_PROLOGUE}<(?:!doctype|html|head|body|title)[\s>]", re.I | re.S)
_LINKED_NUMBER = r"(?:<(?!a )[^<>]*+>)?<a [^<>]*+>\d{1,3}</a>(?:</[\w-]++>)?"  # perhaps in one other tag
_CITATIONS = re.compile(rf" ?\((?:{_LINKED_NUMBER}(?:, ?)?)++\)")  # "(4, 5)"
_BREAK = "\ue000"  # of private use, and not white space

_DEEPEST = 512  # elements inside one another, at which Chromium stops nesting too
_GROWTH = 10  # of the parsed page over its source. Closing tags and entities account for at most 6.
_STEP = 250  # tags, which by judgement are too few to be dear whatever they are
_ATTRIBUTES = 200  # of a tag, a judgement. The parser compares each with all the others.
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_CROWDED = re.compile(  # `more` is one too many. Scripts and comments are passed over.
    r"<!--.*?(?:-->|\Z)|<(?:(script|style)\b|/?[a-z][^\s/>]*+)"
    rf"(?:{_ATTRIBUTE}){{0,{_ATTRIBUTES}}}+(?P<more>{_ATTRIBUTE})?(?(1).*?(?:</\1|\Z))",
    re.I | re.S,
)


class TangledMarkup(PerDucerError):
    """Its message goes on from the name of the text."""


def plain_text(text: str) -> str:
    """HTML as paragraphs with blank lines between. In any other text, only entities like `&amp;` change."""
    tags = _TAG
    for _ in range(3):  # Feeds and exports escape HTML, and some do it twice.
        if not re.search(tags, text):
            text = re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)
        elif re.search("<code[ >]", text):  # Here, escaped tags are what the article is about.
            return _read(text)
        else:
            text = _read(text)
        tags = _SURE_TAG
    return text


def page_title(text: str) -> str:
    """A whole page's own headline, without the site's name. Any other text has none."""
    if not _PAGE.match(text):
        return ""
    page = _parsed(text)
    site = {_line(node) for node in page.css("meta[property='og:site_name'],a[href='/']")}
    names = [_line(node) for css in ("meta[property='og:title']", "head title") for node in page.css(css)]
    parts = [part for name in names for part in re.split(r" [-–—|·•»:]+ ", name) if part not in site]
    longest = max(parts, key=len, default="")  # A site's name is mostly the shorter part.
    headings = [line for node in _pruned(text).css("h1") if (line := _line(node)) and line not in site]
    # A logo can be an h1 too, so one of a few words counts only where the title has nothing longer.
    own = [line for line in headings if len(line.split()) > 3 or len(line) >= len(longest)]
    own.sort(key=lambda line: (line not in " ".join(names), line in parts and line != longest))
    return plain_text(next(iter(own), longest))


def _parsed(text: str) -> Any:
    _refuse_tangles(text)
    return _tree(text)


def _tree(text: str) -> Any:
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

    # With events, each <option> would look at all those before it.
    return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)


@lru_cache(2)
def _refuse_tangles(text: str) -> None:
    """Parsing takes time in the square of the depth, and copies each unclosed <font> into every paragraph.

    Only the parser knows which tags close which, so it is given a little more of the text each time.
    """
    crowded = TangledMarkup(f"has an HTML tag with over {_ATTRIBUTES} attributes. Give its text alone.")
    if any(tag["more"] for tag in _CROWDED.finditer(text)):
        raise crowded
    ends = [tag.start() for tag in re.finditer("<[a-zA-Z/]", text)][_STEP::_STEP]
    for end in [*ends, len(text)]:
        page = _tree(f"{text[:end]}<link id=perducer-end>")
        if any(len(each.attributes) > _ATTRIBUTES for each in page.css("html,body")):  # Repeats are merged.
            raise crowded
        node, depth = page.css_first("#perducer-end"), 0
        while node:
            node, depth = node.parent, depth + 1
        if depth > _DEEPEST or len(page.html or "") > _GROWTH * max(end, 10_000):
            raise TangledMarkup(
                f"has HTML tags over {_DEEPEST:,} deep, or too many that are never closed. "
                "Give its text alone."
            )


def _line(node: Any) -> str:
    return " ".join((node.attributes.get("content") or node.text()).split())


def _read(text: str) -> str:
    page = _pruned(text)
    if _length(page.css("body")) <= _length(page.css("h1,h2,h3")):  # A gallery's captions are all its story.
        page = _pruned(text, is_gallery=True)
    if not _PAGE.match(text):
        return _paragraphs(page)
    with warnings.catch_warnings(action="ignore"):  # Its downloader, which is not used, asks for PySocks.
        import trafilatura

    source = re.sub(r"(?<=[</])fig(?:ure|caption)\b", "div", page.html)  # It would drop those that were kept.
    found = trafilatura.extract(source, output_format="html", include_comments=False, favor_precision=True)
    # A page of a few bare words has no article to be found, and is its own text.
    paragraphs = _paragraphs(_parsed(found) if found else page).strip().split("\n\n")
    titles = {page_title(text), *map(_line, page.css("h1"))}
    return "\n\n".join([each for each in paragraphs if each not in titles] or paragraphs)


def _length(nodes: list[Any]) -> int:
    return sum(len(node.text(strip=True)) for node in nodes)


def _pruned(text: str, *, is_gallery: bool = False) -> Any:
    page = _parsed(_CITATIONS.sub("", text))
    page.strip_tags(_UNSEEN.split(","))
    _part_raised_digits(page)
    in_figures = _length(page.css("figure p"))
    is_slides = in_figures - _length(page.css("figcaption p")) > _length(page.css("p")) - in_figures
    furniture = (
        "nav" if is_gallery else "nav,footer,figcaption" if is_slides else "nav,footer,figure,figcaption"
    )
    # Pages hide or label the wrapper of the whole story too, as while a consent notice is open.
    wrappers = set()
    for node in page.css("body,main,h1,[itemprop=articleBody]"):
        while node and node.mem_id not in wrappers:
            wrappers.add(node.mem_id)
            node = node.parent
    whole = _length(page.css("body"))  # A name alone never costs all of the text.
    labelled = [] if is_gallery else page.css("[class],[id]")
    named = [each for each in labelled if FURNITURE_NAMES.any.search(f"{each.attrs.get('class')} {each.id}")]
    named = [each for each in named if _length([each]) < whole]
    for node in [*page.css(f"{furniture},{_HIDDEN},{_STRUCK}"), *named]:
        if node.mem_id not in wrappers:
            node.decompose(recursive=False)
    if len(page.css("p")) == len(page.css("aside p")) > 0:  # The story itself is in an aside.
        page.unwrap_tags(["aside"])
    page.strip_tags(["aside"])
    _mark_quotations(page)
    return page


def _mark_quotations(page: Any) -> None:
    """Without its indent, only marks can show that a block is someone else's words."""
    whole = _length(page.css("body"))
    for node in page.css("blockquote p,blockquote:not(:has(p,blockquote))"):
        text = node.text(strip=True)
        if 0 < len(text) < whole and text[0] not in "\"“„«‘'—–-":
            inner = [each for each in node.traverse(include_text=True) if (each.text_content or "").strip()]
            for each in inner:
                own = f"“{each.text_content.lstrip()}" if each is inner[0] else each.text_content
                each.replace_with(f"{own.rstrip()}”" if each is inner[-1] else own)


def _part_raised_digits(page: Any) -> None:
    """A footnote's mark goes, cents get their point, and other digits after a number are its power."""
    for node in reversed(page.css(_RAISED)):
        raised, before = node.text(strip=True), _text_before(node)
        if not re.fullmatch(r"[\[(]?[-−–+]?\d[\d,–\s-]*[\])]?", raised):
            continue
        is_link = node.css_first("a") or node.parent.tag == "a"
        if re.fullmatch(r"\d\d", raised) and (price := re.search(r"[$£€¥₹] ?\d[\d,]*?([.,]?)$", before)):
            node.replace_with("" if is_link else raised if price[1] else f".{raised}")
        elif is_link or raised[0] in "[(" or re.search(r"\w[.,;:]$", before):
            node.replace_with("")
        elif before[-1:].isdigit():
            is_fraction = node.next and node.next.text().startswith(("/", "⁄"))
            node.replace_with(f" {raised}" if is_fraction else f"^{raised}")


def _text_before(node: Any) -> str:
    """The end of it. A price's sign and its digits often have an element each."""
    text = ""
    for _ in range(6):
        if node.prev:
            node = node.prev
            text = (node.text() or "")[-20:] + text
        elif node.parent and node.parent.tag in _OTHERS.split(","):
            node = node.parent
    return text


def _paragraphs(page: Any) -> str:
    blocks = page.css(_BLOCKS)
    for nodes, gap in [(blocks, _BREAK), (page.css("td,th"), " ")]:
        for node in nodes:
            node.insert_before(gap)
            node.insert_after(gap)
    seen = page.body.text() if page.body else ""
    if not blocks:  # Where only words are marked up, line ends still separate the paragraphs.
        return seen
    return "\n\n".join(filter(None, (" ".join(block.split()) for block in seen.split(_BREAK))))
