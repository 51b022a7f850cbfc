"""An article's story, without what a newsroom or a publishing system puts around it."""

import re
from collections.abc import Callable
from itertools import pairwise

_LONGEST = 60  # characters in a word
_HEADING_WORDS = 14  # A longer line without a full stop is more often a lead that lacks one.
_WRAPPED_AT = range(30, 133)

# Repeats are bounded or possessive, or see only short lines, which keeps the time linear.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_UP = "[A-ZÀ-ÞĄĆČĐĞİŁŃŘŚŞŠŹŻŽΑ-ΩЁА-Я]"
_NAME = rf"{_UP}[\w.'’-]{{0,30}}+"
_NAMES = rf"{_NAME}(?: (?:(?:and|und|et|y|&|de|la|da|del|van|von|der|bin|al) ){{0,2}}{_NAME}){{1,7}}"
_BY = rf"(?:(?:Written|Story|Posted|Reported) by|By|BY|by|Von|Par|Por):? (?!New Year|Christmas){_NAMES}"
_ROLE = r"(?i:(?:staff |senior |contributing )?(?:writer|reporter|correspondent|editor)s?|Associated Press)"
_STAMPED = r"(?i:(?:last |first )?(?:updated|published|posted|modified))"
_WHEN = (
    r"(?>(?i:(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?|oct(?:ober)?|nov|"
    r"dec|(?:sept|nov|dec)ember|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|[ap]\.?m|st|"
    rf"[nr]d|th|at|on|(?:min|minute|hour|day)s?|ago|read|utc|{_STAMPED})\b|[A-Z]{{1,3}}T\b|\d++|\W)"
)
_WIRE = (
    r"\((?:AP|AFP|UPI|CNN(?: \w+)?|PTI|ANI|IANS|AAP|EFE|ANSA|dpa|(?i:reuters|bloomberg|[\w ]{1,12}wire))\)"
)
_DASH = r"(?: ?(?:[—–―]|--) ?| - |(?<=\.)- )"
_PLACE = rf"{_NAME}(?:[ /]{_NAME}){{0,3}}"
_REGION = rf"(?:, {_NAME}(?: (?:{_NAME}|of|and|\d\d?)){{0,3}}|, \d{{4}})"
_CREDIT = (
    r"(?:(?:AP|AFP|File) Photo(?:/| by)|(?:Photo(?:graph)?|Image|Picture|Foto|Bild|Illustration)s?"
    r"(?: [Cc]redit| [Ss]ource)?(?::|/| by| courtesy)|Credit:|REUTERS/|(?:[\w /]{1,40}/)?Getty Images)"
)
_TWEET = r"[—–-] ?[^\n()—]{1,60}\(@\w{1,30}\) \w{1,9} \w{1,9},? \d{4}"
_URL = (
    r"(?:https?://|www\.|(?:[a-z0-9-]{1,40}\.){1,3}(?:com|org|net|gov|edu|co|uk|ly|be)/)"
    rf"(?:[^\s<>\"“”()\[\]{_UNSPACED}]|\(\w{{1,60}}\))+(?<![.,;:!?'’])"
)
_CODES = "caption|embed|gallery|video|audio|playlist|youtube|vimeo|tweet|twitter|instagram"

