"""What a newsroom or a publishing system puts around a story, as the rules that story.py applies.

They serve plain text, and what trafilatura leaves of a page. Their bounds are judgements. Every repeat must
be bounded or possessive, or see only short lines, which keeps the time linear.
"""

import re

from perducer_core.text.rules import Rule, Rules

UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"  # scripts
_CAPITAL = "[A-ZÀ-ÞĄĆČĐĞİŁŃŘŚŞŠŹŻŽΑ-ΩЁА-Я]"
_DASH = r"(?: ?(?:[—–―]|--) ?| - |(?<=\.)- )"

_NAME = rf"{_CAPITAL}[\w.'’-]{{0,30}}+"
_PARTICLE = "(?:and|und|et|y|&|de|la|da|del|van|von|der|bin|al)"
_AUTHORS = rf"{_NAME}(?: (?:{_PARTICLE} ){{0,2}}{_NAME}){{1,7}}"
_BY = rf"(?:(?:Written|Story|Posted|Reported) by|By|BY|by|Von|Par|Por):? (?!New Year|Christmas){_AUTHORS}"
_ROLE = r"(?i:(?:staff |senior |contributing )?(?:writer|reporter|correspondent|editor)s?|Associated Press)"

_UPDATED = r"(?i:(?:last |first )?(?:updated|published|posted|modified))"
_AFTER_AUTHORS = rf"(?:,| [|•/@(–—-]| (?:for|in|on) | {_ROLE}| {_UPDATED})"
_MONTH = (
    "(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?|oct(?:ober)?|nov|dec|"
    "(?:sept|nov|dec)ember"
)
_WEEKDAY = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_TIME_WORD = r"[ap]\.?m|st|[nr]d|th|at|on|(?:min|minute|hour|day)s?|ago|read|utc"
_TIME_ZONE = r"[A-Z]{1,3}T\b"
_TIME_PART = rf"(?>(?i:{_MONTH}|{_WEEKDAY}|{_TIME_WORD}|{_UPDATED})\b|{_TIME_ZONE}|\d++|\W)"
# Nothing but such parts, and more than a bare number.
_IS_TIME = rf"(?={_TIME_PART}*+$)(?=.*\d)(?=.*(?:[a-zA-Z]|\d[:/.-]\d\d?[:/.-]\d))"

_AGENCY = (
    r"\((?:AP|AFP|UPI|CNN(?: \w+)?|PTI|ANI|IANS|AAP|EFE|ANSA|dpa|(?i:reuters|bloomberg|[\w ]{1,12}wire))\)"
)
_PLACE = rf"{_NAME}(?:[ /]{_NAME}){{0,3}}"
_PLACE_IN_CAPITALS = rf"{_CAPITAL}(?:{_CAPITAL}|[.'’/]|[ -](?={_CAPITAL}{{2}})){{2,40}}+"
_REGION = rf"(?:, {_NAME}(?: (?:{_NAME}|of|and|\d\d?)){{0,3}}|, \d{{4}})"  # or a date
_ASIDE = rf"\w{{2,5}}{_DASH}[^.—–]{{1,80}}{_DASH}[a-z][^.—–]*+(?:\.|$)"  # "NASA — America's agency — said"
_NO_PLACE = rf"(?!{_ASIDE}|FILE|POLICE|REPORT|STUDY|UPDATE|\w{{2,4}}:)"  # "POLICE: ..." names its source.
_SENTENCE_FOLLOWS = rf"(?={_CAPITAL}|[\d\"“‘'])"

_PICTURE = "(?:Photo(?:graph)?|Image|Picture|Foto|Bild|Illustration)s?(?: [Cc]redit| [Ss]ource)?"
_CREDIT = (
    rf"(?:(?:AP|AFP|File) Photo(?:/| by)|{_PICTURE}(?::|/| by| courtesy)|Credit:|REUTERS/|"
    r"(?:[\w /]{1,40}/)?Getty Images)"
)
_SIGNATURE = r"[—–-] ?[^\n()—]{1,60}\(@\w{1,30}\) \w{1,9} \w{1,9},? \d{4}"
_SHORTCODE = "(?:caption|embed|gallery|video|audio|playlist|youtube|vimeo|tweet|twitter|instagram)"
_URL_START = r"(?:https?://|www\.|(?:[a-z0-9-]{1,40}\.){1,3}(?:com|org|net|gov|edu|co|uk|ly|be)/)"
_URL = rf"{_URL_START}(?:[^\s<>\"“”()\[\]{UNSPACED}]|\(\w{{1,60}}\))+(?<![.,;:!?'’])"
_TARGET = r"\((?=[^()\s]*[/#.])(?:[^()]|\(\w*+\))*+\)"  # of a Markdown link
_NO_STOP = r"(?:[^.!?\"”’:,]|[ap]\.m\.)"  # at the end, where a sentence would have one
_BULLET = r"[^\w\"“‘']*+"

