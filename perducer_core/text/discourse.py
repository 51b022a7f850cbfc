"""How a sentence leans on others: the words that show it, by language, and what they refer to."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

import regex

from perducer_core.core.errors import PerDucerError
from perducer_core.text.tagger import parse
from perducer_core.text.words import stemmer, stop_words, words

_CAPITALIZED = r"\p{Lu}[\p{L}\p{M}-]*(?:['’]\p{Lu}\p{L}+)?"
_NAME = regex.compile(rf"\b{_CAPITALIZED}(?: (?:(?:de|del|van|von|al|bin) )?{_CAPITALIZED})*")
_PHOTO_DATE = re.compile(r"(?:,|\b[io]n(?: \w+\.?){0,2}) (?:19|20)\d\d(?:\.$|, in )|\b(?:file|this) photo")
_SUBJECT = ("nsubj", "nsubjpass")
_EARLY_QUOTED, _EARLY = 80, 110  # characters. A later "this" mostly pointed within its own sentence.


class Markers(NamedTuple):
    """Spaces part the entries. In one, _ is a space, * is any letters, and the rest a pattern."""

    contrast: str = ""  # opens a sentence that limits the one before
    negator: str = ""
    denial: str = ""
    comment: str = ""  # opens a sentence about the statement before it
    shell: str = ""  # a noun that stands for a whole statement
    overtaking: str = ""
    claim: str = ""  # leaves the truth of what follows open
    supposing: str = ""  # opens a scene that is not real
    scenario: str = ""  # names such a scene
    today: str = ""
    appendix: str = ""  # a short sentence or a heading after which comes another text
    boilerplate: str = ""  # a sponsor's line, a firm's stock description, a routine call for comment
    addition: str = ""  # adds to the sentence before, wherever it stands
    connective: str = ""  # opens a sentence that goes on from the one before
    aside: str = ""  # a connective that can stand inside its sentence
    pronoun: str = ""
    pointer: str = ""  # refers to something earlier, wherever it stands
    personal: str = ""  # the writer or the reader
    definite: str = ""
    indefinite: str = ""
    familiar: str = ""  # a noun that needs no introduction
    specifier: str = ""  # after a noun, goes on to say which one
    courtesy: str = ""
    unfinished: str = ""  # cannot end a sentence
    saying: str = ""
    subjectless: str = ""  # a verb that opens its clause, where a language can leave the subject out
    period: str = ""  # sets the time of the sentences that follow
    update: str = ""  # labels what was added later
    original: str = ""  # labels what was written before that
    reprint: str = ""
    furniture: str = ""  # what a feed adds to a summary, or a site puts above a story
    checking: str = ""  # the labels of a fact check


_MARKERS = {
    "en": Markers(
        contrast="but or however yet except unless only_if in_fact in_reality actually "
        "nevertheless nonetheless instead then_again even_so that_said in_truth",
        negator="not no never none nothing neither nor nobody cannot *n't",
        denial="deny denie* denial* false* untrue hoax* fake* debunk* refut* disput(?:ed|es) retract* myth* "
        "baseless unfounded fabricat* satir* doctored misleading incorrect* inaccurate no_evidence "
        "not_guilty acquit* exonerat* cleared_of turned_out",
        comment="that(?:'s)? so_(?:say*|said|claim*|goes|went|r[au]n*) at_least, all_of_(?:this|that|it) "
        "(?:the|this|these|those)_(?:story|claim|rumou?r|tale|assertion|quote|trouble|problem|catch|truth)s?",
        shell="(?:the|this|that|such_an?)_(?:idea|notion|suggestion|proposal|claim|assertion|allegation|"
        "rumou?r|theory|prediction|forecast|message|warning|threat) (?:that|this)(?:_is|'s|_was)_what",
        overtaking="(?:has|have|had)_since no_longer (?:later|subsequently)_*ed reopened lifted "
        "withdr[ae]wn? called_off overturned reversed found_(?:safe|alive)",
        claim="alleg* accus* claim* rumo* purport* supposed* prosecutor* lawsuit indictment viral",
        supposing="imagine suppose picture what_if let's_say "
        "in_(?:one|a|the|this|that)(?:_[a-z-]+)?_scenario",
        scenario="scenarios? worst.case hypothetical* simulat* imagin* fiction* mock drill dream*",
        today="today tonight yesterday tomorrow last_night this_(?:morning|afternoon|evening)",
        appendix="^about(?:_[^_]+){1,4}(?<![.])$ (?:our|this)(?:_*)?_(?:report|story|article)_.+below",
        boilerplate="sponsored_by brought_to_you is_headquartered affiliate_links? (?:for|to)_comment",
        addition="also each(?!_(?:year|day|during)) further w(?:as|ere)_(?:speaking|commenting|responding)",
        connective="altogether and or nor so in_so also then after_all of_course shortly as_such at_the_same "
        "separately essentially inside worse even still thus therefore hence meanwhile moreover furthermore "
        "here besides plus again later earlier afterwards? since_then now next finally lastly second(?:ly)? "
        "third(?:ly)? first, likewise similarly indeed otherwise rather consequently additionally elsewhere "
        "in_(?:addition|response|return|turn|contrast|short|other_words|sum|all|total|particular) overall "
        "as_a_result as_well for_(?:example|instance|a_start) by_(?:contrast|comparison|then) on_the_other "
        "in_the_second, there, both neither either each others? another that which because yes no, well,",
        aside="however though[,.] for_(?:example|instance) meanwhile therefore instead(?!_of) too[,.] again "
        "nevertheless (?<!will_)then another similar(?:ly)?(?!_to) in_turn of_example as_well[,.]",
        pronoun="he she they him her them his hers their its it",
        pointer="this(?!_(?:country|year|month|week*|season|summer|winter|spring|autumn|fall|morning)) "
        "these those(?!_(?:who|that|with|in|*ed)) (?<!as_)such(?!_as) "
        "the_(?:same|latter|former[,.]|other|rest|remaining|two_sides) at_the_time "
        "that_(?:time|day|night|year|point|case|way) "
        "the_(?:following|next|previous)_(?:day|morning|year|week) "
        "(?:days?|weeks?|months?|years?|hours|minutes)_(?:later|earlier) (?:above|below|here)[,.:] do_so "
        "all_(?:two|three|four|five)(?=[,.]) (?<!_[a-z]{2}_)others(?!_in)",
        personal="i i'* me my we we'* our (?-i:us) you you'* your please reported_(?:and_wrote_)?from "
        "contributed_(?:to_this|reporting) in_the_(?:image|photo|picture|chart|video)[,.]",
        definite="the",
        indefinite="an?",
        familiar="world country government media public industry market police researchers scientists",
        specifier="of",
        courtesy="mr mrs ms miss dr sir lord lady prof",
        unfinished="a an the of to and or but that with for from by at as",
        saying="said says? told tells? according_to wrote writes added asked argue[ds]? warn* explain* "
        "alleg* claim* accus* report* insist* stated noted believes? described called",
        period="ago (?:last|this)_(?:year|month|season) previously once so_far quarter",
        update="updated?",
        original="earlier previous(?:ly)? original",
        reprint="archives? (?:first|originally)_(?:appeared|published|ran|printed) reprint* republish* "
        "flashback this_(?:report|story|article|piece)_(?:is_from|was_written|ran|dates)",
        checking="fact.?check* (?:the_)?claim (?:our_|the_)?(?:verdict|ruling|rating) myth the_facts",
        furniture="appeared_first_on first_appeared_on(?!_[0-9]) continue_reading "
        "^this_(?:article|story|post|page|copy)_(?:requires|needs|contains|may_contain|has_been|is_for)",
    ),
    "es": Markers(
        contrast="pero sin_embargo no_obstante salvo en_realidad en_cambio aun_así eso_sí ahora_bien "
        "lo_cierto siempre_que a_menos_que",
        negator="no nunca jamás nada ning* nadie ni tampoco",
        denial="nieg* neg(?:ó|aron|ado) desm[ie]* fals* bulos? fake engaños* mentiras? infundad* sátira "
        "satíric* montaje mitos? absuel* sin_pruebas",
        comment="eso todo_(?:es[ot]o?|fue|era) "
        "(?:la|el|es[ae]|est[ae])_(?:historia|afirmación|rumor|versión)",
        shell="(?:la|el|es[ae]|est[ae])_(?:idea|propuesta|afirmación|rumor|teoría|mensaje|versión)",
        overtaking="ya_no reabiert* reabri* anul* revoc* sanos?_y_salvos?",
        claim="presunt* supuest* acus* denunci* rumor* viral* circul* fiscalía",
        supposing="imagin* supong*",
        scenario="hipotétic* simula* imagin* ficción peor_de_los_casos",
        today="hoy ayer anoche",
        appendix="^acerca_de",
        boilerplate="patrocinad[oa]s?_por",
        addition="también además igualmente cada",
        connective="y e o así además también tampoco asimismo entonces luego después posteriormente antes, "
        "mientras_tanto entre_tanto incluso finalmente igualmente ahora aquí allí ahí ambos ambas otr[oa]s? "
        "por_(?:su_parte|otr[oa]|ello|eso|tanto|lo|último|ejemplo|el_contrario) de_(?:hecho|igual|ahí|lo) "
        "en_(?:tanto|total|concreto|cuanto|consecuencia|resumen|segundo|tercer|respuesta) a_su_vez es_decir "
        "al_respecto porque pues que lo le les se_trata es son era fue sí más_tarde desde_entonces ya ni "
        "como_si por_supuesto en_contraste a_su_turno al_mismo_tiempo en_todo_caso con_todo paralelamente "
        "adicionalmente primero aunque algo por_una?_(?:lado|parte) de_nuevo al_igual hay mientras, "
        "no_fue una?_*_(?:(?:en|con|por)_(?:la|el)_)?que",
        aside="sin_embargo no_obstante por_(?:su_parte|ejemplo|tanto) en_cambio tampoco otr[oa]s? él ellas? "
        "ellos de_hecho entonces también así(?!_como) amb[oa]s",
        pronoun="él ella ellos ellas su sus",
        pointer="est[ae](?!_(?:20*|año|mes|semana|lunes|martes|miércoles|jueves|viernes|sábado|domingo)) "
        "est[oa]s esto es[aeo] es[oa]s aquel* ello dich[oa]s dicha tal(?:es)?(?!_(?:y_)?como) "
        "(?:el|la|lo|los|las|del|al)_(?:mism|citad|mencionad|anterior|también)* "
        "(?:días|horas|meses|años)_(?:después|antes|más_tarde)",
        personal="yo me mi mí mis nos nosotros nuestr* te tu tus usted* "
        "*(?:amos|emos|imos)(?<!ltimos)(?<!ximos)",
        definite="el la los las del al",
        familiar="año mes semana país mundo mercado autoridades investigadores",
        indefinite="una?",
        specifier="de del",
        courtesy="sr sra señor señora don doña dr dra",
        unfinished="el la los las un una de del y que con por para en",
        saying="según dij* dice* afirm* asegur* señal* explic* indic* declar* inform* acus* denunci* agreg* "
        "añad* sost* advi* escrib* coment* expres* destac* consider* resalt* recalc* record* manifest* opin* "
        "reconoc* apunt* precis* subray* cont(?:ó|aba) relat* admit*",
        subjectless="(?:se_|les?_|lo_|no_)?(?:*(?:ó|aron|ieron|aba|ía(?=_que))|dijo|dice|sostuvo|hizo|tuvo|tiene|ha|han|había|está|estuvo|puede|*[ae]n?(?=_que))",
        period="hace_*_(?:años|meses) año_pasado este_año trimestre",
        update="actualización",
        original="(?:noticia|nota)_original",
        reprint="archivo hemeroteca (?:publicad[oa]|publicó|apareció)_(?:originalmente|por_primera_vez)",
        checking="verificación verificamos (?:la_)?afirmación (?:nuestro_|el_)?veredicto mito",
        furniture="(?:publicó|aparece)_primero_en",
    ),
    "de": Markers(
        contrast="aber doch jedoch allerdings dennoch tatsächlich",
        negator="nicht kein* nie niemals nichts",
        connective="und auch zudem außerdem dann danach deshalb daher dabei damit dazu dort so",
        pronoun="er sie ihm ihn ihnen seine? ihre?",
        pointer="diese* solche*",
        definite="der die das",
    ),
    "fr": Markers(
        contrast="mais cependant pourtant toutefois or en_réalité",
        negator="ne n'* pas jamais aucun*",
        connective="et puis ensuite ainsi donc aussi en_outre par_ailleurs",
        pronoun="il elle ils elles lui son sa ses leurs?",
        pointer="ce cet cette ces cela celui celle",
        definite="le la les",
        specifier="de du des",
    ),
}


@cache
def marker(kind: str, language: str) -> re.Pattern[str]:
    """Finds the whole words of one of `Markers`' lists. It finds nothing where a language lacks the list."""
    entries = getattr(_MARKERS.get(language, Markers()), kind).split() or ["(?!)"]
    pattern = "|".join(entries).replace("_", " ").replace("*", r"\w*").replace("'", "['’]")
    return re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.I)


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
    return is_present and is_simple and bool(_PHOTO_DATE.search(sentence))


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
        is_known = is_in(noun, f"{met} {head}", language) or marker("familiar", language).match(noun)
        if (is_subject or refers) and not is_known:
            yield phrase  # Otherwise it is known, or is like "the sun".
        elif (
            is_subject
            and previous
            and not marker("familiar", language).match(noun)
            and _has_rival(noun, previous, met, language)
        ):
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