_EMBED = re.compile(  # a shortcode with its content, a tweet with its signature
    rf"\[((?:wp_)?(?:{_CODES}))\b[^\[\]]{{0,500}}+\][^\[]{{0,2000}}+\[/\1\]"
    rf"|^.{{0,300}}(?:pic\.twitter\.com|t\.co)/\w++\s{{0,9}}{_TWEET}$",
    re.M,
)
_LINK = re.compile(r"(?:!\[[^\[\]]*+|\[([^\[\]]*+))\]\((?=[^()\s]*[/#.])(?:[^()]|\(\w*+\))*+\)")
_BRACKETED = re.compile(  # An editor's "[sic]" or "[the mayor]" has no attribute, slash or underscore.
    rf" ?\[(?:/[\w-]++|[\w-]++ [\w-]++=[^\[\]]*+|[a-z]++_\w++|(?:{_CODES})(?: http[^\[\]]*+)?)\]"
    rf"| ?[(\[]{_CREDIT}[^()\[\]]{{0,100}}+[)\]]| ?{_TWEET}"
)
_ADDRESS = re.compile(
    rf" ?[(<]{_URL}[)>]|(?:(?<=\.) (?:See|Visit) {_URL}\.?$)|(?: at | via | )?(?<![a-zA-Z0-9@.-]){_URL}"
)
_LONG = re.compile(rf" ?(?<![^\s{_UNSPACED}])[^\s{_UNSPACED}]{{{_LONGEST},}}[^\s.,;:!?{_UNSPACED}]")
# What stands before a paragraph's first sentence: an agency's dateline, a caption with its credit.
_LATER_OPENING = re.compile(
    rf"(?:{_PLACE}{_REGION}{{0,3}} ?)?{_WIRE}(?:{_DASH}|: )|(?:{_UP}{{3,20}} |{_PLACE} (?=\(CNN))?"
    rf"{_WIRE} ?(?![ a-z,])|[^(]{{0,300}}+(?<=[.!?] )\({_CREDIT}[^()]{{0,100}}+\)\.? ?"
)
_OPENING = re.compile(  # also a byline, a site's name, a time stamp, a dateline without an agency
    rf"{_LATER_OPENING.pattern}|{_BY}(?:(?:,? {_ROLE})?(?:{_DASH}| \| )|,? {_ROLE}\.? )(?={_UP})"
    rf"|[\w-]{{2,30}}\.(?i:com|net|org){_DASH}(?={_UP})"
    rf"|{_STAMPED}:? (?={_WHEN}{{0,20}}\d){_WHEN}{{1,40}}(?<=[.|—–-] )(?={_UP})"
    # "NASA — America's agency — said" opens with an aside, and "POLICE: ..." with its source.
    rf"|(?!\w{{2,5}}{_DASH}[^.—–]{{1,80}}{_DASH}[a-z][^.—–]*+(?:\.|$)|FILE|POLICE|REPORT|STUDY|UPDATE|\w{{2,4}}:)"
    rf"(?:{_UP}(?:{_UP}|[.'’/]|[ -](?={_UP}{{2}})){{2,40}}+{_REGION}{{0,3}}"
    rf"(?: \([\w ./-]{{2,30}}\))?(?:{_DASH}|: )"
    rf"|{_PLACE}(?:{_REGION}{{1,3}}{_DASH}|{_REGION}{{2,3}}: )(?![^.]{{1,80}}{_DASH}))(?={_UP}|[\d\"“‘'])"
)
_LINE = re.compile(  # in this order: stamps, bylines, staff, credits, captions and map keys, labels, appeals
    rf"(?={_WHEN}*+$)(?=.*\d)(?=.*(?:[a-zA-Z]|\d[:/.-]\d\d?[:/.-]\d))(?:{_STAMPED}|(?!.*[^mM]\.$)).*"
    rf"|{_BY}(?:(?:,| [|•/@(–—-]| (?:for|in|on) | {_ROLE}| {_STAMPED}).{{0,100}}(?:[^.!?\"”’:,]|[ap]\.m\.))?"
    rf"|(?:{_NAME},? ){{0,5}}{_ROLE}|\(?(?:Additional r|R)eporting by {_NAMES}(?:[,;)].*| in .*)?"
    rf"|{_CREDIT} ?(?:{_UP}(?!.* [a-z]+ [a-z]+ .*\.$).*)?|.*[.)] {_CREDIT} ?(?:[\w@/,.-]++ ?){{0,6}}"
    rf"|FILE(?: PHOTO)?(?:{_DASH}|: ).*|(?i:(?:image |photo |media )?caption)(?::| (?=[A-Z])).*|██.*"
    r"|\W*+(?i:advertisement|sponsored(?: content)?|share|tweet|subscribe|(?:read|see) more|related(?: \w+)?|"
    r"(?:story|article) continues(?: \w+){0,3}|continue reading(?: \w+){0,3})\W*+"
    r"|[^\w\"“‘']*+(?i:(?:read (?:more|also|next)|also read|see also|related(?: \w+)?|more|watch)"
    r" ?[:|>»]|share (?:this|on)\b|(?:follow|like) (?:us on|@\w+)\b|click here|we use cookies|"
    r"a post shared by|(?:subscribe|sign up) (?:to|for|now|today)\b|(?:this|our) (?:web)?site uses cookies|"
    r"(?:copyright )?©|copyright \d{4}).*"
)
_END = re.compile(  # A wrapped line can stop at an initial or a title. A caption ends in brackets.
    r"[.!?…。！？।؟)\]](?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|Lt|St)\.)"
    r"(?<!\b(?:Sgt|Mrs|Sen|Rep|Gov|Gen|Col)\.)[\"”’')»」]*+$"
)
_PROSE = re.compile(rf"[.!?…:;,।؟۔።։][\"”’')»]*+$|[a-z]{{4}}[.!?] |[{_UNSPACED}]")
_LOWER = re.compile(r"[a-zà-ÿа-я]++(?![A-Z:]|\.\w)")
# A paywall's notice tells how to get access, and says so to the reader. News about subscriptions does not.
_ACCESS = re.compile(
    r"\b(?:subscri|suscr[ií]|abonn|assina|abbona|member|premium|regist(?:er|r)|unlock|account\b|"
    r"(?:log|sign)(?:ged|ed)?[ -]?(?:in|up)\b|inicia sesión|(?:full|unlimited|digital) access|"
    r"free (?:articles|stories|trial))",
    re.I,
)
_TO_THE_READER = re.compile(
    r"\b(?:(?:keep|continue) reading|(?:seguir|sigue) leyendo|weiterlesen|lire la suite|"
    r"(?:read|rest of) (?:the|this) (?:full |whole )?(?:story|article|rest)|your (?:\w+ ){0,2}limit|"
    r"this (?:\w+ )?(?:story|article|content|post) is (?:\w+ ){0,2}(?:for|to)\b|"
    r"already (?:an? |have an? )?\w+\?)",
    re.I,
)
_TEASER_END = re.compile(r"(?:\.\.\.|…)[\])]?(?=\s)")
_NOTICE = 600  # characters, about twice the notices that were seen


