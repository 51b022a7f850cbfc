"""The words that show how a sentence leans on others, by kind and by language.

The English and Spanish lists grew from model-labelled readings of news. The German and French are judgements.
"""

import re
from functools import cache

# Each kind with an example, on which tests/text/test_rules.py runs it.
KINDS = {
    "contrast": "But only tourists pay.",  # opens a sentence that limits the one before
    "negator": "It isn't so.",
    "denial": "It was a hoax.",
    "comment": "So says a leaflet.",  # opens a sentence about the statement before it
    "shell": "They rejected the idea.",  # a noun that stands for a whole statement
    "overtaking": "It has since reopened.",
    "claim": "He allegedly fled.",  # leaves the truth of what follows open
    "supposing": "Imagine a storm.",  # opens a scene that is not real
    "scenario": "It is a worst case.",  # names such a scene
    "today": "It sank last night.",
    "appendix": "About Orla Foods",  # a short sentence or a heading that another text follows
    "boilerplate": "It is sponsored by Orla.",  # a sponsor, a stock description, a call for comment
    "addition": "Fares also rose.",  # adds to the sentence before, wherever it stands
    "connective": "Meanwhile, fares rose.",  # opens a sentence that goes on from the one before
    "aside": "Fares, however, rose.",  # a connective that can stand inside its sentence
    "pronoun": "He fled.",
    "pointer": "It sank two days later.",  # refers to something earlier, wherever it stands
    "personal": "You can follow us.",  # the writer or the reader
    "definite": "the ferry",
    "indefinite": "a ferry",
    "familiar": "the government",  # a noun that needs no introduction
    "specifier": "the order of 1987",  # after a noun, goes on to say which one
    "courtesy": "Mr Curry",
    "unfinished": "the future of the",  # cannot end a sentence
    "saying": "Fares rose, he said.",
    "subjectless": "Recordó que es viejo.",  # a verb whose subject is left out, as Spanish can
    "period": "Fares rose last year.",  # sets the time of the sentences that follow
    "update": "UPDATE: It is open.",  # labels what was added later
    "original": "Earlier report",  # labels what was written before that
    "reprint": "From our archive",
    "furniture": "Continue reading",  # what a feed adds to a summary, or a site puts above a story
    "checking": "Our verdict",  # the labels of a fact check
}

