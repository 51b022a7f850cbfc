"""What a sentence takes as known: the names, pronouns and definite nouns that refer to other sentences.

The numbers were tuned by model-labelled readings of English and Spanish news.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import regex

from perducer_core.core.errors import PerDucerError
from perducer_core.text.markers import marker
from perducer_core.text.rules import Rule, Rules
from perducer_core.text.tagger import parse
from perducer_core.text.words import stemmer, stop_words, words

_CAPITALIZED = r"\p{Lu}[\p{L}\p{M}-]*(?:['’]\p{Lu}\p{L}+)?"
_NAME = regex.compile(rf"\b{_CAPITALIZED}(?: (?:(?:de|del|van|von|al|bin) )?{_CAPITALIZED})*")
PHOTO_DATES = Rules(
    year=Rule("Ida Frome waves in May 2019.", r"(?:,|\b[io]n(?: \w+\.?){0,2}) (?:19|20)\d\d(?:\.$|, in )"),
    file_photo=Rule("Ida Frome waves in this photo.", r"\b(?:file|this) photo"),
)
_SUBJECT = ("nsubj", "nsubjpass")
_EARLY_QUOTED, _EARLY = 80, 110  # characters. A later "this" mostly pointed within its own sentence.


def names(text: str) -> list[str]:
    """Runs of capitalized words. A sentence's first word is not one by itself, unless it is in capitals."""
    return [each[0] for each in _NAME.finditer(text) if each.start() or not each[0][1:].islower()]


def is_in(phrase: str, text: str, language: str) -> bool:
    """Whether the text has all of the phrase's words, in some form."""
    return stems(text, language) >= stems(phrase, language)


@lru_cache(64)
def stems(text: str, language: str) -> frozenset[str]:
    """Of the words that are not stop words. An article can be in a language that has no list of those."""
    found = set(words(text))
    with suppress(PerDucerError):
        found -= stop_words(language)
    return frozenset(map(stemmer(language), found))


def _root(sentence: str) -> Any:
    """The main verb of an English sentence, as a token of its parse."""
    return max(parse(sentence).sents, key=len).root


def _subjects(verb: Any) -> list[Any]:
    return [each for each in verb.children if each.dep_ in (*_SUBJECT, "expl", "csubj")]


def has_subject(text: str) -> bool:
    """Whether an English text makes a statement, as "A survey of mills" does not."""
    return any(each.dep_ in _SUBJECT for each in parse(text))


def is_caption(sentence: str, language: str) -> bool:
    """A caption has no clause, or tells the past in the present, as in "Ida Frome waves in 2019"."""
    if language != "en":  # Without a parser, only a dateline shows: a place and a date.
        plain = [word for word in sentence.split() if word.islower() and len(word) > 3]
        return len(plain) < 2 and bool(re.search(r" \d{4}\.$", sentence))
    root = _root(sentence)
    if not any(each.tag_ in ("VBZ", "VBP", "VBD", "MD") or _subjects(each) for each in root.doc):
        return len(root.doc) < 20  # In a longer one, the parser has missed the verb.
    is_present = root.tag_ in ("VBZ", "VBP") and root.lemma_ not in ("be", "have", "say")
    is_simple = sum(each.dep_ in _SUBJECT for each in root.doc) < 2
    return is_present and is_simple and bool(PHOTO_DATES.any.search(sentence))


