"""English sentences as dependency parses, and the questions that angles and checks both ask of them."""

import re
from typing import Any

from perducer_core.phrases.cues import VAGUE
from perducer_core.text.facts import number_words
from perducer_core.text.words import ENGLISH_STOP_WORDS, stemmer

Parse = Any  # spaCy's Doc
Token = Any

NOUNS = ("NOUN", "PROPN")


def forms(token: Token) -> set[str]:
    """Two tokens are the same word if they share a form: stole and steals, US and U.S., 14 and fourteen."""
    spellings = {each.lower().replace(".", "").replace(",", "") for each in (token.text, token.lemma_)}
    values = {str(value) for _, ((value,),) in number_words(token.text)}
    places = {place_stem(token.text)} if token.is_title and len(token) > 3 else set()
    return set(map(stemmer("en"), spellings)) | values | places


def place_stem(name: str) -> str:
    """The same for a place and its adjective: Cuba and Cuban, Yemen and Yemeni, China and Chinese."""
    return re.sub(r"(?<=\w{3})(?:ians?|ans?|ese|ia|[aeiy])$", "", name)


def is_content(token: Token) -> bool:
    if token.tag_ in ("MD", "POS") or token.pos_ == "AUX" or not any(map(str.isalnum, token.text)):
        return False
    return token.lower_ not in ENGLISH_STOP_WORDS or token.text in ("won", "WHO", "IT")


def content_forms(tokens: Any) -> set[str]:
    return {form for token in tokens if is_content(token) for form in forms(token)}


def topic_nouns(tokens: Any) -> list[Token]:
    """The nouns and names that say what a text is about."""
    return [
        token for token in tokens if token.pos_ in NOUNS and is_content(token) and token.lower_ not in VAGUE
    ]


def subject_of(verb: Token) -> Token | None:
    """A verb without a subject of its own shares that of the verb which it continues."""
    for child in verb.children:
        if child.dep_ in ("nsubj", "nsubjpass"):
            return verb.head if child.tag_ in ("WP", "WDT") and verb.dep_ == "relcl" else child
    shares = (
        verb.dep_ == "conj"
        or (verb.dep_, verb.tag_) == ("advcl", "VBG")
        or (verb.dep_ == "xcomp" and all(c.dep_ != "dobj" for c in verb.head.children))
    )
    return subject_of(verb.head) if shares else None


def namesakes(noun: Token) -> list[Token]:
    """The tokens that stand for the same thing or things: "coach Andy Robinson", but not "Robinson's son"."""
    same = ("compound", "appos", "conj", "amod", "nummod", "nmod")
    return [noun, *(each for child in noun.children if child.dep_ in same for each in namesakes(child))]
