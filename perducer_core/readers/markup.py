"""Bodies that are HTML, as the text that a reader of the page sees."""

import html
import re

_BLOCKS = (
    "address,article,blockquote,body,br,dd,div,dl,dt,figcaption,figure,h1,h2,h3,h4,h5,h6,header,hr,html,li,main,"
    "ol,p,pre,section,table,tr,ul"
)
_INLINE = "a,b,code,em,font,i,script,small,span,strong,style,sub,sup,u"
_UNSEEN = ["head", "script", "style", "template", "noscript", "iframe", "svg", "nav", "aside", "footer"]

_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
# Prose can hold "a <b and c> d" or "<name@example.org>", so it takes a closing or a bare tag to be HTML.
_TAG = rf"(?i:</(?:{_BLOCKS},{_INLINE})>|<(?:p|br|hr) ?/?>|<(?:img|p|br) [a-z-]+=)".replace(",", "|")
MARKUP = f"{_TAG}|{_ENTITY}"
"""Matches the texts that `plain_text` changes."""

_BREAK = "\ue000"  # of private use, and not white space


def plain_text(text: str) -> str:
    """HTML as paragraphs with blank lines between. In any other text, only entities like `&amp;` change."""
    if not re.search(_TAG, text):
        return re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(text)
    page.strip_tags(_UNSEEN)
    blocks = [node for node in page.css(_BLOCKS) if node.tag not in ("html", "body")]
    for nodes, gap in [(blocks, _BREAK), (page.css("td,th"), " ")]:
        for node in nodes:
            node.insert_before(gap)
            node.insert_after(gap)
    seen = page.body.text() if page.body else ""
    if not blocks:  # Where only words are marked up, line ends still separate the paragraphs.
        return seen
    return "\n\n".join(filter(None, (" ".join(block.split()) for block in seen.split(_BREAK))))
