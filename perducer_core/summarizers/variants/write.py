"""Writing and checking each article's variants, once, whoever reads it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import cast

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.settings import SummarizerSettings, VariantSettings
from perducer_core.runtime.device import device_key
from perducer_core.runtime.pretrained import model_key
from perducer_core.summarizers.base import Chat, Decoding
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.load import open_summarizer
from perducer_core.summarizers.prompts import BUILT_IN, Templates
from perducer_core.summarizers.variants.article import Angle, ParsedArticle
from perducer_core.summarizers.variants.beam_search import BeamSearch, Draft
from perducer_core.summarizers.variants.check import ADRIFT, Checker, refusal
from perducer_core.summarizers.variants.choose import LEAD, MAIN, Variant
from perducer_core.summarizers.variants.syntax import content_forms
from perducer_core.text.sentences import split
from perducer_core.text.tagger import parse, tagger_version
from perducer_core.text.words import ENGLISH_STOP_WORDS, words

_ARTICLES = {"cpu": 12, "cuda": 128}  # in a chunk, which is what an interruption loses
_SERVED_ARTICLES = 64  # at a time, which is enough to keep a server's slots busy
_LEADS = 3  # sentences that may stand in for a headline
_NEW_WORDS = 2  # that set a variant's angle apart from an earlier one's
_ENOUGH = 4  # variants, with which an article's failed angles are not worth a second attempt
_MAIN_TOKENS, _ANGLE_TOKENS = 12, 6  # the fewest that a beam search may write
_CHAT_TOKENS = 48
# On Wikinews and saved pages, most drafts that passed every check but were less likely than this read badly.
_LEAST_LIKELIHOOD = -1.5
_SITE_NAME = re.compile(r"(?: [-:|] [A-Z][\w.:]*(?: [\w.]+){0,2})+$| ?:$| ?&lt;b&gt;.*| \(Update\d\)$")


class VariantWriter:
    """No model is loaded unless some article is not in the cache."""

    def __init__(
        self,
        entry: SummarizerSettings,
        decoding: Decoding,
        options: VariantSettings,
        *,
        prompts: Path = BUILT_IN,
    ) -> None:
        self.entry = entry
        self.decoding = decoding
        self.options = options
        self.checker = Checker(options.checker)
        self.templates = Templates(prompts)

    def write(self, bodies: Sequence[str], *, max_characters: int | None) -> list[list[Variant]]:
        """Each article's drafts as they were judged, the main angle's first; and then its lead."""
        entry, language = self.entry, self.decoding.language
        if entry.backend == "served":  # It stores its own replies, and asks from one process only.
            blocks = (
                bodies[start : start + _SERVED_ARTICLES] for start in range(0, len(bodies), _SERVED_ARTICLES)
            )
            return [own for block in blocks for own in self._write(list(block), max_characters)]
        model = model_key(entry.model or "")
        sampling = None if entry.backend == "seq2seq" else (asdict(self.decoding), entry.model_dump())
        template = self.templates.path(self._template).read_text(encoding="utf-8-sig", errors="replace")
        checking = model_key(self.checker.model), max_characters, language, tagger_version(language)
        stored = Cache(
            "variants", model, sampling, template, self.options.angles, checking, code_digest(__name__)
        ).map(
            bodies,
            lambda missing: [json.dumps(each).encode() for each in self._write(missing, max_characters)],
            chunk=_ARTICLES[device_key().split()[0]],
        )
        return [[Variant(*each) for each in json.loads(variants)] for variants in stored]

    def _write(self, bodies: list[str], limit: int | None) -> list[list[Variant]]:
        language = self.decoding.language
        refused = {body: reason for body in bodies if (reason := refusal(body, language))}
        articles = {body: ParsedArticle(body) for body in bodies if body not in refused}
        judged: dict[ParsedArticle, list[Variant]] = {article: [] for article in articles.values()}

        def attempt(asked: list[tuple[ParsedArticle, Angle]], *, again: bool) -> None:
            waiting: dict[ParsedArticle, list[tuple[Angle, Draft]]] = defaultdict(list)
            for (article, angle), drafts in zip(asked, self._drafts(asked, limit, again=again), strict=True):
                waiting[article] += [(angle, draft) for draft in drafts]
            while any(waiting.values()):
                self._judge(waiting, judged, limit, again=again)

        def passed(article: ParsedArticle) -> set[str]:
            return {each.angle for each in judged[article] if not each.rejected}

        # The main headline, from the article's opening; if no draft passes, from its lead alone.
        mains = [(article, article.main_angle) for article in judged]
        attempt(mains, again=False)
        attempt([(article, angle) for article, angle in mains if not passed(article)], again=True)
        # One headline for each angle.
        others = [(article, angle) for article in judged for angle in article.angles(self.options.angles)]
        attempt(others, again=False)
        # A failed angle is tried again: with the story's name if it lacked that, or else without the lead.
        failed = [
            (article, angle)
            for article, angle in others
            if len(passed(article)) < _ENOUGH and angle.cue not in passed(article)
        ]
        adrift = [(article, angle) for article, angle in failed if _adrift(angle, article, judged[article])]
        attempt([(article, article.anchored(angle)) for article, angle in adrift], again=False)
        attempt([each for each in failed if each not in adrift], again=True)
        return [
            [Variant("", MAIN, rejected=refused[body]), Variant(next(iter(split(body, language)), ""), LEAD)]
            if body in refused
            else [*judged[articles[body]], _lead(articles[body], self.checker, limit)]
            for body in bodies
        ]

    def _drafts(
        self, asked: list[tuple[ParsedArticle, Angle]], limit: int | None, *, again: bool
    ) -> list[list[Draft]]:
        """Each angle's drafts, the most promising first. A second attempt shows its sentence alone."""

        def ask(passages: list[tuple[str, str]], *, free: bool) -> list[list[Draft]]:
            prompts = [
                (
                    self.templates.render(
                        self._template, passage=passage, lead=lead, cue=angle.cue, max_characters=limit
                    ),
                    "" if free else angle.opening,
                )
                for (passage, lead), (_, angle) in zip(passages, asked, strict=True)
            ]
            if isinstance(self._model, BeamSearch):
                return self._model.draft(prompts, shortest=_MAIN_TOKENS if free else _ANGLE_TOKENS)
            most = self.entry.max_new_tokens or _CHAT_TOKENS
            replies = self._model.ask([text for text, _ in prompts], max_new_tokens=most)
            return [[Draft(reply.text, reply.fault)] for reply in replies]

        if not asked:
            return []
        own = [(article.parse(angle.place).text, article.parse(0).text) for article, angle in asked]
        alone = [(sentence, "") for sentence, _ in own]
        is_main = not asked[0][1].cue  # A call has only main angles, or only others.
        if again or not is_main:
            return ask(alone if again else own, free=False)
        from_opening = ask([(article.opening, "") for article, _ in asked], free=True)
        return [
            _by_consensus(one + other) for one, other in zip(from_opening, ask(alone, free=True), strict=True)
        ]

    def _judge(
        self,
        waiting: dict[ParsedArticle, list[tuple[Angle, Draft]]],
        judged: dict[ParsedArticle, list[Variant]],
        limit: int | None,
        *,
        again: bool,
    ) -> None:
        """One turn, in which the models judge each article's next draft that the rules pass, all together.

        A verdict depends on the article's earlier ones, and the first draft to pass ends its angle.
        """
        turn = [
            (article, *found)
            for article, own in waiting.items()
            if (found := self._next_to_pass_the_rules(own, article, judged[article], limit))
        ]
        reasons = self.checker.unsupported([(each.headline, article) for article, _, each in turn])
        true = [
            (each.headline, article) for (article, _, each), no in zip(turn, reasons, strict=True) if not no
        ]
        likelihoods = iter(self._likelihoods(true, limit))
        for (article, angle, variant), reason in zip(turn, reasons, strict=True):
            likelihood = None if reason else next(likelihoods)
            # The main headline's last attempt need only be true, since all that is left is the lead.
            if likelihood is not None and likelihood < _LEAST_LIKELIHOOD and (angle.cue or not again):
                reason = f"unlikely: its mean log probability is {likelihood}"
            judged[article].append(variant._replace(rejected=reason, likelihood=likelihood))
            if not reason:
                waiting[article] = [each for each in waiting[article] if each[0] != angle]

    def _next_to_pass_the_rules(
        self,
        waiting: list[tuple[Angle, Draft]],
        article: ParsedArticle,
        earlier: list[Variant],
        limit: int | None,
    ) -> tuple[Angle, Variant] | None:
        """Those before it go from `waiting` to `earlier`, as rejected."""
        while waiting:
            angle, draft = waiting.pop(0)
            text = _tidied(clean(draft.text, self.decoding, cut_off=False), article)
            if text and any((text, angle.cue or MAIN) == each[:2] for each in earlier):
                continue
            fault = {"cut_off": "unfinished: it reached the token limit"}.get(draft.fault or "", draft.fault)
            reason = (
                fault
                or _off_angle(text, article, angle, earlier)
                or self.checker.headline_rules(text, article, limit=limit)
            )
            variant = Variant(text, angle.cue or MAIN, article.sentences[article.sources(text)[0]], reason)
            if not reason:
                return angle, variant
            earlier.append(variant)
        return None

    def _likelihoods(
        self, texts: list[tuple[str, ParsedArticle]], limit: int | None
    ) -> Sequence[float | None]:
        """How readily the model would head each text's sentences so, with no opening forced on it."""
        if not isinstance(self._model, BeamSearch):
            return [None] * len(texts)
        render = partial(self.templates.render, self._template, lead="", cue="", max_characters=limit)
        return self._model.likelihoods(
            [(render(passage=article.premise(article.sources(text))), text) for text, article in texts]
        )

    @property
    def _template(self) -> str:
        return "variant_seq2seq" if self.entry.backend == "seq2seq" else "variant_chat"

    @cached_property
    def _model(self) -> BeamSearch | Chat:
        if self.entry.backend == "seq2seq":
            return BeamSearch(self.entry.model or "")
        return cast(Chat, open_summarizer(self.entry, self.decoding))


