"""Whether an article bears a headline out: exact tests of names and numbers, and then a model's judgement.

The limits were set on half of CLIFF's, SummEdits' and real editors' headlines, and on model-labelled drafts.
`python -m benchmarks check` counts their errors on the other halves.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from scipy.special import logit

from perducer_core.core.settings import VariantSettings
from perducer_core.summarizers.variants.choose import too_long
from perducer_core.summarizers.variants.quantities import quantities
from perducer_core.text.discourse import names, stems
from perducer_core.text.entailment import Entailment
from perducer_core.text.facts import Facts
from perducer_core.text.language import language_of
from perducer_core.text.passages import Article
from perducer_core.text.sentences import breaks_off
from perducer_core.text.wordnet import synonyms
from perducer_core.text.words import cased_words, content_words, words


class Language(NamedTuple):
    name: str
    # An inference model takes "A did it, B alleges" and "A will if B does" to entail the plain statement.
    # They do not entail that it is certain.
    certain: str


LANGUAGES = {
    "en": Language("English", "It is certain that {}."),
    "es": Language("Spanish", "Es seguro que {}."),
    "fr": Language("French", "Il est certain que {}."),
    "de": Language("German", "Es ist sicher: {}."),
    "it": Language("Italian", "È certo che {}."),
    "pt": Language("Portuguese", "É certo que {}."),
}


class Standard(NamedTuple):
    words: int  # of the premise
    entailed: float  # the least probability that the article entails the headline
    multilingual: float  # the same outside English, where the model is less sure of anything
    is_literal: bool  # whether a name, a spelling or a quotation that the article lacks is enough to fail it
    certain: float  # the least that the article entails that it is certain
    bolder: float  # That counts only if the headline entails its own certainty by these more log-odds.


# An editor draws on the whole story and on what everyone knows. A model must keep to one passage.
EDITORS = Standard(words=300, entailed=0.5, multilingual=0.5, is_literal=False, certain=0.02, bolder=5.0)
DRAFTS = Standard(words=110, entailed=0.99, multilingual=0.9, is_literal=True, certain=0.12, bolder=3.4)
# A label, such as a paper's title, states nothing that could be surely entailed, or certain.
LABELS = DRAFTS._replace(entailed=EDITORS.entailed, multilingual=EDITORS.multilingual, certain=0.0)
_NUMBERED = 0.3  # in cosine, which is a judgement
_NEAR_WORDS = 110  # of the premise for certainty, which a long one blurs

_MARKUP = re.compile(r"</?[a-zA-Z]|&\w+;|#\w*;|[][{}|*#⁇\ufffd]|://|\bwww\.|\w\.(?:com|org|net)/|(?<!\w)@\w")
_QUOTATION = re.compile(r"""(?<!\w)['‘"“«](\w.*?)['’"”»](?!\w)""")
_ADJECTIVE = re.compile(r"(?<=\w{3})(?:ian|an|ese|ish|ia|[aeiy])?s?$")  # Cuba and Cuban, Kurds and Kurdish
NO_CUES = "no_cues: the article names nothing to write about"


class Claim(NamedTuple):
    text: str
    article: Article
    source: str = ""  # the passage that it was written from, if that is known


class Verdict(NamedTuple):
    evidence: str  # the sentence that bears on it most
    reason: str | None  # "kind: plain words", or None if it passes
    likelihood: float | None = None  # the log probability that the article entails it, if that was asked

    @property
    def doubt(self) -> str | None:
        """The reason, as a sentence."""
        return self.reason and f"{(plain := self.reason.partition(': ')[2])[0].upper()}{plain[1:]}."


class Checker:
    def __init__(self, options: VariantSettings) -> None:
        self._options = options

    def judge(self, claims: Sequence[Claim], standard: Standard) -> list[Verdict]:
        """Each test is put to all that passed the one before, in one batch. Copied text gets every test."""
        ranked = [_bearing(each) for each in claims]
        verdicts = [
            Verdict(claim.article.texts[order[0]] if order else "", next(_exact(claim, standard), None))
            for claim, order in zip(claims, ranked, strict=True)
        ]

        def passing() -> list[int]:
            return [row for row, each in enumerate(verdicts) if not each.reason]

        def ask(rows: list[int], size: int | None, *, certain: bool) -> Iterator[tuple[int, float]]:
            """The premise has `size` words of the article, or without one is the claim itself."""
            asked: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)  # by model
            for row in rows:
                text, article = claims[row].text.rstrip(". "), claims[row].article
                premise = _premise(article, ranked[row], size) if size else f"{text}."
                frame = LANGUAGES[article.language].certain if certain else "{}."
                asked[self._options.checker_for(article.language)][row] = premise, frame.format(text)
            for model, pairs in asked.items():
                yield from zip(pairs, _entailment(model).score(list(pairs.values())), strict=True)

        for row, probability in ask(passing(), standard.words, certain=False):
            least = standard.entailed if claims[row].article.language == "en" else standard.multilingual
            reason = "unsupported: the article does not seem to say this" if probability < least else None
            if reason and (lacking := _strange_names(claims[row])):
                reason = f"unfaithful: the article does not name {', '.join(lacking)}"
            verdicts[row] = Verdict(
                verdicts[row].evidence, reason, round(math.log(max(probability, 1e-9)), 3)
            )
        certain = dict(ask(passing() if standard.certain else [], _NEAR_WORDS, certain=True))
        for row, own in ask([row for row in certain if certain[row] < standard.certain], None, certain=True):
            if logit(own) - logit(certain[row]) > standard.bolder:
                reason = "overstated: the article seems only to report, suppose or expect this"
                verdicts[row] = verdicts[row]._replace(reason=reason)
        return verdicts


