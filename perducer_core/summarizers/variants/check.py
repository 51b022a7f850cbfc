"""Whether an article bears a headline out, and whether an editor could print it as it stands."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, takewhile

from perducer_core.summarizers.variants.article import ParsedArticle, is_background
from perducer_core.summarizers.variants.choose import too_long
from perducer_core.summarizers.variants.qualifiers import SAYING, dropped_qualifier, qualifiers, speakers
from perducer_core.summarizers.variants.quantities import quantities
from perducer_core.summarizers.variants.syntax import (
    NOUNS,
    Parse,
    Token,
    content_forms,
    forms,
    is_content,
    namesakes,
    subject_of,
    topic_nouns,
)
from perducer_core.text.entailment import Entailment
from perducer_core.text.language import language_of
from perducer_core.text.sentences import breaks_off, split
from perducer_core.text.tagger import parse
from perducer_core.text.words import words

# These two were chosen by reading the variants of Wikinews and BBC articles that no reported figure uses.
ENTAILED = 0.8
NEW_WORDS = 1  # content words of a headline that its sources lack

_MARKUP = re.compile(
    r"</?[a-zA-Z]|&\w+;|#\w*;|[][{}|*#⁇\ufffd]|://|\bwww\.|\w\.(?:com|org|net)/| : |(?<!\w)@\w"
)
_LOOSE_END = re.compile(
    r"""(?:[,;:(–—-]|\.\.\.|…|['’]s|\b(?:an?|the|and|or|but|of|to|for|with|at|by|from|as|that|than|its|his|her|their
    |is|are|was|were|has|have|had|be|will|after|before|into|in|new|more|most|first))$""",
    re.VERBOSE,
)
_NEEDS_CONTEXT = re.compile(
    r"^(?:He|She|It|They|His|Her|Its|Their|This|That|These|Those|But|And|However|Also|Both|Such)\b"
    r"|^(?:Others?|Another|Latest|Whether|Statement|Spokes\w+|Some says?)\b"
    r"|\bsays? (?:that )?(?:it['’]s|it is|this|these|there)\b"
    r"|\b(?:I|[Ww]e|[Oo]ur|[Mm]y|also|yesterday|former$|latter)\b"
)
_QUOTATION = re.compile(r"""(?<!\w)['‘"“](\w.*?)['’"”](?!\w)""")
_GROUPS = ("team", "group", "wave", "series", "government", "state", "city")  # "a team of NASA's" is NASA
_SAME_SPEAKERS = ({"scientist", "research", "studi"}, {"sourc", "peopl"})  # as stems
# A former president is no president. Without one of these, a noun means someone or something else.
_PRIVATIVE = ("former", "ex", "then", "acting", "deputy", "vice", "fake", "mock", "would-be", "future")
_SHORTEST = 4  # words

ADRIFT = ("off_story: it does not name", "off_story: it needs a context")  # how those reasons begin
NO_CUES = "no_cues: the article names nothing to write about"


class Checker:
    """Each method gives a reason, as "kind" or "kind: detail", or None if the text passes."""

    def __init__(self, model: str) -> None:
        self.model = model

    def headline(self, text: str, article: ParsedArticle, *, limit: int | None) -> str | None:
        return self.headline_rules(text, article, limit=limit) or self.unsupported([(text, article)])[0]

    def paragraph(self, text: str, article: ParsedArticle, *, limit: int | None) -> str | None:
        claims = (
            self._claim_rules(sentence, article) or self.unsupported([(sentence, article)])[0]
            for sentence in split(text, "en")
            if words(sentence)
        )
        return _form(text, limit) or next(filter(None, claims), None)

    def headline_rules(self, text: str, article: ParsedArticle, *, limit: int | None) -> str | None:
        """All but `unsupported`."""
        return (
            _form(text, limit)
            or next(_headline_faults(text, article), None)
            or self._claim_rules(text, article)
        )

    def unsupported(self, claims: Sequence[tuple[str, ParsedArticle]]) -> list[str | None]:
        """The inference model's verdicts, in one batch."""
        pairs = {
            place: (article.premise(article.sources(text)), text.rstrip(".") + ".")
            for place, (text, article) in enumerate(claims)
            if not article.asserts(text)
        }
        reasons: list[str | None] = [None] * len(claims)
        for place, probability in zip(
            pairs, self._entailment.score(list(pairs.values())) if pairs else (), strict=True
        ):
            if probability < ENTAILED:
                reasons[place] = f"unsupported: entailed with probability {probability:.2f}"
        return reasons

    def _claim_rules(self, text: str, article: ParsedArticle) -> str | None:
        """The rules come first: they are quick, and they catch what inference models pass."""
        if article.asserts(text):
            return None
        if changed := _changed(text, article):
            return f"unfaithful: the article lacks {', '.join(dict.fromkeys(changed))}"
        claim, places = parse(text), article.sources(text)
        sources = [article.parse(place) for place in places]
        if lost := dropped_qualifier(claim, sources):
            return f"dropped_{lost.kind}: {lost.word}"
        if (
            fault := _lost_modifier(claim, sources[0])
            or _wrong_actor(claim, sources)
            or _wrong_time(claim, sources)
        ):
            return f"unsupported: {fault}"
        return None

    @cached_property
    def _entailment(self) -> Entailment:
        return Entailment(self.model, fast=True)


def refusal(body: str, language: str) -> str | None:
    """Why nothing can be written for this article and checked, if so."""
    if not words(body):
        return "empty"
    if (found := language if language != "en" else language_of(body, "en")) != "en":
        return f"language: the check reads only English, and this is {found}"
    if all(map(breaks_off, split(body, language))):
        return "unfinished: the article breaks off before it makes a statement"
    return None if topic_nouns(parse(body)) else NO_CUES


def _form(text: str, limit: int | None) -> str | None:
    if not words(text):
        return "empty"
    if markup := _MARKUP.search(text):
        return f"markup: {markup[0]}"
    return too_long(text, limit)


def _headline_faults(text: str, article: ParsedArticle) -> Iterator[str]:
    if changed := _changed(text, article):
        yield f"unfaithful: the article lacks {', '.join(dict.fromkeys(changed))}"
    headline, sources = parse(text), [article.parse(place) for place in article.sources(text)]
    opened, closed = (len(re.findall(mark, text)) for mark in (r"(?<!\w)['‘](?=\w)|\(", r"['’](?!\w)|\)"))
    if _LOOSE_END.search(text) or opened > closed or len(re.findall('["“”]', text)) % 2:
        yield "unfinished: it breaks off"
    verb = _predicate(headline, sources)
    if len(text.split()) < _SHORTEST or text.endswith("?") or verb is None:
        yield "unfinished: it makes no statement"
    elif not article.asserts(text):
        yield from _statement_faults(verb, sources, article.parse(0))
    stems = [min(forms(token)) for token in headline if is_content(token) and token.text.islower()]
    if len(set(stems)) < len(stems) and not article.asserts(text):
        yield "unfinished: it repeats a word"
    if pointer := _NEEDS_CONTEXT.search(re.sub(r"(?<!\w)['‘\"“].*['’\"”](?!\w)", "", text)):
        yield f"off_story: it needs a context for {pointer[0]!r}"
    if not article.is_about_story(headline):
        yield "off_story: it does not name the story's subject"
    yield from _borrowed(headline, [*sources, parse(article.opening), article.parse(0)])


def _borrowed(headline: Parse, sources: Sequence[Parse]) -> Iterator[str]:
    """A headline retells one sentence. Most false ones take their statement from two, or from none."""
    own, context = content_forms(sources[0]), [token for source in sources[1:] for token in source]
    things = content_forms(each for each in context if each.pos_ != "VERB" or each.doc is sources[-1])
    new = [
        each
        for each in headline
        if is_content(each)
        and not forms(each) & (own | things)
        and not SAYING.match(each.text)
        and each.text[0].islower()
    ]
    if len(new) > NEW_WORDS:
        yield f"unsupported: its sentence lacks {', '.join(each.text for each in new)}"


def _predicate(headline: Parse, sources: Sequence[Parse]) -> Token | None:
    """The first verb. The tagger takes many a headline's verb for a noun, so the sources' verbs count too."""
    tokens = [token for source in sources for token in source]
    verbs = content_forms(each for each in tokens if each.pos_ == "VERB")
    others = {each.lower_ for each in tokens if each.pos_ not in ("VERB", "AUX")}
    for before, token in pairwise(headline):
        if token.lower_ in ("that", "who", "which") and before.pos_ in NOUNS and before.dep_ == "ROOT":
            return None
        tagged = token.pos_ in ("VERB", "AUX") and token.dep_ != "amod"
        is_verb = tagged or (forms(token) & verbs and token.lower_ not in others) or token.text == "dead"
        # Headlines leave out the "are" of "numbers are falling in Peru".
        progressive = before.pos_ in NOUNS and token.i < len(headline) - 1 and token.nbor().pos_ == "ADP"
        if (
            is_verb
            and (progressive or not token.text.endswith("ing"))
            and before.pos_ != "DET"
            and before.lower_ not in ("of", "for", "on")
        ):
            return token
    return None


def _statement_faults(verb: Token, sources: Sequence[Parse], lead: Parse) -> Iterator[str]:
    """What is wrong with a headline's subject, verb and object, beside the sentence that it retells."""
    headline, source = verb.doc, sources[0]
    own, context = content_forms(source), content_forms(lead)
    # News is headed in the present. A model leaves what is old in the past, and what is timeless as "is".
    past = any(each.text == verb.text != each.lemma_ and each.tag_ == "VBD" for each in source)
    timeless = verb.lower_ in ("is", "are") and verb.dep_ == "ROOT" and source is not lead
    old = (past or timeless or verb.lower_ in ("was", "were")) and not SAYING.search(headline[: verb.i].text)
    if old or (source is not lead and is_background(source)):
        yield "off_story: it is background, and not news"
    pointed = {
        each.head.lower_ for each in source if each.lower_ in ("the", "this") and each.head.tag_ == "NN"
    }
    if verb.i == 1 and headline[0].lower_ in pointed and not forms(headline[0]) & context:
        yield f"off_story: it needs a context for {headline[0].text!r}"
    if verb.lower_ in ("say", "says") and verb.i < len(headline) - 2:
        verb = _predicate(parse(headline[verb.i + 1 :].text), sources)
        if verb is None:
            yield "unfinished: it makes no statement"
            return
    foreseen = any(each.kind in ("future", "hedge") for each in qualifiers(source))
    infinitive = any(each.tag_ == "VB" and forms(each) & forms(verb) for each in source)
    if verb.nbor(-1).lower_ in ("to", "will") and not (foreseen or infinitive):
        yield "unsupported: its sentence foresees nothing"
    # The lead may lend a subject or a setting, but not the deed or its object.
    rest = list(takewhile(lambda each: each.pos_ not in ("ADP", "SCONJ", "PUNCT"), verb.doc[verb.i + 1 :]))
    for part in ([verb], rest):
        if source is not lead and content_forms(part) & context and not content_forms(part) & own:
            yield "unsupported: it joins two sentences' statements"


def _changed(text: str, article: ParsedArticle) -> list[str]:
    """Names and quotations that the article lacks, and quantities that the text's sources do not state."""
    names = [
        word
        for place, word in enumerate(re.findall(r"[^\W\d_]+", re.sub(r"(?<=\b[A-Z])\.", "", text)))
        if (word not in article.spellings and word.lower() in article.names)
        or (word[0].isupper() and not article.has_word(word) and (place or _may_be_name(parse(text)[0])))
    ]
    stated = [each for place in (0, *article.sources(text)) for each in quantities(article.sentences[place])]
    quoted = [each for each in _QUOTATION.findall(text) if not all(map(article.has_word, words(each)))]
    return names + quoted + [each.text for each in quantities(text) if not any(map(each.restates, stated))]


def _may_be_name(first: Token) -> bool:
    """A first word's capital tells nothing. One that qualifies a noun is often a place: "Corona grocer"."""
    return first.pos_ == "PROPN" or first.dep_ in ("compound", "amod", "nmod")


def _lost_modifier(claim: Parse, source: Parse) -> str | None:
    used, said = content_forms(claim), set(words(claim.text))
    for token in source:
        if (
            token.lower_ in _PRIVATIVE
            and token.dep_ in ("amod", "compound")
            and not said & {token.lower_, "ex"}
        ):
            # In "former President Lind" it may hang on the name, but it is said of the title.
            nouns = [each for each in source[token.i + 1 : token.head.i + 1] if each.pos_ in NOUNS]
            title = next((each for each in nouns if parse(each.lower_)[0].pos_ == "NOUN"), token.head)
            if forms(title) & used and (
                title.i < token.head.i or title.pos_ == "NOUN" or title.i == token.i + 1
            ):
                return f"it drops {token.text!r} before {title.text}"
    return None


def _wrong_actor(claim: Parse, sources: Sequence[Parse]) -> str | None:
    """Inference models pass a headline that gives a son's deed to his mother, or words to a bystander."""
    used, quoted = content_forms(claim), speakers(sources)
    quoted = quoted.union(*(group for group in _SAME_SPEAKERS if group & quoted))
    sides = [parse(side) for side in claim.text.split(": ")]
    for side in sides if len(sides) > 1 else ():
        if all(token.pos_ not in ("VERB", "AUX") for token in side) and not content_forms(side) & quoted:
            return f"{side.text} is not the speaker"
    for token in claim:
        speaker = subject_of(token) if token.lemma_ in ("say", "tell", "claim", "warn", "allege") else None
        if speaker is not None and token.pos_ == "VERB" and not content_forms(namesakes(speaker)) & quoted:
            return f"{speaker.text} is not the speaker"

    source = sources[0]
    subjects = [token for token in source if token.dep_ in ("nsubj", "nsubjpass")]
    acting = content_forms(each for subject in subjects for each in namesakes(subject))
    for subject in subjects:
        related = [each for each in topic_nouns(subject.subtree) if not forms(each) & acting]
        opens = [each for each in related if forms(each) & content_forms(_before_verb(claim, source))]
        if opens and subject.pos_ == "NOUN" and not content_forms(namesakes(subject)[:1]) & used:
            named = [each for each in namesakes(subject) if each.pos_ == "PROPN" and each.i > subject.i]
            if topic_nouns([subject]) and subject.lemma_ not in _GROUPS and not content_forms(named) & used:
                return f"it is about the {subject.text}, and not {opens[-1].text}"
    return _wrong_subject(claim, source)


def _wrong_subject(claim: Parse, source: Parse) -> str | None:
    """Whether the claim gives a verb of the source to another of that sentence's names or nouns."""
    before = _before_verb(claim, source)
    if not before or len(before) == len(claim):
        return None
    verb, named = claim[len(before)], content_forms(before)
    doers = []
    for same in (each for each in source if each.pos_ == "VERB" and forms(each) & forms(verb)):
        if (subject := subject_of(same)) is None or not topic_nouns([subject]):
            return None
        objects = [
            each for each in same.children if each.dep_ == "dobj" and verb.lower_.endswith(("ed", "n"))
        ]
        agents = [each for by in same.children if by.dep_ == "agent" for each in by.children]
        doers += [each for noun in (subject, *objects, *agents) for each in namesakes(noun)]
    if doers and not content_forms(doers) & named and content_forms(source) & named:
        return f"{before.text} is not the subject of {verb.text!r}"
    return None


def _before_verb(claim: Parse, source: Parse) -> Parse:
    verbs = content_forms(token for token in source if token.pos_ == "VERB" and token.dep_ != "amod")
    first = (
        each.i for each in claim[1:] if is_content(each) and (each.pos_ == "VERB" or forms(each) & verbs)
    )
    return claim[: next(first, len(claim))]


def _wrong_time(claim: Parse, sources: Sequence[Parse]) -> str | None:
    """Whether the claim puts in the future what the sources say has happened."""
    for before, verb in pairwise(claim):
        same = [
            (each, source)
            for source in sources
            for each in source
            if each.pos_ == "VERB" and forms(each) & forms(verb)
        ]
        done = [
            each.tag_ in ("VBD", "VBN")
            and all(each.i not in own.scope for own in qualifiers(source) if own.kind in ("hedge", "future"))
            for each, source in same
        ]
        if before.lower_ in ("to", "will") and done and all(done) and verb.lower_ == same[0][0].lemma_:
            return f"{same[0][0].text!r} is in the past"
    return None