def _by_consensus(drafts: list[Draft]) -> list[Draft]:
    """Minimum Bayes risk: what most drafts agree on is likelier to be the news than any one draft's words."""
    bags = [Counter(words(draft.text)) for draft in drafts]

    def f1(a: Counter[str], b: Counter[str]) -> float:
        return 2 * (a & b).total() / (a.total() + b.total() or 1)

    agreement = [sum(f1(bag, other) for other in bags) for bag in bags]
    return [drafts[index] for index in sorted(range(len(drafts)), key=lambda index: -agreement[index])]


def _tidied(text: str, article: ParsedArticle) -> str:
    """In sentence case with the article's capitals, and without what FLAN-T5 copies from scraped titles."""
    text = _SITE_NAME.sub("", re.sub(r" ?&?#39;", "'", text))
    long = re.findall(r"[^\W\d_]{4,}", text)
    titled = sum(word[0].isupper() for word in long) > 0.8 * len(long)  # Title Case, but for a small word
    verbs = {each.text for each in parse(text.lower()) if each.pos_ in ("VERB", "AUX", "ADP", "ADV")}

    def cased(match: re.Match[str]) -> str:
        word, lower, before = match[0], match[0].lower(), text[: match.start()].split()
        if not before or before[-1].endswith(":"):
            return word
        if known := article.pairs.get(f"{before[-1].lower()} {lower}"):
            return known
        if word in article.spellings and not (titled and lower in article.spellings):
            return word
        if lower.removesuffix("s") in article.names:
            return article.names.get(lower, word)
        common = lower in verbs or lower in ENGLISH_STOP_WORDS or article.has_word(lower)
        return lower if word.istitle() and word[1:] and common else word

    return re.sub(r"(?<![A-Z.])\.$", "", re.sub(r"[^\W\d_]+", cased, text))