def story(body: str) -> str:
    """The paragraphs of a plain text's story, with blank lines between. Only an empty text has none."""
    return _settled(_story, body) or _settled(_bare, body) or body


def _settled(clean: Callable[[str], str], text: str) -> str:
    """One removal can uncover another. Text that never settles counts as empty, to bound the time."""
    for _ in range(8):
        text, before = clean(text), text
        if text == before:
            return text
    return ""


def _bare(text: str) -> str:
    """The text less the markup, addresses and long tokens inside its lines."""
    if "[" in text or "(" in text:  # These tests spare most paragraphs the slow searches.
        text = _BRACKETED.sub("", _LINK.sub(r"\1", text))
    if "/" in text or "www." in text:
        text = _ADDRESS.sub("", text)
    if max(map(len, text.split()), default=0) > _LONGEST:
        text = _LONG.sub("", text)
    return text.strip() if re.search(r"\w", text) else ""


def _story(text: str) -> str:
    text = _before_paywall("\n".join(text.splitlines()))
    if "[/" in text or "(@" in text:
        text = _EMBED.sub("\n\n", text)
    found: list[str] = []
    for block in re.split(r"\n\s*\n", text):
        for paragraph in _unwrapped([line.strip() for line in block.split("\n") if line.strip()]):
            # Further down, what looks like a dateline is a speaker's name or a list's label.
            cut = (_OPENING if len(found) < 3 else _LATER_OPENING).match(paragraph)
            paragraph = _bare(paragraph[cut.end() if cut else 0 :])
            if paragraph and not _is_furniture(paragraph):
                found.append(paragraph)
    # Headings, kickers, captions and stamps in any language: the lines above the first sentence.
    lead = next((index for index, each in enumerate(found) if not _is_heading(each)), 0)
    return "\n\n".join(found[lead:] if sum(map(len, found[:lead])) < sum(map(len, found[lead:])) else found)


def _before_paywall(text: str) -> str:
    """A notice at the end follows a teaser that breaks off, or else speaks to the reader."""
    start = max(len(text) - _NOTICE, 0)
    for end in _TEASER_END.finditer(text, start):
        rest = text[end.end() :]
        if _is_notice(rest.strip().split("\n")[0], after_teaser=rest.startswith("\n")):
            return text[: end.end()]
    for gap in re.compile(r"(?<=\S)\s*\n").finditer(text, start):
        if _is_notice(text[gap.end() :].split("\n")[0], after_teaser=False):
            return text[: gap.start()]
    return text


def _is_notice(line: str, *, after_teaser: bool) -> bool:
    signs = bool(_ACCESS.search(line)) + bool(_TO_THE_READER.search(line)) + after_teaser
    return signs > 1 and not re.search('["“”]', line)


def _is_furniture(line: str) -> bool:
    return len(line) < 400 and bool(_LINE.fullmatch(line))


def _is_heading(line: str) -> bool:
    return len(line.split()) <= _HEADING_WORDS and not _PROSE.search(line)


def _unwrapped(lines: list[str]) -> list[str]:
    """A block's paragraphs. Each line is one, unless it stops in mid-sentence or at the margin."""
    if len(lines) < 2:
        return lines
    width = max((len(line) for line in lines if " " in line), default=0)
    pairs = list(pairwise(lines))
    full = [width in _WRAPPED_AT and len(a) + len(b.split()[0]) > 0.8 * width for a, b in pairs]
    unfinished = [not _END.search(a) and not _is_furniture(a) for a, _ in pairs]
    wrapped = any(map(min, full, unfinished))  # Then even a line that ends a sentence may run on.
    found = [[lines[0]]]
    for (a, b), at_margin, runs_on in zip(pairs, full, unfinished, strict=True):
        goes_on = _LOWER.match(b) and (a.endswith(")") or not _END.search(a))
        within = wrapped and at_margin and (len(found[-1]) > 1 or not _is_furniture(a))
        within = within and not (_END.search(a) and _is_furniture(b))
        if goes_on or within or (runs_on and a.endswith((",", "."))):
            found[-1].append(b)
        else:
            found.append([b])
    return [" ".join(each) for each in found]