@cache
def _entailment(model: str) -> Entailment:
    return Entailment(model, fast=True)


def refusal(article: Article) -> str | None:
    """Why nothing about this article can be checked, if so."""
    if not words(article.story):
        return "empty: the article has no text"
    if article.language not in LANGUAGES:
        return f"language: the check cannot read the article's language ({article.language})"
    if all(map(breaks_off, article.texts)):
        return "unfinished: the article breaks off before it makes a statement"
    return None if len(content_words(article.story, article.language)) > 2 else NO_CUES


def form_fault(text: str, language: str, limit: int | None) -> str | None:
    """What is wrong with a model's text, whatever the article says."""
    if not words(text):
        return "empty"
    if markup := _MARKUP.search(text):
        return f"markup: {markup[0]}"
    if breaks_off(text) or text[-1] in ",;:(–—-" or len(re.findall('["“”„]', text)) % 2:
        return "unfinished: it breaks off"
    if language != "en" and language_of(text, language) == "en":  # as the prompt and the examples are
        return f"language: it is not in {LANGUAGES[language].name}"
    return too_long(text, limit)


def _exact(claim: Claim, standard: Standard) -> Iterator[str]:
    text, article = claim.text, claim.article
    if reason := refusal(article):
        yield reason
    told = claim.source or f"{article.title}\n{article.story}"
    if article.language == "en":
        stated = quantities(told)
        numbers = [each.text for each in quantities(text) if not any(map(each.restates, stated))]
    else:
        numbers = [
            each for each in Facts(told, language=article.language).invented(text) if each[0].isdigit()
        ]
    if numbers:
        yield f"unfaithful: the {'passage' if claim.source else 'article'} does not say {', '.join(numbers)}"
    if article.years and not article.years.intersection(words(text)):
        yield f"overtaken: the article is from {min(article.years)}, and this does not say so"
    if standard.is_literal:
        known = set(words(f"{article.title}\n{article.story}"))
        plain = {anyascii(each): each for each in known}
        changed = [
            each
            for each in cased_words(text)
            if each.lower() not in known and anyascii(each.lower()) in plain
        ]
        quoted = [each for each in _QUOTATION.findall(text) if not known.issuperset(words(each))]
        if lacking := [*changed, *_strange_names(claim), *quoted]:
            yield f"unfaithful: the article does not have {', '.join(dict.fromkeys(lacking))}"


def _strange_names(claim: Claim) -> list[str]:
    """Those that the article has in no form: not as initials, a synonym, or a place beside its adjective."""
    told, language = f"{claim.article.title}\n{claim.article.story}", claim.article.language
    capitals = {each for each in cased_words(told) if each[0].isupper()}
    places = {_ADJECTIVE.sub("", each) for each in capitals}
    short = " ".join("".join(word[0] for word in name.split()) for name in names(told))
    long = "".join(word[0] for word in content_words(told, language)).upper()  # as for CFO

    def is_known(name: str) -> bool:
        if _ADJECTIVE.sub("", name) in places or name in (short if len(name) < 3 else short + long):
            return True
        return language == "en" and not capitals.isdisjoint(synonyms(name.lower()))

    invented = Facts(told, language=language).invented(claim.text)
    return [each for each in invented if each != each.lower() and not is_known(each)]


def _bearing(claim: Claim) -> list[int]:
    """The sentences that bear on it, each for its likeness and for the claim's words that it adds.

    The first is one of its source's. Of a page that was added to, only the latest news counts.
    """
    article = claim.article
    if not article.texts:
        return []
    wanted = stems(claim.text, article.language)
    held = [stems(each, article.language) & wanted for each in article.texts]
    likeness, left = article.vectors @ article.embed([claim.text])[0], set(wanted)
    if any(each.isdigit() and each not in article.story for each in wanted):
        # A wrong number is to be set beside the right one.
        likeness += _NUMBERED * np.array([any(map(str.isdigit, each)) for each in article.texts])
    places = list(article.current)
    order: list[int] = []
    while places and len(order) < 20:
        offered = [] if order else [at for at in places if article.texts[at] in claim.source]
        best = max(offered or places, key=lambda at: likeness[at] + len(held[at] & left) / (len(wanted) or 1))
        places.remove(best)
        left -= held[best]
        order.append(best)
    return order


def _premise(article: Article, order: list[int], size: int) -> str:
    """The evidence and its neighbours, which may deny it; then the lead and the rest, up to `size` words."""
    best, taken, count = order[0], [], 0
    for place in dict.fromkeys([best, best + 1, best - 1, article.current[0], *order]):
        if place in article.current and (abs(place - best) < 2 or count < size):
            taken.append(place)
            count += len(article.texts[place].split())
    return " ".join(article.texts[place] for place in sorted(taken))
