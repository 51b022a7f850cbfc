"""An English article as writing and checking see it: its sentences, its angles and a claim's sources."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

from perducer_core.phrases.cues import VAGUE
from perducer_core.summarizers.variants.qualifiers import SAYING, qualifiers
from perducer_core.summarizers.variants.syntax import (
    NOUNS,
    Parse,
    Token,
    content_forms,
    forms,
    is_content,
    place_stem,
    subject_of,
    topic_nouns,
)
from perducer_core.text.sentences import breaks_off, split
from perducer_core.text.tagger import parse
from perducer_core.text.words import capitalized, content_words, stemmer

_OPENING_WORDS = 90  # With more, FLAN-T5's headlines are slower and no better.
_ANGLE_SENTENCES = 14  # News puts what matters first, and later sentences are mostly background.
_ANGLE_WORDS = range(6, 56)
_LONGEST_OPENING = 6  # words that a headline is made to begin with
_SOURCES = 2
_BACKGROUND = re.compile(
    r"\b(?:(?:[Ii]n|[Ss]ince) (?:\w+ )?(?:19|20)\d\d|[Ll]ast (?:year|month)|ago|previously)\b"
)
_DATED = re.compile(r"\b(?:19|20)\d\d\b|\b[Ii]n (?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)")
_TITLES = ("mr", "mrs", "ms", "mr.", "mrs.", "ms.")


class Angle(NamedTuple):
    cue: str  # in lower case; empty for the main angle
    place: int  # of its sentence
    opening: str  # how a headline on that sentence would begin; empty if only a pronoun would do


class ParsedArticle:
    def __init__(self, body: str) -> None:
        found = [each for paragraph in re.split(r"\n\s*\n", body) for each in _quoted(paragraph)]
        self.sentences = [each for each in found if not breaks_off(each)] or found  # A model would finish it.
        self.sources = cache(self._sources)

    def parse(self, place: int) -> Parse:
        return parse(self.sentences[place])

    @cached_property
    def opening(self) -> str:
        """The first sentences, from which the main headline is written."""
        before = accumulate((len(sentence.split()) for sentence in self.sentences), initial=0)
        taken = [
            each for each, count in zip(self.sentences, before, strict=False) if count < _OPENING_WORDS - 20
        ]
        return " ".join(" ".join(taken).split()[: 2 * _OPENING_WORDS])

    @cached_property
    def spellings(self) -> set[str]:
        return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=\b[A-Z])\.", "", " ".join(self.sentences))))

    @cached_property
    def names(self) -> dict[str, str]:
        """By their lower case, the words that have a capital inside a sentence, and never lack one."""
        inner = re.findall(r"(?<=[\w,] )[^\W\d_]{3,}", "\n".join(self.sentences))
        return {
            word.lower(): word
            for word in inner
            if word.lower() not in self.spellings and content_words(word, "en")
        }

    @cached_property
    def pairs(self) -> dict[str, str]:
        """By two words in lower case, how the second is spelt after the first: "Labour Party"."""
        found = re.findall(r"\b(?=(\w+ (\w+)))", "\n".join(self.sentences))
        return {both.lower(): second for both, second in reversed(found)}

    def has_word(self, word: str) -> bool:
        """Whether it has the word in some form, or for an abbreviation the words that it stands for."""
        return word in self.spellings or not self._vocabulary.isdisjoint(
            (place_stem(word), word, *forms(parse(word.lower())[0]))
        )

    @cached_property
    def _vocabulary(self) -> set[str]:
        runs = re.findall(r"(?:[A-Z][a-z]+ )+[A-Z][a-z]+", " ".join(self.sentences))
        initials = ("".join(word[0] for word in run.split()) for run in runs)
        abbreviations = {
            each[start:end] for each in initials for start in range(8) for end in range(start + 2, 9)
        }
        places = {place_stem(word) for word in self.spellings if word.istitle()}
        return abbreviations.union(places, *self._forms)

    def asserts(self, text: str) -> bool:
        """Whether the text is one of its sentences, word for word."""
        return any(text.rstrip(".") == sentence.rstrip(".") for sentence in self.sentences)

    def is_about_story(self, headline: Parse) -> bool:
        """Whether it has one of the story's main names, or else two of the lead's words."""
        lead, used = self.parse(0), content_forms(headline)
        shared = {
            min(forms(each))
            for each in lead
            if is_content(each) and each.lower_ not in VAGUE and forms(each) & used
        }
        names = [each for each in parse(self.opening) if _is_name(each) and forms(each) & used]
        recurring = any(
            each.idx < len(lead.text) or sum(each.text in own for own in self.sentences) > 2 for each in names
        )
        return recurring or len(shared) >= min(2, len(topic_nouns(lead)))

    def premise(self, places: Sequence[int]) -> str:
        """The sources, with the lead, and with the sentence that a pronoun of theirs may point to."""
        pointing = [
            place - 1
            for place in places
            if place and any(each.tag_ == "PRP" for each in self.parse(place)[:3])
        ]
        return " ".join(self.sentences[place] for place in sorted({0, *pointing, *places}))

    @property
    def main_angle(self) -> Angle:
        return Angle("", 0, _opening(self.parse(0)))

    def anchored(self, angle: Angle) -> Angle:
        """With the story's name before a common subject: "Brightlane customers" for "Customers"."""
        subject = angle.opening.split() or [""]
        if not (self._name and subject[0].isalpha()) or any(word in self.names.values() for word in subject):
            return angle
        return angle._replace(opening=f"{self._name} {angle.opening[0].lower()}{angle.opening[1:]}")

    @cached_property
    def _name(self) -> str:
        """The lead's most repeated name, if it is short enough to qualify a noun."""
        runs = groupby(self.parse(0), key=lambda token: _is_name(token) and token.is_alpha)
        found = [" ".join(token.text for token in run) for named, run in runs if named]
        text = " ".join(self.sentences)
        return max((name for name in found if len(name.split()) <= 2), key=text.count, default="")

    def angles(self, count: int) -> list[Angle]:
        """The sentences after the lead that are likeliest to make a headline, each with its own cue."""
        lead = content_forms(topic_nouns(self.parse(0)))
        found: dict[str, Angle] = {}
        for place in range(1, min(len(self.sentences), _ANGLE_SENTENCES)):
            sentence = self.parse(place)
            cue = next(_cues(sentence, apart_from=lead), None)
            if cue and len(sentence.text.split()) in _ANGLE_WORDS:
                found.setdefault(cue, Angle(cue, place, _opening(sentence)))
        best = sorted(found.values(), key=lambda angle: -self._promise(angle, lead))[:count]
        return sorted(best, key=lambda angle: angle.place)

    def _promise(self, angle: Angle, lead: set[str]) -> float:
        """Early news about the lead's subject makes a headline. Quotations and background seldom do."""
        sentence = self.parse(angle.place)
        hedges = {each.word for each in qualifiers(sentence)}
        related = min(2, sum(bool(forms(each) & lead) for each in topic_nouns(sentence)))
        background = _root(sentence).lemma_ in ("be", "have") or bool(_BACKGROUND.search(sentence.text))
        against = 3 * ("a quotation" in hedges) + 2 * background + len(hedges) / 2 + angle.place / 4
        return related + 2 * bool(angle.opening) - against

    def _sources(self, claim: str) -> list[int]:
        """The first sentence with most of the claim's words, and then the first with most of the rest.

        Any headline borrows the lead's nouns, so they say less about which sentence it rests on.
        """
        wanted = [forms(token) for token in parse(claim) if is_content(token)]
        places: list[int] = []
        context = content_forms(topic_nouns(self.parse(0)))
        while len(places) < _SOURCES and (wanted or not places):
            worth = [
                sum(0.4 if word & context else 1 for word in wanted if word & own) for own in self._forms
            ]
            if places and not any(worth):
                break
            places.append(worth.index(max(worth)))
            wanted = [word for word in wanted if not word & self._forms[places[-1]]]
        return places

    @cached_property
    def _forms(self) -> list[set[str]]:
        """Each sentence's words. Parsing finds more forms of them, and is spent on the early sentences."""
        return [
            content_forms(self.parse(place)) if place < _ANGLE_SENTENCES else _stems(sentence)
            for place, sentence in enumerate(self.sentences)
        ]