def dependence(sentence: str, own: str, *, article: str, language: str) -> Iterator[str]:
    """Why a sentence cannot be read first. `own` is the sentence with each quotation emptied to “”."""
    pointer, aside = marker("pointer", language), marker("aside", language)
    quoted, found = pointer.search(sentence), (pointer.search(own), aside.search(own))
    if (quoted and quoted.start() < _EARLY_QUOTED) or any(at and at.start() < _EARLY for at in found):
        yield "points back"
    if language != "en":
        yield from _unparsed_dependence(sentence, own, article, language)
        return
    root = _root(sentence)
    if not _subjects(root) or root.pos_ not in ("VERB", "AUX") or is_caption(sentence, "en"):
        yield "makes no statement"
    if any(each.tag_ in ("CD", "DT", "JJ") and not list(each.children) for each in _subjects(root)):
        yield "points back"  # "One was held", "Many disagree"
    is_conditional = any(each.lower_ in ("would", "might") for each in root.children)
    if is_conditional and not re.search(r"\b(?:if|under|plan|propos|bill)", sentence, re.I):
        yield "only supposed"
    for token in root.doc:
        if token.lower_ == "that" and token.tag_ == "DT":
            yield "points back"
        if marker("pronoun", "en").fullmatch(token.text) and not _has_antecedent(token):
            yield f"has not introduced {token.text}"


def _has_antecedent(pronoun: Any) -> bool:
    """Whether a noun before it, in its own sentence, is one that it can stand for."""
    if pronoun.head.dep_ == "ROOT" and pronoun in _subjects(pronoun.head):
        return False
    if pronoun.tag_ == "PRP$" and any(each.pos_ == "PROPN" for each in _subjects(pronoun.sent.root)):
        return True  # "In his speech, Vale said no."
    nouns = [each for each in pronoun.doc[: pronoun.i] if each.pos_ in ("NOUN", "PROPN")]
    singular = [each for each in nouns if each.tag_ in ("NN", "NNP")]
    if pronoun.lower_ in ("it", "its"):
        return bool(singular)
    if pronoun.lower_ in ("they", "them", "their"):
        return any(each not in singular or each.dep_ == "nsubj" for each in nouns)
    singular = [each for each in singular if each.pos_ == "PROPN" or not each.is_ancestor(pronoun)]
    return any(each.dep_ in (*_SUBJECT, "poss") for each in singular)  # In "the aim of his plan", none is.


def _unparsed_dependence(sentence: str, own: str, article: str, language: str) -> Iterator[str]:
    """A Spanish verb can hide its subject: "Querían irse", "En la reunión, dijo que no"."""
    stop, first = stop_words(language), sentence.split()[0].rstrip(",")
    if marker("pronoun", language).search(" ".join(sentence.split()[:4])):
        yield "points back"
    if first.isalpha() and first.istitle() and first.lower() not in stop:
        is_name = regex.search(rf"[\p{{Ll}},] {first}", article) or regex.match(r"\S+ \p{Lu}", sentence)
        if not is_name:
            yield "has no subject"
    for clause in filter(words, map(str.strip, re.split("[,“”]", own))):
        if marker("subjectless", language).match(clause) and not ("“" in own and names(clause)):
            yield "has no subject"
        if marker("definite", language).match(clause) or clause.split()[0].lower() not in stop:
            break


def unintroduced(sentence: str, *, met: str, skipped: Sequence[str], language: str) -> Iterator[str]:
    """What the sentence takes as known, though its reader has only `met` some text, and `skipped` more."""
    earlier, pronoun = " ".join(skipped), marker("pronoun", language)
    previous = next((each for each in reversed(skipped) if not pronoun.match(each)), "")
    for found in _NAME.finditer(sentence):
        if _is_stranger(found, met, earlier, " ".join(skipped[-3:]), language):
            yield found[0]
    definites = _parsed_definites(sentence) if language == "en" else _definites(sentence, language)
    for phrase, head, is_subject in definites:
        noun = phrase.split()[-1]
        indefinite = rf"{marker('indefinite', language).pattern}(?: [\w-]+){{0,2}} {re.escape(noun)}\b"
        refers = re.search(indefinite, earlier, re.I) or marker("shell", language).match(phrase.rstrip("s"))
        if marker("familiar", language).match(noun):
            continue
        is_new = (is_subject or refers) and not is_in(noun, f"{met} {head}", language)  # unlike "the sun"
        if is_new or (is_subject and previous and _has_rival(noun, previous, met, language)):
            yield phrase


