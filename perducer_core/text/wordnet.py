"""WordNet 3.0: finding it, and the two look-ups that PerSEval's tokens and METEOR need.

The files are read directly. NLTK's reader takes seconds to start, wants a file that Debian's copy lacks,
and refuses folders that another account owns.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import scratch
from perducer_core.core.paths import resource_folder

SYSTEM_FOLDER = Path("/usr/share/wordnet")

# WordNet's rules of detachment, as "ending>replacement", for each part of speech.
_SUFFIX_RULES = {
    "noun": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "adj": "er> est> er>e est>e",
    "adv": "",
}
_FILES = [name for part in _SUFFIX_RULES for name in (f"index.{part}", f"data.{part}", f"{part}.exc")]


@cache
def lemma(word: str) -> str:
    """The shortest of the word's base forms as a noun, or the word if it has none."""
    return min(_lexicons()["noun"].base_forms(word), key=len, default=word)


@cache
def synonyms(word: str) -> frozenset[str]:
    """The one-word names of every sense of every base form of the word, with their case kept."""
    return frozenset(
        name
        for lexicon in _lexicons().values()
        for form in lexicon.base_forms(word)
        for name in lexicon.names(form)
        if "_" not in name
    )


def find_wordnet() -> Path | None:
    """The folder of WordNet's files: the copy among the resources, Debian's, or NLTK's once unpacked."""

    def folders() -> Iterator[Path]:
        yield from (resource_folder() / "wordnet", SYSTEM_FOLDER)
        import nltk  # This takes seconds, so it waits until the other places have been tried.

        yield from (Path(root, "corpora/wordnet") for root in nltk.data.path)

    return next(filter(_is_wordnet, folders()), None)


def wordnet_folder() -> Path:
    if folder := find_wordnet():
        return folder
    raise PerDucerError(
        "WordNet 3.0 is not installed. Run `perducer setup`, or install Debian's wordnet-base."
    )


def download_wordnet() -> None:
    import nltk

    with scratch(target := resource_folder() / "wordnet") as folder:
        nltk.download("wordnet", download_dir=str(folder), quiet=True, raise_on_error=True)
        shutil.unpack_archive(folder / "corpora/wordnet.zip", target.parent)


def _is_wordnet(folder: Path) -> bool:
    """Whether every file is there, from release 3.0: another release would change the scores."""
    try:
        with (folder / "data.adv").open("rb") as file:
            licence = file.read(2000)
        return b"WordNet 3.0" in licence and all((folder / name).stat().st_size for name in _FILES)
    except OSError:
        return False


@dataclass(frozen=True)
class _Lexicon:
    """One part of speech. Lines are parsed when they are asked for, since most never are."""

    index: dict[str, str]
    data: bytes
    exceptions: dict[str, list[str]]
    rules: list[list[str]]
    endings: tuple[str, ...]  # those that any rule applies to

    def base_forms(self, word: str) -> list[str]:
        """WordNet's "morphy", repeating the suffix rules as NLTK 3.8 did for PerSEval's authors."""
        if word in self.exceptions:
            return [form for form in (word, *self.exceptions[word]) if form in self.index]
        if not word.endswith(self.endings):
            return [word] if word in self.index else []
        forms = [word, *self._detach([word])]
        while forms and not any(form in self.index for form in forms):
            forms = self._detach(forms)
        return [form for form in forms if form in self.index]

    def names(self, form: str) -> list[str]:
        """The words of each synset that a base form belongs to."""
        _, senses, *fields = self.index[form].split()
        found = []
        for offset in map(int, fields[-int(senses) :]):
            _, _, _, size, synset = self.data[offset : self.data.index(b"|", offset)].decode().split(" ", 4)
            length = 2 * int(size, 16)  # Each word is followed by a number.
            # A bracket marks an adjective's position, as in "outback(a)".
            found += [name.partition("(")[0] for name in synset.split(" ", length)[:length:2]]
        return found

    def _detach(self, forms: list[str]) -> list[str]:
        results = (form[: -len(old)] + new for form in forms for old, new in self.rules if form.endswith(old))
        return list(dict.fromkeys(results))


@cache
def _lexicons() -> dict[str, _Lexicon]:
    folder = wordnet_folder()

    def entries(name: str) -> dict[str, str]:
        lines = (folder / name).read_text(encoding="utf-8").splitlines()
        return dict(line.split(" ", 1) for line in lines if not line.startswith(" "))  # Not the licence.

    return {
        part: _Lexicon(
            index=entries(f"index.{part}"),
            data=(folder / f"data.{part}").read_bytes(),
            exceptions={word: bases.split() for word, bases in entries(f"{part}.exc").items()},
            rules=[rule.split(">") for rule in rules.split()],
            endings=tuple(rule.partition(">")[0] for rule in rules.split()),
        )
        for part, rules in _SUFFIX_RULES.items()
    }