def _is_name(token: Token) -> bool:
    return (
        is_content(token)
        and token.lower_ not in VAGUE
        and not token.text.islower()
        and token.text[0].isalpha()
        and (token.pos_ == "PROPN" or not token.is_sent_start)
    )


def is_background(sentence: Parse) -> bool:
    """Whether it tells of something before the news: in the past perfect, or in the past and dated."""
    root = _root(sentence)
    if any(each.lower_ == "had" and each.dep_ == "aux" for each in root.children):
        return True
    verb = next((each for each in (root, *sentence) if each.pos_ in ("VERB", "AUX")), root)
    past = verb.tag_ in ("VBD", "VBN") and not SAYING.match(verb.text)
    return past and bool(_BACKGROUND.search(sentence.text) or _DATED.search(sentence.text))


def _root(sentence: Parse) -> Token:
    return max(sentence.sents, key=len).root


def _stems(text: str) -> set[str]:
    return set(map(stemmer("en"), content_words(re.sub(r"(?<=[A-Z])\.|(?<=\d),(?=\d)", "", text), "en")))


def _quoted(paragraph: str) -> Iterator[str]:
    """Its sentences. One that continues a quotation gets an opening mark, so that it is seen as quoted."""
    inside = False
    for sentence in split(paragraph, "en"):
        whole = f'"{sentence}' if inside and not sentence.startswith(('"', "“")) else sentence
        inside = len(re.findall('["“”]', whole)) % 2 == 1
        yield whole


