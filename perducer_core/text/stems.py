"""Porter stems as NLTK gives them, which ROUGE and METEOR are defined by.

Importing NLTK takes longer than scoring a small test set, and Snowball's Porter stemmer lacks NLTK's
amendments, so the rules are written out here. Steps are numbered as in Porter (1980).
"""

import re
from functools import cache


def _table(rules: str) -> dict[str, str]:
    return dict(rule.split(">") for rule in rules.split())


_IRREGULAR = _table(
    "sky>sky skies>sky dying>die lying>lie tying>tie news>news inning>inning innings>inning outing>outing "
    "outings>outing canning>canning cannings>canning howe>howe proceed>proceed exceed>exceed succeed>succeed"
)
# In each step, only the first suffix that the word has is tried.
_STEP_2 = _table(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e ousli>ous ization>ize "
    "ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble fulli>ful"
)
_STEP_3 = _table("icate>ic ative> alize>al iciti>ic ical>ic ful> ness>")
_STEP_4 = _table(
    "al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> ou> ism> ate> iti> ous> ive> ize>"
)

_CONSONANT = re.compile("[^aeiouy]")
_VOWELS = str.maketrans("aeiou", "vvvvv")


@cache
def stem(word: str) -> str:
    lower = word.lower()
    if lower in _IRREGULAR or len(word) <= 2:
        return _IRREGULAR.get(lower, lower)
    word = _step_1c(_step_1b(_step_1a(lower)))
    return _step_5(_step_4(_replace(_step_2(word), _STEP_3, least=1)))


def rouge_stem(word: str) -> str:
    """ROUGE leaves words of up to three characters alone."""
    return stem(word) if len(word) > 3 else word


def _step_1a(word: str) -> str:
    if word.endswith(("sses", "ies")):
        return word[:-1] if word[1:] == "ies" else word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _step_1b(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    root = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if root == word or "v" not in _shape(root):
        return word
    if root.endswith(("at", "bl", "iz")):
        return root + "e"
    if root.endswith(root[-1] * 2) and _shape(root).endswith("c"):
        return root if root[-1] in "lsz" else root[:-1]
    return root + "e" if _measure(root) == 1 and _ends_short(root) else root


def _step_1c(word: str) -> str:
    return word[:-1] + "i" if word.endswith("y") and _shape(word)[1:-1].endswith("c") else word


def _step_2(word: str) -> str:
    if word.endswith("alli") and _measure(word[:-4]):
        return _step_2(word[:-2])
    if word.endswith("logi") and _measure(word[:-3]):
        return word[:-1]
    return _replace(word, _STEP_2, least=1)


def _step_4(word: str) -> str:
    if word.endswith(("sion", "tion")) and _measure(word[:-3]) > 1:
        return word[:-3]
    return _replace(word, _STEP_4, least=2)


def _step_5(word: str) -> str:
    if word.endswith("e") and _measure(word[:-1]) >= (2 if _ends_short(word[:-1]) else 1):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word[:-1]) > 1 else word


def _replace(word: str, suffixes: dict[str, str], *, least: int) -> str:
    """The word with its suffix replaced, if what comes before has a measure of at least `least`."""
    if not word.endswith(tuple(suffixes)):
        return word
    suffix = next(filter(word.endswith, suffixes))
    root = word.removesuffix(suffix)
    return root + suffixes[suffix] if _measure(root) >= least else word


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    """As in "hop" and "ap", where a final e would lengthen the vowel."""
    shape = _shape(word)
    return shape == "vc" or (shape.endswith("cvc") and word[-1] not in "wxy")


def _shape(word: str) -> str:
    """A c for each consonant and a v for each vowel. After a consonant, y is a vowel."""
    shape = _CONSONANT.sub("c", word).translate(_VOWELS)
    while (place := shape.find("y")) >= 0:
        shape = shape.replace("y", "v" if shape[:place].endswith("c") else "c", 1)
    return shape
