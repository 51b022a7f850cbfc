"""What a sentence only attributes, supposes, denies or foresees, and whether a headline keeps that."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from perducer_core.summarizers.variants.syntax import (
    Parse,
    Token,
    content_forms,
    forms,
    is_content,
    namesakes,
    subject_of,
)

_COMPLEMENTS = ("ccomp", "xcomp", "acl", "relcl", "dobj", "prep", "oprd", "advcl")
_QUOTED = re.compile(r'“[^”]*(?:”|$)|"[^"]*(?:"|$)')
_QUOTED_WORDS = 5  # Fewer are a title or a term, and no statement.


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(r"\b(?:" + "|".join(pattern.split()).replace("_", " ") + r")\b", re.IGNORECASE)


# Verbs of saying. Announce, confirm, reveal and find are not among them: with those, the article vouches.
SAYING = _any_of(
    r"""say|says|said|saying tell|tells|told alleg(?:e|es|ed|ing) claim(?:s|ed|ing)? accus(?:e|es|ed|ing)
    argu(?:e|es|ed|ing) assert(?:s|ed)? insist(?:s|ed|ing)? contend(?:s|ed)? maintain(?:s|ed) stat(?:ed|ing)
    report(?:s|ed)? suggest(?:s|ed|ing)? believ(?:e|es|ed) thinks?|thought suspect(?:s|ed)? fear(?:s|ed)?
    warn(?:s|ed|ing)? testif(?:y|ies|ied) blam(?:e|es|ed|ing) speculat(?:e|es|ed) predict(?:s|ed)?
    estimat(?:e|es|ed) complain(?:s|ed)? wrote tweeted"""
)
_REPORTED = _any_of("according allegedly reportedly apparently supposedly purportedly unconfirmed unverified")
_ACCUSED = _any_of(
    r"""alleged suspected purported suspicions? allegations? accusations? rumou?r(?:s|ed)? speculation
    charged indicted sued sues lawsuit"""
)
_ATTRIBUTES = _any_of(
    f"{SAYING.pattern} {_REPORTED.pattern} {_ACCUSED.pattern} charges? den(?:y|ies) admits? calls? urges?"
)
_CONDITION = _any_of(
    r"""if unless provided_that providing_that provided(?=_(?:the|it|he|she|they)\b) assuming as_long_as
    so_long_as subject_to pending on_condition in_the_event depending_on contingent conditional whether
    ^should ^were ^had"""
)
_NEGATION = _any_of(r"not n['’]t \w+n['’]t never no none nobody nothing neither nor cannot without")
_DENYING = _any_of(
    r"""den(?:y|ies|ied|ying) reject(?:s|ed|ing)? refus(?:e|es|ed|ing) fail(?:s|ed|ing|ure)? dismiss(?:es|ed)?
    disput(?:es|ed) refut(?:e|es|ed) rul(?:e|es|ed)_out declin(?:e|es|ed)(?=_to) acquitted cleared unable"""
)
_FALSE = _any_of("false falsely untrue wrongly baseless unfounded hoax debunked")
_HEDGE = _any_of(
    r"""could may might should must can would likely unlikely possibl[ey] potential(?:ly)? probably perhaps
    consider(?:s|ed|ing)? propos(?:e|es|ed|ing|als?) hop(?:e|es|ed|ing) want(?:s|ed)? seek(?:s|ing)?|sought
    tr(?:y|ies|ied|ying) attempt(?:s|ed|ing)? threat(?:s|ens?|ened|ening)? urg(?:e|es|ed|ing) ask(?:s|ed)?
    call(?:s|ed|ing)?_(?:for|on) demand(?:s|ed)? aim(?:s|ed|ing)? expect(?:s|ed)? appear(?:s|ed)?(?=_to)
    seem(?:s|ed)? risks? fac(?:e|es|ing) recommend(?:s|ed)? offer(?:s|ed)?(?=_to) nearly almost"""
)
_FUTURE = _any_of(
    r"will ['’]ll plan(?:s|ned|ning)? due_to set_to scheduled intend(?:s|ed)? promis(?:e|es|ed)"
)


class Qualifier(NamedTuple):
    kind: str  # attribution, condition, denial, hedge or future
    word: str
    scope: frozenset[int]  # the tokens that it governs
    speaker: Token | None = None


def qualifiers(sentence: Parse) -> list[Qualifier]:
    """Where the parse leaves a scope in doubt, it is the whole sentence: an error then rejects."""
    everything = frozenset(range(len(sentence)))
    found = [Qualifier("condition", word.text, everything) for word in _matches(_CONDITION, sentence)]
    found += [Qualifier("denial", word.text, everything) for word in _matches(_FALSE, sentence)]
    for word in _matches(_REPORTED, sentence):
        source = next((each for each in word.subtree if each.dep_ == "pobj"), None)
        found.append(Qualifier("attribution", word.text, everything - _span(word), source))
    for word in _matches(SAYING, sentence):
        speaker = subject_of(word) if word.pos_ == "VERB" and not _is_passive(word) else None
        if not _is_own_plan(word):
            found.append(Qualifier("attribution", word.text, _governed(word, trailing=True), speaker))
    for kind, pattern in (("attribution", _ACCUSED), ("denial", _DENYING), ("denial", _NEGATION)):
        found += [Qualifier(kind, word.text, _governed(word)) for word in _matches(pattern, sentence)]
    for word in _matches(_HEDGE, sentence):
        # "Would" after "said" is the future, and "May" is a month.
        kind = "future" if word.lower_ == "would" and word.head.dep_ == "ccomp" else "hedge"
        if word.pos_ != "PROPN":
            found.append(Qualifier(kind, word.text, _governed(word)))
    found += [Qualifier("future", word.text, _governed(word)) for word in _matches(_FUTURE, sentence)]
    for quote in _QUOTED.finditer(sentence.text):
        if len(quote[0].split()) >= _QUOTED_WORDS:
            inside = frozenset(each.i for each in sentence if quote.start() <= each.idx < quote.end())
            found.append(Qualifier("attribution", "a quotation", inside))
    return found


def dropped_qualifier(headline: Parse, sources: Sequence[Parse]) -> Qualifier | None:
    """The first that governs a word of the headline, which no source has outside it, and which it lacks."""
    found = [(source, qualifiers(source)) for source in sources]
    used = content_forms(headline)
    asserted = content_forms(
        token for source, own in found for token in source if not any(token.i in each.scope for each in own)
    )
    for source, own in found:
        for qualifier in own:
            # A name asserts nothing by itself.
            governed = [source[index] for index in qualifier.scope if source[index].pos_ != "PROPN"]
            drawn = [each for each in governed if is_content(each) and forms(each) & used]
            only_here = [each for each in drawn if not forms(each) & asserted]
            others = speakers([each for each in sources if each is not source])
            if only_here and (not _keeps(headline, qualifier) or _credits(headline, qualifier, others)):
                return qualifier
    return None


def speakers(sources: Sequence[Parse]) -> set[str]:
    """The forms of the words that name whoever the sentences quote."""
    quoted = (each.speaker for source in sources for each in qualifiers(source) if each.speaker is not None)
    return content_forms(token for speaker in quoted for token in namesakes(speaker))


def _credits(headline: Parse, qualifier: Qualifier, others: set[str]) -> bool:
    """Whether the headline gives this speaker's statement to one of the `others`."""
    if qualifier.speaker is None:
        return False
    named = content_forms(word.nbor(-1) for word in _matches(SAYING, headline) if word.i)
    return bool(named & others) and not named & content_forms(namesakes(qualifier.speaker))