def _is_stranger(found: regex.Match[str], met: str, earlier: str, recent: str, language: str) -> bool:
    """As "Mr Curry", "Curry" and "the FSA" are, where only a skipped sentence says who that is."""
    head, tail = found.string[: found.start()], found.string[found.end() :]
    parts = [part for part in found[0].split() if part.lower() not in stop_words(language)]
    own = [part for part in parts if not marker("courtesy", language).fullmatch(part)]
    if not own or head.endswith("(") or own[-1] in head:
        return False
    name = " ".join(own)
    if is_in(own[-1], met, language):  # But the lead's Ann Curry is not the Tom Curry just skipped.
        others = [each for each in _forenames(name, recent, language)[-1:] if each.lower() not in earlier]
        is_other = not is_in(" ".join(others), met, language)
        return len(own) == 1 and is_other and bool(_forenames(name, met, language))
    if len(own) == 1 and (own != parts or _forenames(name, earlier, language)):
        return True
    if name.isupper():
        return f"({name})" in earlier or f"or {name}" in earlier
    saying = marker("saying", language)
    speaks = saying.match(tail[1:]) and not head[-2:-1].islower()  # "analyst Jo Perrin said" is described
    acts = not head or speaks or saying.match(head.split()[-1])
    is_described = len(own) > 2 or re.match(r",| \(|['’]s| of | de ", tail)
    was_named = regex.search(rf"[\p{{L}},] {name}\b|{name},", earlier) and name.lower() not in earlier
    return bool(acts and was_named and not is_described)


def _forenames(surname: str, text: str, language: str) -> list[str]:
    found = regex.findall(rf"\b(\p{{Lu}}\p{{L}}+)(?: \p{{Lu}}\.)? {surname}\b(?! (?!Jr|Sr)\p{{Lu}})", text)
    courtesy = marker("courtesy", language)
    return [each for each in found if each.lower() not in stop_words(language) and not courtesy.match(each)]


def _parsed_definites(sentence: str) -> Iterator[tuple[str, str, bool]]:
    """Each "the order" that is not "the order of 1987": it, the words before it, and if it is a subject."""
    for noun in _root(sentence).doc:
        children, says_which = list(noun.children), ("prep", "relcl", "acl", "appos")
        is_specified = any(each.dep_ in says_which or each.tag_ in ("NNP", "JJS") for each in children)
        if noun.pos_ == "NOUN" and any(each.lower_ == "the" for each in children) and not is_specified:
            heads = [noun, noun.head.head] if noun.dep_ == "pobj" else [noun]  # "a spokesman for the firm"
            heads += [noun.head] if noun.dep_ == "poss" else []
            is_subject = any(each.dep_ in _SUBJECT and each.head.dep_ in ("ROOT", "ccomp") for each in heads)
            yield f"the {noun.text}", sentence[: noun.idx], is_subject


def _definites(sentence: str, language: str) -> Iterator[tuple[str, str, bool]]:
    """The same, as far as the order of the words shows it."""
    for article in marker("definite", language).finditer(sentence):
        head = sentence[: article.start()]
        noun = regex.match(r" (\p{Ll}+)((?: \p{L}+){0,3})", sentence[article.end() :])
        if noun and noun[2] == noun[2].lower() and not marker("specifier", language).search(noun[2]):
            is_early = len(head.split()) < 5 or head.endswith(", ")
            is_subject = is_early or bool(marker("saying", language).match(head.split()[-1]))
            yield f"{article[0]} {noun[1]}", head, is_subject


def _has_rival(noun: str, previous: str, met: str, language: str) -> bool:
    """After "Orla Foods shut." or "A rival firm shut.", "the firm" is not the lead's."""
    if language != "en":
        return not is_in(" ".join(names(previous)), met, language)
    root = _root(previous)
    rivals = [] if marker("saying", "en").match(root.text) else _subjects(root)
    modifiers = [each for each in root.doc if each.head.lower_ == noun.lower()]
    is_new = any(each.pos_ == "PROPN" and not is_in(each.text, met, "en") for each in (*rivals, *modifiers))
    return is_new or any(each.lower_ in ("a", "an", "another") for each in modifiers)
