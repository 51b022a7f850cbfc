"""The rules that fault a span of sentences as a lead or as a passage. Each gives its reason.

Numbers without a source were tuned by model-labelled readings of BBC, Wikinews, saved pages and Spanish news.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from perducer_core.text.discourse import dependence, is_caption, is_in, stems, unintroduced
from perducer_core.text.markers import marker
from perducer_core.text.reading import ENDED, ON_TOPIC, YEAR, Reading
from perducer_core.text.rules import Rule, Rules
from perducer_core.text.sentences import breaks_off
from perducer_core.text.words import stop_words, words

# These begin the reasons that matter only where a passage is shown word for word.
MENDED_BY_REWORDING = ("too short", "repeats", "goes on", "names nothing", "off the topic", "leans on")
NEARER = 0.1  # in cosine. Passages this much nearer their neighbour than the lead were poor twice as often.
_PASSAGE_WORDS = range(12, 76)
_EARLY = 5  # sentences, which keep to the lead's subject
_SHORT = 10  # words. A shorter sentence mostly remarks on the one before.
_RELATED, _SAME_FACT = 0.35, 0.65  # cosines of two sentences
_NEW = 0.45  # of a passage's words. Passages with fewer new ones said the lead again.

DEBRIS = Rules(
    bullet=Rule("- Fares rise.", r"^[^\w\"“‘'«„「¿¡$£€]"),
    numbered=Rule("2. Fares rise.", r"^(?:\d+|[PQR])[.)] "),
    rest_of_something=Rule("and fares rise.", r"^[a-zà-ÿа-я]+\b"),
    label=Rule("Price: two pounds.", r"^(?!(?i:update))(?:[^a-z\s]\S* ){0,3}(?:\S+ )?\S+: [^\"“‘'«]"),
    symbol=Rule("News | Travel.", "[|•►→©]"),
    lost_link=Rule("Fares are listed at .", r"\w \.(?: |$)"),
    run_together=Rule("Fares rise.Buses stop.", "[a-z]{2}[.!?][A-Z][a-z]"),
    position=Rule("Ida (far left) waves.", r"\((?:\w+ ){0,2}(?:left|right|cent(?:re|er)|above|below|L)\)"),
    pictured=Rule("Ida, pictured, waves.", "[(,] ?pictured"),
)
_CAPITAL_WITHIN = re.compile(r"(?<=[^\W\d] )(?!May|Will)[A-Z][a-z]{1,3}(?= [a-z\d])")


def lead_faults(article: Reading, span: range) -> Iterator[str]:
    text, first, texts = article.text(span), article.sentences[span.start], article.texts
    language, title_words = article.language, set(words(article.title))
    yield from _common_faults(article, span, is_lead=True)
    repeats = len({texts[at] for at in span}) < len(span)
    if repeats or title_words.issuperset(words(first.text)) or article.has("furniture", text):
        yield "a repetition or a notice"
    if len(texts) > 2 and first.text not in article.notice and is_caption(first.text, language):
        yield "a caption or a dateline"
    if len(texts) > 3 and max(article.topicality[span]) < ON_TOPIC:
        yield "off the topic"
    if article.notice and article.years.isdisjoint(YEAR.findall(f"{article.title} {text}")):
        yield "a reprint without its year"
    if article.is_fact_check and not article.has("saying claim denial negator", first.text):
        yield "may be the claim that is checked"
    if text in article.notice or (text.endswith("?") and span.stop < len(texts)):
        yield "only leads in"
    skipped = range(article.newest or 0, span.start)
    goes_on = article.opens("contrast connective pronoun", text) or len(words(first.text)) < 4
    if skipped and (goes_on or any(breaks_off(texts[at]) for at in skipped)):
        yield "goes on from something that is not shown"
    told = [texts[at] for at in skipped if ENDED.search(texts[at]) and article.topicality[at] > ON_TOPIC]
    told = [each for each in told if not (article.has("furniture", each) or is_caption(each, language))]
    statements = [each for each in told if not (DEBRIS.any.search(each) or each.endswith("?"))]
    if not title_words.issuperset(words(" ".join(statements))):
        yield "passes over the story's opening"  # "The man ran." would then be about the title's victim.
    if told:
        yield from dependence(first.text, first.own, article=article.story, language=language)


def passage_faults(article: Reading, span: range, known: str) -> Iterator[str]:
    """`known` is what the reader has seen. The rules that need a parse come last."""
    taken, language, denies = article.sentences[span.start : span.stop], article.language, article.denies
    text, first, own = article.text(span), taken[0], " ".join(each.own for each in taken)
    if len(words(text)) not in _PASSAGE_WORDS or len(words(first.text)) < 7:
        yield "too short or too long"
    yield from _common_faults(article, span, is_lead=False)
    if article.opens("contrast connective", text):
        yield "goes on from something that is not shown"
    if article.has("personal", own) or re.search("[?!？！]", own):
        yield "speaks to the reader"
    if article.topicality[span.start] < ON_TOPIC or article.has("boilerplate", own):
        yield "off the topic"
    if len(stems(text, language) - stems(known, language)) < _NEW * len(stems(text, language)):
        yield "repeats the title or the lead"
    if any(word.lower() in stop_words(language) for word in _CAPITAL_WITHIN.findall(own)):
        yield "a heading run into a sentence"  # "Ferry news The hull is old."
    for at, each in zip(span[1:], taken[1:], strict=True):
        goes_on = each.opens_quoted or denies[at] or article.opens("contrast pronoun", each.text)
        if not goes_on and article.vectors[at - 1] @ article.vectors[at] < _RELATED:
            yield "runs on into another subject"
    named = [word for word in first.heading.split() if word.istitle() and word.lower() not in article.story]
    new = [word for word in named if not is_in(word, known, language)]
    if new and not any(word in text for word in new) and not article.shares_a_name(first.own, article.title):
        yield "belongs to its section's subject"  # "Sales fell.", under the heading "Orla Foods"
    is_denied = any(denies[span.stop :][:6]) and not any(denies[at] for at in span)
    if article.has("claim", text) and is_denied and not article.has("denial", known):
        yield "an allegation without its denial"
    yield from _lost_scope(article, span.start, known)
    yield from dependence(first.text, first.own, article=article.story, language=language)
    before = [each for each in article.texts[: span.start] if each not in known]
    for at in span if before else ():  # Straight after the lead, the reader has missed nothing.
        met = " ".join([known, *article.texts[span.start : at]])
        for stranger in unintroduced(article.texts[at], met=met, skipped=before, language=language):
            yield f"has not introduced {stranger}"


def _lost_scope(article: Reading, place: int, known: str) -> Iterator[str]:
    """How a sentence that looks complete can still owe its sense to those that the reader skips."""
    first, vector, has = article.sentences[place], article.vectors[place], article.has
    is_attributed = has("saying", first.own)
    if has("denial", article.title) and not has("saying denial negator", first.own):
        yield "may be what the title denies"
    if not place or article.texts[place - 1] in known:
        return
    recent = [each for each in article.sentences[:place][-3:] if each.text not in known]
    near = " ".join(each.text for each in recent if each.paragraph == first.paragraph) or recent[-1].text
    lean = vector @ article.vectors[place - 1] - max(article.embed(known.strip().split("\n")) @ vector)
    is_anchored = first.is_head and article.shares_a_name(first.text, known)
    if not is_anchored and lean > (NEARER if first.is_head or is_attributed else -NEARER / 2):
        yield "leans on the sentence before"  # "Truck sales are down 3%", after "So far this year, ..."
    is_early_head = first.is_head and place < _EARLY
    if not (is_early_head or stems(first.text, article.language) & stems(known, article.language)):
        yield "names nothing of the title or the lead"
    replies = first.own.startswith("“”") and has("personal pronoun", first.text)
    if replies or has("addition", first.own):  # "When we started, it was hard," said Jo Perrin.
        yield "answers or adds to something that is not shown"
    if has("claim", near) and not is_attributed:
        yield "may go on with an allegation, without saying whose"
    was_dated, is_dated = (YEAR.search(text) or has("period", text) for text in (near, first.text))
    if was_dated and not (is_dated or is_attributed):
        yield "may tell of another time, without saying so"


def _common_faults(article: Reading, span: range, *, is_lead: bool) -> Iterator[str]:
    """What neither a lead nor a passage may have."""
    taken = article.sentences[span.start : span.stop]
    if not words(article.text(span)) or any(breaks_off(each.text) for each in taken):
        yield "was cut, or breaks off"
    if len(article.texts) == 1:  # An abstract or a post needs no full stop.
        ending = taken[0].text.split()[-1]
        if ending[-1] in ",:;»>→-" or marker("unfinished", article.language).fullmatch(ending):
            yield "breaks off"
        return
    for each in taken:
        is_whole = ENDED.search(each.text) or (each.text.endswith(":") and each is not taken[-1])
        if not is_whole or each.text.count("(") != each.text.count(")"):
            yield "not a whole sentence"
        if DEBRIS.any.search(each.text) and each.text not in article.notice:
            yield "a caption, a label or a list's item"
    for each in article.sentences[span.stop :][:1]:
        if each.paragraph == taken[-1].paragraph and re.match(r"[a-z]+\b|\w+\.$", each.text):
            yield "not a whole sentence"  # "...a report by E! News."
    if taken[0].opens_quoted or taken[-1].closes_quoted:
        yield "part of a quotation"
    voice = next((each for each in taken if words(each.own)), None)
    if not voice or (voice is not taken[0] and not voice.opens_quoted):
        yield "a quotation without its speaker"
    for previous, each in pairwise(taken):
        is_introduced = article.has("saying", previous.own) or previous.own.endswith(":")
        if not (words(each.own) or each.opens_quoted or is_introduced):
            yield "a quotation without its speaker"
    yield from _frames(article, span.start, is_lead=is_lead)
    yield from _answers(article, span)


def _frames(article: Reading, place: int, *, is_lead: bool) -> Iterator[str]:
    """How earlier sentences make it a supposition, or someone else's words."""
    for each in article.sentences[:place][-12:]:
        gap = article.sentences[place].paragraph - each.paragraph
        if (not gap and article.has("scenario", each.own)) or (
            gap <= 2 and article.opens("supposing", each.text)
        ):
            yield "only supposed"
        if gap <= 3 and each.text.endswith(":") and not article.opens("update", each.text):
            has_speaker = article.has("saying claim", each.own)  # "The latest on the strike:" has none.
            if not is_lead or has_speaker or not is_caption(each.text, article.language):
                yield "part of what a colon introduces"


