"""An article's story, without the furniture around it: datelines, bylines, captions, embeds and notices."""

import re
from collections.abc import Callable
from itertools import pairwise

from perducer_core.text import furniture
from perducer_core.text.furniture import UNSPACED

# These are judgements, except where a source is given.
_LONGEST_WORD = 60  # characters
_LONGEST_FURNITURE = 400  # characters in a line
_LONGEST_NOTICE = 600  # characters, about twice the paywalls' notices that were seen
_HEADING_WORDS = 14  # A longer line without a full stop is more often a lead that lacks one.
_TOP_PARAGRAPHS = 3
_MARGINS = range(30, 133)  # columns at which text gets wrapped. A line printer had 132.
_FULL_LINE = 0.8  # of the margin, with the next line's first word
_PASSES = 8

_LONG_WORD = re.compile(  # It leaves the punctuation that follows.
    rf" ?(?<![^\s{UNSPACED}])[^\s{UNSPACED}]{{{_LONGEST_WORD},}}[^\s.,;:!?{UNSPACED}]"
)
_NO_TITLE = r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|Lt|St)\.)(?<!\b(?:Sgt|Mrs|Sen|Rep|Gov|Gen|Col)\.)"
_END = re.compile(rf"[.!?…。！？।؟)\]]{_NO_TITLE}[\"”’')»」]*+$")  # of a sentence, or of a caption's credit
_PROSE = re.compile(
    rf"[.!?…:;,।؟۔።։][\"”’')»]*+$|[a-z]{{4}}[.!?] |[{UNSPACED}]"
)  # A heading has no such mark.
_LOWER_CASE_WORD = re.compile(r"[a-zà-ÿа-я]++(?![A-Z:]|\.\w)")  # and not "iPhone" or an address
_ELLIPSIS = re.compile(r"(?:\.\.\.|…)[\])]?(?=\s)")
_LINE_END = re.compile(r"(?<=\S)\s*\n")


def story(body: str) -> str:
    """The paragraphs of a plain text's story, with blank lines between. Only an empty text has none."""
    return _settled(_story, body) or _settled(_bare, body) or body


def _settled(clean: Callable[[str], str], text: str) -> str:
    """One removal can uncover another. Text that never settles counts as empty, to bound the time."""
    for _ in range(_PASSES):
        text, before = clean(text), text
        if text == before:
            return text
    return ""


def _bare(text: str) -> str:
    """The text less the markup, addresses and long tokens inside its lines."""
    if "[" in text or "(" in text:  # These tests spare most paragraphs the slow searches.
        text = furniture.BRACKETED.any.sub("", furniture.LINKS.any.sub(r"\g<text>", text))
    if "/" in text or "www." in text:
        text = furniture.ADDRESSES.any.sub("", text)
    if max(map(len, text.split()), default=0) > _LONGEST_WORD:
        text = _LONG_WORD.sub("", text)
    return text.strip() if re.search(r"\w", text) else ""


def _story(text: str) -> str:
    text = _before_paywall("\n".join(text.splitlines()))
    if "[/" in text or "(@" in text:
        text = furniture.EMBEDS.any.sub("\n\n", text)
    found: list[str] = []
    for block in re.split(r"\n\s*\n", text):
        for paragraph in _unwrapped([line.strip() for line in block.split("\n") if line.strip()]):
            cut = furniture.OPENINGS.any.match(paragraph)
            if not cut and len(found) < _TOP_PARAGRAPHS:
                cut = furniture.FIRST_OPENINGS.any.match(paragraph)
            paragraph = _bare(paragraph[cut.end() if cut else 0 :])
            if paragraph and not _is_furniture(paragraph):
                found.append(paragraph)
    # Headings, kickers, captions and stamps in any language: the lines above the first sentence.
    lead = next((index for index, each in enumerate(found) if not _is_heading(each)), 0)
    return "\n\n".join(found[lead:] if sum(map(len, found[:lead])) < sum(map(len, found[lead:])) else found)


def _before_paywall(text: str) -> str:
    """A notice at the end follows a teaser that breaks off, or else speaks to the reader."""
    start = max(len(text) - _LONGEST_NOTICE, 0)
    for end in _ELLIPSIS.finditer(text, start):
        rest = text[end.end() :]
        if _is_notice(rest.strip().split("\n")[0], after_teaser=rest.startswith("\n")):
            return text[: end.end()]
    for gap in _LINE_END.finditer(text, start):
        if _is_notice(text[gap.end() :].split("\n")[0], after_teaser=False):
            return text[: gap.start()]
    return text


def _is_notice(line: str, *, after_teaser: bool) -> bool:
    signs = furniture.ACCESS.any.search(line), furniture.TO_THE_READER.any.search(line), after_teaser
    return sum(map(bool, signs)) > 1 and not re.search('["“”]', line)


def _is_furniture(line: str) -> bool:
    return len(line) < _LONGEST_FURNITURE and bool(furniture.LINES.any.fullmatch(line))


def _is_heading(line: str) -> bool:
    return len(line.split()) <= _HEADING_WORDS and not _PROSE.search(line)


def _unwrapped(lines: list[str]) -> list[str]:
    """A block's paragraphs. Each line is one, unless it stops in mid-sentence or at the margin."""
    if len(lines) < 2:
        return lines
    width = max((len(line) for line in lines if " " in line), default=0)
    pairs = list(pairwise(lines))
    full = [width in _MARGINS and len(a) + len(b.split()[0]) > _FULL_LINE * width for a, b in pairs]
    unfinished = [not _END.search(a) and not _is_furniture(a) for a, _ in pairs]
    wrapped = any(map(min, full, unfinished))  # Then even a line that ends a sentence may run on.
    found = [[lines[0]]]
    for (a, b), at_margin, runs_on in zip(pairs, full, unfinished, strict=True):
        goes_on = _LOWER_CASE_WORD.match(b) and (a.endswith(")") or not _END.search(a))
        within = wrapped and at_margin and (len(found[-1]) > 1 or not _is_furniture(a))
        within = within and not (_END.search(a) and _is_furniture(b))
        if goes_on or within or (runs_on and a.endswith((",", "."))):
            found[-1].append(b)
        else:
            found.append([b])
    return [" ".join(each) for each in found]