def _off_angle(text: str, article: ParsedArticle, angle: Angle, earlier: Sequence[Variant]) -> str | None:
    """The model often drifts back to the lead, and an editor has no use for one headline in two wordings."""
    if not (angle.cue and words(text)):
        return None
    told = content_forms(token for each in earlier if not each.rejected for token in parse(each.headline))
    fresh = content_forms(article.parse(angle.place)) - told - content_forms(article.parse(0))
    own = [token for token in parse(text) if content_forms([token]) & fresh]
    return None if len(own) >= _NEW_WORDS and article.sources(text)[0] == angle.place else "same_angle"


def _adrift(angle: Angle, article: ParsedArticle, judged: Sequence[Variant]) -> bool:
    """Whether a draft on this angle lacked only the story's subject, and a name could supply it."""
    reasons = (each.rejected or "" for each in judged if each.angle == angle.cue)
    return article.anchored(angle) != angle and any(reason.startswith(ADRIFT) for reason in reasons)


def _lead(article: ParsedArticle, checker: Checker, limit: int | None) -> Variant:
    """The first of the opening sentences that could stand as a headline; or else the first, whole."""
    first = article.sentences[:_LEADS]
    text = next((each for each in first if not checker.headline(each, article, limit=limit)), first[0])
    return Variant(text, LEAD, text)