# Whole lines.
LINES = Rules(
    time_stamp=Rule("Friday, January 4, 2019", rf"{_IS_TIME}(?:{_UPDATED}|(?!.*[^mM]\.$)).*"),
    byline=Rule("By Inés de la Paz, Tarn Courier", rf"{_BY}(?:{_AFTER_AUTHORS}.{{0,100}}{_NO_STOP})?"),
    role=Rule("Mara Quill, Staff Writer", rf"(?:{_NAME},? ){{0,5}}{_ROLE}"),
    sign_off=Rule(
        "(Reporting by Mara Quill; Editing by Teo Brandt)",
        rf"\(?(?:Additional r|R)eporting by {_AUTHORS}(?:[,;)].*| in .*)?",
    ),
    credit=Rule("Photo by Jo Perrin", rf"{_CREDIT} ?(?:{_CAPITAL}(?!.* [a-z]+ [a-z]+ .*\.$).*)?"),
    credited_caption=Rule(
        "The quay. Photograph: Jo Perrin/PA", rf".*[.)] {_CREDIT} ?(?:[\w@/,.-]++ ?){{0,6}}"
    ),
    file_photo=Rule("FILE - The mayor celebrates in 2019.", rf"FILE(?: PHOTO)?(?:{_DASH}|: ).*"),
    labelled_caption=Rule(
        "Image caption The quay", r"(?i:(?:image |photo |media )?caption)(?::| (?=[A-Z])).*"
    ),
    embedded_post=Rule("A post shared by Jo Perrin (@jo)", rf"{_BULLET}(?i:a post shared by).*"),
    button=Rule("Read more", r"\W*+(?i:share|tweet|subscribe|(?:read|see) more|related(?: \w+)?)\W*+"),
    map_key=Rule("██ Flooded land", "██.*"),
    advertisement=Rule("ADVERTISEMENT", r"\W*+(?i:advertisement|sponsored(?: content)?)\W*+"),
    continuation=Rule(
        "Story continues below", r"\W*+(?i:(?:(?:story|article) continues|continue reading)(?: \w+){0,3})\W*+"
    ),
    other_story=Rule(
        "Read more: Why rivers flood",
        rf"{_BULLET}(?i:read (?:more|also|next)|also read|see also|related(?: \w+)?|more|watch) ?[:|>»].*",
    ),
    appeal_to_share=Rule("Share this story", rf"{_BULLET}(?i:share (?:this|on))\b.*"),
    appeal_to_follow=Rule("Follow us on Twitter.", rf"{_BULLET}(?i:(?:follow|like) (?:us on|@\w+))\b.*"),
    appeal_to_click=Rule("Click here for a map.", rf"{_BULLET}(?i:click here).*"),
    appeal_to_subscribe=Rule(
        "Subscribe today for $1.", rf"{_BULLET}(?i:(?:subscribe|sign up) (?:to|for|now|today))\b.*"
    ),
    cookies=Rule(
        "We use cookies.", rf"{_BULLET}(?i:we use cookies|(?:this|our) (?:web)?site uses cookies).*"
    ),
    copyright=Rule("Copyright 2024 The Courier", rf"{_BULLET}(?i:(?:copyright )?©|copyright \d{{4}}).*"),
)

# What stands before the first sentence of any paragraph.
OPENINGS = Rules(
    agency_dateline=Rule(
        "HARLOW FALLS, Mont. (AP) — It shut.", rf"(?:{_PLACE}{_REGION}{{0,3}} ?)?{_AGENCY}(?:{_DASH}|: )"
    ),
    agency_without_dash=Rule(
        "Washington (CNN) It shut.", rf"(?:{_CAPITAL}{{3,20}} |{_PLACE} (?=\(CNN))?{_AGENCY} ?(?![ a-z,])"
    ),
    credited_caption=Rule(
        "The quay. (Photo: Jo Perrin) It shut.",
        rf"[^(]{{0,300}}+(?<=[.!?] )\({_CREDIT}[^()]{{0,100}}+\)\.? ?",
    ),
)