def _keeps(headline: Parse, qualifier: Qualifier) -> bool:
    text = headline.text
    match qualifier.kind:
        case "attribution":
            sides = [side.split() for side in text.split(": ")]
            named = {each.lower_ for each in namesakes(qualifier.speaker)} if qualifier.speaker else set()
            credited = len(sides) == 2 and any(
                len(side) < 4 and side[-1].lower() in named for side in sides if side
            )
            return credited or any(each.pos_ != "PROPN" for each in _matches(_ATTRIBUTES, headline))
        case "condition":
            return qualifier.word.lower() in text.lower().split()
        case "denial":
            return any(pattern.search(text) for pattern in (_NEGATION, _DENYING, _FALSE))
        case "hedge":
            return any(each.text != "May" for each in _matches(_HEDGE, headline))
    infinitive = any(each.lower_ == "to" and each.nbor().tag_ == "VB" for each in headline[:-1])
    return infinitive or bool(_FUTURE.search(text) or _HEDGE.search(text))


def _matches(pattern: re.Pattern[str], sentence: Parse) -> Iterator[Token]:
    for match in pattern.finditer(sentence.text):
        span = sentence.char_span(*match.span(), alignment_mode="expand")
        yield span[-1] if span[-1].dep_ == "neg" else span[0]


def _governed(word: Token, *, trailing: bool = False) -> frozenset[int]:
    """A modifier governs what it modifies, less the subject; any other word, its complements."""
    if word.dep_ in ("aux", "neg", "advmod", "amod", "det", "preconj"):
        head = word.head
        if word.dep_ == "det" and head.dep_.startswith("nsubj"):  # "No one was hurt"
            return _span(head.head)
        apart = [each for each in head.children if each.dep_ in ("nsubj", "nsubjpass", "advcl", "cc")]
        return _span(head).difference(*map(_span, apart))
    if word.dep_.startswith("nsubj") and word.pos_ == "PRON":  # "Nobody was hurt"
        return _span(word.head)
    complements = [each for each in word.children if each.dep_ in (*_COMPLEMENTS, "pobj", "pcomp")]
    ahead = [each for each in complements if each.i > word.i]
    # As in "He fled, police said on Monday": what is reported stands before the verb.
    after_comma = any(each.text == "," for each in word.doc[: word.i])
    clause_ahead = any(each.dep_ in ("ccomp", "xcomp", "acl") for each in ahead)
    looks_back = (
        any(each.dep_ == "ccomp" and each.i < word.i for each in complements) or word.dep_ == "parataxis"
    )
    if trailing and (looks_back or (after_comma and not clause_ahead and word.dep_ not in ("pobj", "dobj"))):
        speaker = subject_of(word)
        return frozenset(range(len(word.doc))) - {word.i} - (_span(speaker) if speaker else frozenset())
    return frozenset().union(*map(_span, ahead))


def _is_own_plan(verb: Token) -> bool:
    """With "the firm said it will close a mill", saying is announcing."""
    for clause in (each for each in verb.children if each.dep_ == "ccomp" and each.i > verb.i):
        children = {each.lower_ for each in clause.children}
        own = children & {"it", "he", "she", "they"} and children & {"will", "would"}
        return bool(own) and verb.lemma_ == "say" and clause.pos_ == "VERB"
    return False


def _is_passive(verb: Token) -> bool:
    return any(each.dep_ in ("nsubjpass", "auxpass") for each in verb.children)


def _span(token: Token) -> frozenset[int]:
    return frozenset(each.i for each in token.subtree)