def _cues(sentence: Parse, *, apart_from: set[str]) -> Iterator[str]:
    for chunk in sentence.noun_chunks:
        if topic_nouns([chunk.root]) and not forms(chunk.root) & apart_from:
            yield _phrase(chunk.root).lower()


def _opening(sentence: Parse) -> str:
    """The subject; and where the sentence reports a statement, the speaker's "says"."""
    for each in qualifiers(sentence):
        if each.speaker is not None and len(each.scope) > len(sentence) / 2:
            verb = "allege" if each.word.startswith("alleg") else "say"
            singular = each.speaker.tag_ in ("NN", "NNP") and each.speaker.lower_ != "police"
            name = _subject(each.speaker)
            return name and f"{name} {verb}{'s' * singular}"
    subject = subject_of(_root(sentence))
    return "" if subject is None else _subject(subject)


def _subject(noun: Token) -> str:
    phrase = _phrase(noun)
    return capitalized(phrase) if noun.pos_ in NOUNS and len(phrase.split()) <= _LONGEST_OPENING else ""


def _phrase(noun: Token) -> str:
    """The noun and what stands before it, less articles, possessive pronouns and courtesy titles."""
    start = noun.left_edge.i
    while start < noun.i and (
        noun.doc[start].lower_ in ("a", "an", "the", "this", "these", *_TITLES)
        or noun.doc[start].is_punct
        or noun.doc[start].tag_ == "PRP$"
    ):
        start += 1
    # Not from the middle of a word, as in co-author, nor of "No. 1".
    text = noun.doc.text
    before = re.search(r"(?:No\. )?[\w$£€-]*$", text[: noun.doc[start].idx])
    after = re.match(r"[\w-]*", text[noun.idx + len(noun) :])
    return f"{before and before[0]}{noun.doc[start : noun.i + 1].text}{after and after[0]}"
