"""Sentence splitting by sentencex's rules, which need no trained model."""

import json
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.metadata import version

from sentencex import segment

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest

# Where sentencex ends a sentence too soon: how the piece closes, and how the next one opens.
_UNFINISHED = [
    (r"[A-Z][b-df-hj-np-tv-xz]{1,4}", ""),  # No word lacks vowels: Cllr, Ft, Spc.
    (r"Atty|Ofc|Pte|Gens|Govs|Profs|Revd|Assoc|Lieut|Const|Supv|Ald|M|MM|Mme|Mlle|Ste|bzw|डॉ|प्रो", ""),
    (r"(?i:approx|est|vols?|env|ca|nos|nr|pp|para|sec|ch|ext|tel|rs|apt|rte)", r"[\d$£€]"),
    (r"Mass|Wash|Comm|Treas|Coun|Dep|Dir|Capts|Mio", r"(?!(?:The|He|She|It|They|But|A|In|Der|Die|Das) )"),
    (r"[ap]\.m", r"(?:[A-Z][a-z]+day|[A-Z]{1,3}T|UTC|Eastern|Central|Mountain|Pacific)\b"),
    (r"(?:[^\W\d]{1,2}\.)+[^\W\d]", r"[a-z(]"),
    # German in an English project, too. "am" is also English, so it needs a month.
    (r"(?i:de[mnrs]|das|zu[mr]|im|vom|beim|ihre?[mnrs]?|seine?[mnrs]?) \d{1,3}", ""),
    (r"\d\d?", r"(?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember|Jahrhunderts?)\b"),
    (r"(?:[Aa]m|bis|ab) \d\d?", r"(?:April|August|September|November)\b"),
]
_JOINT = "|".join(rf"(?:{closing})\.\n(?={opening})" for closing, opening in _UNFINISHED)
# These languages write an ordinal as a number and a full stop. A year or a score is none.
_ORDINALS = {"cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nb", "no", "sk", "sl", "sr", "tr"}
_ORDINAL = r"(?<![:,-])\d{1,3}\.\n(?!(?:De[rn]|Die|Das|E[rs]|Sie|Eine?|Dann|Doch|I[mn]|Am|Han|Hun|Det)\b)"
# sentencex pairs these marks, and so misplaces them where a quotation runs on over paragraphs, as in news.
_PAIRED = re.compile(r"""["“”„«»()\[\]]|(?<!\w)['‘’]|['‘’](?!\w)""")
_WORDS = re.compile(r"\b(?:me|May|Act|no|ill|fig|art|ore)(?=\.\s+[A-Z])")  # It takes them for abbreviations.
# An end takes its closing marks along. There is none in: "Why?" she asked.
_CLOSED = re.compile(
    r"""(?:["”«»’')\]]|“(?= )| »(?!\w))++(?= (?![a-z])|“|[^\x00-\u2e7f])|(?= )|(?<![.!?])(?!["”»’')\]])"""
)
_BROKEN_OFF = re.compile(r"(?:\.\.\.|\. \. \.|…)[\])]?\.?$")


def breaks_off(sentence: str) -> bool:
    """Whether it ends as a teaser does. Inside quotation marks, it is a speaker who trails off."""
    return bool(_BROKEN_OFF.search(sentence))


@lru_cache(maxsize=4096)
def sentences(text: str, language: str) -> tuple[str, ...]:
    """`split`, cached on disk."""
    (stored,) = _cache(language).map([text], lambda _: [json.dumps(split(text, language)).encode()], chunk=1)
    return tuple(json.loads(stored))


@cache
def _cache(language: str) -> Cache:
    return Cache("splits", language, version("sentencex"), code_digest(__name__))


def split(text: str, language: str) -> list[str]:
    """The text's sentences with white space collapsed. A blank line always ends one."""
    joint = rf"(?<![\w.])(?:{_JOINT}|{_ORDINAL})" if language in _ORDINALS else rf"(?<![\w.])(?:{_JOINT})"
    found: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text):
        lines = "\n".join(_pieces(" ".join(paragraph.split()), language))
        found += re.sub(joint, lambda match: match[0].replace("\n", " "), lines).splitlines()
    return found


def _pieces(paragraph: str, language: str) -> Iterator[str]:
    masked = _WORDS.sub(lambda word: "x" * len(word[0]), _PAIRED.sub(" ", paragraph))
    start = end = 0
    for piece in list(filter(None, map(str.strip, segment(language, masked))))[:-1]:
        end = masked.index(piece, end) + len(piece)
        if (closed := _CLOSED.match(paragraph, end)) and start < closed.end() < len(paragraph):
            yield paragraph[start : closed.end()].strip()
            start = closed.end()
    yield paragraph[start:].strip()