def _answers(article: Reading, span: range) -> Iterator[str]:
    """How later sentences take it back. The nearer they are, the less evidence that takes."""
    texts, denies, retracts = article.texts, article.denies, article.retracts
    if not (later := [at for at in range(span.stop, len(texts)) if ENDED.search(texts[at])]):
        return
    last, after, likeness = span[-1], later[0], article.vectors @ article.vectors[span[-1]]
    text, own, heading = texts[after], article.sentences[after].own, article.sentences[after].heading
    is_claim = article.has("claim", texts[last]) or any(texts[at].endswith(":") for at in span)
    refers = article.opens("pronoun pointer connective", text) or len(words(text)) < _SHORT
    if denies[after] and (refers or not denies[last]):
        yield "denied"
    if article.has("negator", " ".join(own.split()[:_SHORT])) and (refers or likeness[after] > _SAME_FACT):
        yield "denied"
    asides = [clause for clause in own.split(",") if len(words(clause)) < 3]
    if any(article.opens("contrast", each) for each in (text, *asides)):
        yield "limited"
    if article.opens("comment", own) or len(words(text)) < 3:
        yield "commented on"  # "So says a leaflet." "Wrong."
    shell = marker("shell", article.language).search(own)
    if shell and not is_in(shell[0].split()[-1], f"{article.title} {article.text(span)}", article.language):
        yield "commented on"  # "The council rejected the idea."
    if heading != article.sentences[last].heading and texts.count(heading) > 1:
        yield "commented on"  # as "Finding" stands under each of several statements
    replies = article.opens("pronoun", text) and article.has("saying", own) and not article.has("claim", own)
    if is_claim and replies:
        yield "answered"  # "His lawyer says he was abroad."
    if any(denies[at] or retracts[at] for at in span):
        return
    for at in later[1:2]:
        if denies[at] and (is_claim or likeness[at] > _RELATED or len(words(texts[at])) < _SHORT):
            yield "denied"
    if retracts[after] and (refers or likeness[after] > _RELATED):
        yield "overtaken"
    reach = later if span.start else later[:3]  # A whole story is alike to its first sentence.
    if any(retracts[at] and likeness[at] > _SAME_FACT for at in reach):
        yield "overtaken"
