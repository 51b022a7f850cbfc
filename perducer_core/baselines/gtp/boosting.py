"""Information self-boosting (section 4.2): a draft is followed by the sentences that it draws on most."""

from itertools import pairwise

from perducer_core.text.sentences import sentences
from perducer_core.text.words import cased_words

_SENTENCES = 3


def boosted(draft: str, body: str, *, language: str) -> str:
    """Each sentence scores its share of the draft's words plus its share of the draft's word pairs.

    As in the authors' code, sentences are scored one by one and case matters. Unlike there, letters
    outside ASCII are kept. The earlier sentence wins a tie.
    """
    wanted, found = _ngrams(draft), sentences(body, language)
    scores = [
        sum(
            len(own & of_draft) / len(of_draft)
            for own, of_draft in zip(each, wanted, strict=True)
            if of_draft
        )
        for each in map(_ngrams, found)
    ]
    best = sorted(range(len(found)), key=lambda index: -scores[index])[:_SENTENCES]
    return " ".join([draft, *(found[index] for index in sorted(best))]).strip()


def _ngrams(text: str) -> tuple[set[object], set[object]]:
    words = cased_words(text)
    return set(words), set(pairwise(words))