# The same, at the top of a story. Further down, these are a speaker's name or a list's label.
FIRST_OPENINGS = Rules(
    byline=Rule(
        "By Mara Quill — It shut.",
        rf"{_BY}(?:(?:,? {_ROLE})?(?:{_DASH}| \| )|,? {_ROLE}\.? )(?={_CAPITAL})",
    ),
    site_name=Rule("HarlowNews.Net - It shut.", rf"[\w-]{{2,30}}\.(?i:com|net|org){_DASH}(?={_CAPITAL})"),
    time_of_update=Rule(
        "Updated May 6, 2024 at 9:41 a.m. It shut.",
        rf"{_UPDATED}:? (?={_TIME_PART}{{0,20}}\d){_TIME_PART}{{1,40}}(?<=[.|—–-] )(?={_CAPITAL})",
    ),
    dateline_in_capitals=Rule(
        "ST. LOUIS -- It shut.",
        rf"{_NO_PLACE}{_PLACE_IN_CAPITALS}{_REGION}{{0,3}}(?: \([\w ./-]{{2,30}}\))?(?:{_DASH}|: )"
        + _SENTENCE_FOLLOWS,
    ),
    dateline_with_region=Rule(
        "New York, NY – It shut.",
        rf"{_NO_PLACE}{_PLACE}(?:{_REGION}{{1,3}}{_DASH}|{_REGION}{{2,3}}: )(?![^.]{{1,80}}{_DASH})"
        + _SENTENCE_FOLLOWS,
    ),
)

# These can span lines.
EMBEDS = Rules(
    re.MULTILINE,
    shortcode=Rule(
        '[caption id="a_4"] The quay.[/caption]',
        rf"\[(?P<code>(?:wp_)?{_SHORTCODE})\b[^\[\]]{{0,500}}+\][^\[]{{0,2000}}+\[/(?P=code)\]",
    ),
    tweet=Rule(
        "So much water! pic.twitter.com/aB3\n\n— Jo Perrin (@jo) May 6, 2024",
        rf"^.{{0,300}}(?:pic\.twitter\.com|t\.co)/\w++\s{{0,9}}{_SIGNATURE}$",
    ),
)

# Markdown's, of which the text stays.
LINKS = Rules(
    image=Rule("![The quay](quay.png)It shut.", rf"!\[[^\[\]]*+\]{_TARGET}"),
    link=Rule("It [shut](https://example.org/a).", rf"\[(?P<text>[^\[\]]*+)\]{_TARGET}"),
)

# Inside a line. An editor's "[sic]" or "[the mayor]" has no attribute, slash or underscore.
BRACKETED = Rules(
    closing_shortcode=Rule("It shut.[/pullquote]", r" ?\[/[\w-]++\]"),
    shortcode_with_attribute=Rule("[pullquote align=left]It shut.", r" ?\[[\w-]++ [\w-]++=[^\[\]]*+\]"),
    shortcode_with_underscore=Rule("[vc_row]It shut.", r" ?\[[a-z]++_\w++\]"),
    media_shortcode=Rule("It shut. [gallery]", rf" ?\[{_SHORTCODE}(?: http[^\[\]]*+)?\]"),
    credit=Rule("It shut (AP Photo/Jo Perrin).", rf" ?[(\[]{_CREDIT}[^()\[\]]{{0,100}}+[)\]]"),
    tweet_signature=Rule("It shut. — Jo Perrin (@jo) May 6, 2024", f" ?{_SIGNATURE}"),
)

ADDRESSES = Rules(
    in_brackets=Rule("It shut (https://example.org/a).", rf" ?[(<]{_URL}[)>]"),
    last_sentence=Rule("It shut. See https://example.org/a.", rf"(?<=\.) (?:See|Visit) {_URL}\.?$"),
    bare=Rule("It shut at www.example.org/a.", rf"(?: at | via | )?(?<![a-zA-Z0-9@.-]){_URL}"),
)

# A paywall's notice tells how to get access, and says so to the reader. News about subscriptions does not.
ACCESS = Rules(
    re.IGNORECASE,
    subscription=Rule("Only for subscribers", r"\b(?:subscri|suscr[ií]|abonn|assina|abbona|member|premium)"),
    account=Rule("Create an account", r"\b(?:regist(?:er|r)|account\b)"),
    login=Rule("Log in", r"\b(?:(?:log|sign)(?:ged|ed)?[ -]?(?:in|up)\b|inicia sesión)"),
    offer=Rule(
        "Get full access", r"\b(?:unlock|(?:full|unlimited|digital) access|free (?:articles|stories|trial))"
    ),
)
TO_THE_READER = Rules(
    re.IGNORECASE,
    read_on=Rule(
        "To keep reading",
        r"\b(?:(?:keep|continue) reading|(?:seguir|sigue) leyendo|weiterlesen|lire la suite)",
    ),
    rest=Rule(
        "Read the full story", r"\b(?:read|rest of) (?:the|this) (?:full |whole )?(?:story|article|rest)"
    ),
    returning=Rule("Already a reader?", r"\balready (?:an? |have an? )?\w+\?"),
    limit=Rule("You have reached your monthly limit", r"\byour (?:\w+ ){0,2}limit"),
    reserved=Rule(
        "This story is only for",
        r"\bthis (?:\w+ )?(?:story|article|content|post) is (?:\w+ ){0,2}(?:for|to)\b",
    ),
)