# Spaces part the entries. In one, _ is a space, * is any letters, and the rest is a regular expression.
_MARKERS = {
    "en": {
        "contrast": "but or however yet except unless only_if in_fact in_reality actually nevertheless "
        "nonetheless instead then_again even_so that_said in_truth",
        "negator": "not no never none nothing neither nor nobody cannot *n't",
        "denial": "deny denie* denial* false* untrue hoax* fake* debunk* refut* disput(?:ed|es) retract* "
        "myth* baseless unfounded fabricat* satir* doctored misleading incorrect* inaccurate no_evidence "
        "not_guilty acquit* exonerat* cleared_of turned_out",
        "comment": "that(?:'s)? so_(?:say*|said|claim*|goes|went|r[au]n*) at_least, all_of_(?:this|that|it) "
        "(?:the|this|these|those)_(?:story|claim|rumou?r|tale|assertion|quote|trouble|problem|catch|truth)s?",
        "shell": "(?:the|this|that|such_an?)_(?:idea|notion|suggestion|proposal|claim|assertion|allegation|"
        "rumou?r|theory|prediction|forecast|message|warning|threat) (?:that|this)(?:_is|'s|_was)_what",
        "overtaking": "(?:has|have|had)_since no_longer (?:later|subsequently)_*ed reopened lifted "
        "withdr[ae]wn? called_off overturned reversed found_(?:safe|alive)",
        "claim": "alleg* accus* claim* rumo* purport* supposed* prosecutor* lawsuit indictment viral",
        "supposing": "imagine suppose picture what_if let's_say "
        "in_(?:one|a|the|this|that)(?:_[a-z-]+)?_scenario",
        "scenario": "scenarios? worst.case hypothetical* simulat* imagin* fiction* mock drill dream*",
        "today": "today tonight yesterday tomorrow last_night this_(?:morning|afternoon|evening)",
        "appendix": "^about(?:_[^_]+){1,4}(?<![.])$ (?:our|this)(?:_*)?_(?:report|story|article)_.+below",
        "boilerplate": "sponsored_by brought_to_you is_headquartered affiliate_links? (?:for|to)_comment",
        "addition": "also each(?!_(?:year|day|during)) further "
        "w(?:as|ere)_(?:speaking|commenting|responding)",
        "connective": "altogether and or nor so in_so also then after_all of_course shortly as_such "
        "at_the_same separately essentially inside worse even still thus therefore hence meanwhile moreover "
        "furthermore here besides plus again later earlier afterwards? since_then now next finally lastly "
        "second(?:ly)? third(?:ly)? first, likewise similarly indeed otherwise rather consequently "
        "additionally elsewhere in_(?:addition|response|return|turn|contrast|short|other_words|sum|all|"
        "total|particular) overall as_a_result as_well for_(?:example|instance|a_start) "
        "by_(?:contrast|comparison|then) on_the_other in_the_second, there, both neither either each "
        "others? another that which because yes no, well,",
        "aside": "however though[,.] for_(?:example|instance) meanwhile therefore instead(?!_of) too[,.] "
        "again nevertheless (?<!will_)then another similar(?:ly)?(?!_to) in_turn of_example as_well[,.]",
        "pronoun": "he she they him her them his hers their its it",
        "pointer": "this(?!_(?:country|year|month|week*|season|summer|winter|spring|autumn|fall|morning)) "
        "these those(?!_(?:who|that|with|in|*ed)) (?<!as_)such(?!_as) "
        "the_(?:same|latter|former[,.]|other|rest|remaining|two_sides) at_the_time "
        "that_(?:time|day|night|year|point|case|way) "
        "the_(?:following|next|previous)_(?:day|morning|year|week) "
        "(?:days?|weeks?|months?|years?|hours|minutes)_(?:later|earlier) (?:above|below|here)[,.:] do_so "
        "all_(?:two|three|four|five)(?=[,.]) (?<!_[a-z]{2}_)others(?!_in)",
        "personal": "i i'* me my we we'* our (?-i:us) you you'* your please reported_(?:and_wrote_)?from "
        "contributed_(?:to_this|reporting) in_the_(?:image|photo|picture|chart|video)[,.]",
        "definite": "the",
        "indefinite": "an?",
        "familiar": "world country government media public industry market police researchers scientists",
        "specifier": "of",
        "courtesy": "mr mrs ms miss dr sir lord lady prof",
        "unfinished": "a an the of to and or but that with for from by at as",
        "saying": "said says? told tells? according_to wrote writes added asked argue[ds]? warn* explain* "
        "alleg* claim* accus* report* insist* stated noted believes? described called",
        "period": "ago (?:last|this)_(?:year|month|season) previously once so_far quarter",
        "update": "updated?",
        "original": "earlier previous(?:ly)? original",
        "reprint": "archives? (?:first|originally)_(?:appeared|published|ran|printed) reprint* republish* "
        "flashback this_(?:report|story|article|piece)_(?:is_from|was_written|ran|dates)",
        "furniture": "appeared_first_on first_appeared_on(?!_[0-9]) continue_reading ^this_(?:article|story|"
        "post|page|copy)_(?:requires|needs|contains|may_contain|has_been|is_for)",
        "checking": "fact.?check* (?:the_)?claim (?:our_|the_)?(?:verdict|ruling|rating) myth the_facts",
    },
    "es": {
        "contrast": "pero sin_embargo no_obstante salvo en_realidad en_cambio aun_así eso_sí ahora_bien "
        "lo_cierto siempre_que a_menos_que",
        "negator": "no nunca jamás nada ning* nadie ni tampoco",
        "denial": "nieg* neg(?:ó|aron|ado) desm[ie]* fals* bulos? fake engaños* mentiras? infundad* sátira "
        "satíric* montaje mitos? absuel* sin_pruebas",
        "comment": "eso todo_(?:es[ot]o?|fue|era) "
        "(?:la|el|es[ae]|est[ae])_(?:historia|afirmación|rumor|versión)",
        "shell": "(?:la|el|es[ae]|est[ae])_(?:idea|propuesta|afirmación|rumor|teoría|mensaje|versión)",
        "overtaking": "ya_no reabiert* reabri* anul* revoc* sanos?_y_salvos?",
        "claim": "presunt* supuest* acus* denunci* rumor* viral* circul* fiscalía",
        "supposing": "imagin* supong*",
        "scenario": "hipotétic* simula* imagin* ficción peor_de_los_casos",
        "today": "hoy ayer anoche",
        "appendix": "^acerca_de",
        "boilerplate": "patrocinad[oa]s?_por",
        "addition": "también además igualmente cada",
        "connective": "y e o así además también tampoco asimismo entonces luego después posteriormente "
        "antes, mientras_tanto entre_tanto incluso finalmente igualmente ahora aquí allí ahí ambos ambas "
        "otr[oa]s? por_(?:su_parte|otr[oa]|ello|eso|tanto|lo|último|ejemplo|el_contrario) "
        "de_(?:hecho|igual|ahí|lo) "
        "en_(?:tanto|total|concreto|cuanto|consecuencia|resumen|segundo|tercer|respuesta) a_su_vez es_decir "
        "al_respecto porque pues que lo le les se_trata es son era fue sí más_tarde desde_entonces ya ni "
        "como_si por_supuesto en_contraste a_su_turno al_mismo_tiempo en_todo_caso con_todo paralelamente "
        "adicionalmente primero aunque algo por_una?_(?:lado|parte) de_nuevo al_igual hay mientras, no_fue "
        "una?_*_(?:(?:en|con|por)_(?:la|el)_)?que",
        "aside": "sin_embargo no_obstante por_(?:su_parte|ejemplo|tanto) en_cambio tampoco otr[oa]s? él "
        "ellas? ellos de_hecho entonces también así(?!_como) amb[oa]s",
        "pronoun": "él ella ellos ellas su sus",
        "pointer": "est[ae](?!_(?:20*|año|mes|semana|lunes|martes|miércoles|jueves|viernes|sábado|domingo)) "
        "est[oa]s esto es[aeo] es[oa]s aquel* ello dich[oa]s dicha tal(?:es)?(?!_(?:y_)?como) "
        "(?:el|la|lo|los|las|del|al)_(?:mism|citad|mencionad|anterior|también)* "
        "(?:días|horas|meses|años)_(?:después|antes|más_tarde)",
        "personal": "yo me mi mí mis nos nosotros nuestr* te tu tus usted* "
        "*(?:amos|emos|imos)(?<!ltimos)(?<!ximos)",
        "definite": "el la los las del al",
        "indefinite": "una?",
        "familiar": "año mes semana país mundo mercado autoridades investigadores",
        "specifier": "de del",
        "courtesy": "sr sra señor señora don doña dr dra",
        "unfinished": "el la los las un una de del y que con por para en",
        "saying": "según dij* dice* afirm* asegur* señal* explic* indic* declar* inform* acus* denunci* "
        "agreg* añad* sost* advi* escrib* coment* expres* destac* consider* resalt* recalc* record* "
        "manifest* opin* reconoc* apunt* precis* subray* cont(?:ó|aba) relat* admit*",
        "subjectless": "(?:se_|les?_|lo_|no_)?(?:*(?:ó|aron|ieron|aba|ía(?=_que))|dijo|dice|sostuvo|hizo|"
        "tuvo|tiene|ha|han|había|está|estuvo|puede|*[ae]n?(?=_que))",
        "period": "hace_*_(?:años|meses) año_pasado este_año trimestre",
        "update": "actualización",
        "original": "(?:noticia|nota)_original",
        "reprint": "archivo hemeroteca (?:publicad[oa]|publicó|apareció)_(?:originalmente|por_primera_vez)",
        "furniture": "(?:publicó|aparece)_primero_en",
        "checking": "verificación verificamos (?:la_)?afirmación (?:nuestro_|el_)?veredicto mito",
    },
    "de": {
        "contrast": "aber doch jedoch allerdings dennoch tatsächlich",
        "negator": "nicht kein* nie niemals nichts",
        "connective": "und auch zudem außerdem dann danach deshalb daher dabei damit dazu dort so",
        "pronoun": "er sie ihm ihn ihnen seine? ihre?",
        "pointer": "diese* solche*",
        "definite": "der die das",
    },
    "fr": {
        "contrast": "mais cependant pourtant toutefois or en_réalité",
        "negator": "ne n'* pas jamais aucun*",
        "connective": "et puis ensuite ainsi donc aussi en_outre par_ailleurs",
        "pronoun": "il elle ils elles lui son sa ses leurs?",
        "pointer": "ce cet cette ces cela celui celle",
        "definite": "le la les",
        "specifier": "de du des",
    },
}


@cache
def marker(kind: str, language: str) -> re.Pattern[str]:
    """Finds the whole words of one of the KINDS. It finds nothing where a language lacks the list."""
    entries = (dict.fromkeys(KINDS, "(?!)") | _MARKERS.get(language, {}))[kind].split()
    pattern = "|".join(entries).replace("_", " ").replace("*", r"\w*").replace("'", "['’]")
    return re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.I)
