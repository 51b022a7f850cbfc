"""Whether an article entails its summary, as a natural language inference (NLI) model judges it."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain

from perducer_core.core.errors import PerDucerError
from perducer_core.text.pair_model import Pair, PairModel
from perducer_core.text.sentences import sentences
from perducer_core.text.words import content_words, rouge_stem, words

PASSAGE_WORDS = 200  # With a sentence, that fits the 512 tokens of the smaller models.
PASSAGES = 3  # tried for each sentence, a judgement
THRESHOLD = 0.5  # more likely than not, and not tuned


class Entailment(PairModel):
    """Scores (premise, hypothesis) with the probability of entailment."""

    name = "entailment"
    loader = "AutoModelForSequenceClassification"

    def __init__(self, model: str, *, fast: bool = False) -> None:
        super().__init__(model, fast=fast)
        labels = {label.lower(): int(index) for index, label in self.config.get("id2label", {}).items()}
        if "entailment" not in labels:
            raise PerDucerError(
                f"{model}: its config has no label called entailment. "
                "Choose an NLI model, such as facebook/bart-large-mnli."
            )
        self._label = labels["entailment"]

    def entailed(self, articles: Sequence[str], summaries: Sequence[str], *, language: str) -> list[bool]:
        """For each summary, whether it says something and a passage of its article entails every sentence."""
        claims = [
            {(article, sentence) for sentence in sentences(summary, language) if words(sentence)}
            for article, summary in zip(articles, summaries, strict=True)
        ]
        split = cache(partial(Passages, language=language))
        doubted = {claim: split(claim[0]).nearest(claim[1]) for claim in sorted(set().union(*claims))}
        # Rank by rank, since a sentence that one passage entails needs no other.
        for rank in range(1 + PASSAGES):
            pairs = {claim: (near[rank], claim[1]) for claim, near in doubted.items() if rank < len(near)}
            for claim, probability in zip(pairs, self.score(list(pairs.values())), strict=True):
                if probability > THRESHOLD:
                    del doubted[claim]
        return [bool(own) and not any(claim in doubted for claim in own) for own in claims]

    def _score(self, pairs: list[Pair]) -> list[float]:
        batch = self._tokenize([premise for premise, _ in pairs], [hypothesis for _, hypothesis in pairs])
        return self._network(**batch).logits.float().softmax(dim=-1)[:, self._label].tolist()


class Passages:
    """The parts of an article that could serve as a premise."""

    def __init__(self, article: str, *, language: str) -> None:
        self._language = language
        pieces = _pieces(article, language)
        self._sentences = {text: self._content(text) for text in map(" ".join, pieces)}
        self.runs = {text: self._content(text) for text in _runs(pieces)}

    def nearest(self, sentence: str) -> list[str]:
        """The one sentence, then the few runs, that share most content words with this. Ties go to the first.

        NLI models learn from short premises, and can miss in a long one even what it says word for word.
        """
        wanted = self._content(sentence)

        def best(texts: dict[str, set[str]], n: int) -> list[str]:
            return sorted(texts, key=lambda text: -len(wanted & texts[text]))[:n]

        return best(self._sentences, 1) + best(self.runs, PASSAGES)

    def _content(self, text: str) -> set[str]:
        found = content_words(text, self._language)
        return set(map(rouge_stem, found) if self._language == "en" else found)


def _runs(pieces: list[list[str]]) -> Iterator[str]:
    """Runs of whole sentences. They overlap by about half, so that few facts straddle a cut."""
    run: list[list[str]] = []
    for piece in pieces:
        if sum(map(len, run)) + len(piece) > PASSAGE_WORDS:
            yield " ".join(chain(*run))
            while sum(map(len, run)) > min(PASSAGE_WORDS // 2, PASSAGE_WORDS - len(piece)):
                run.pop(0)
        run.append(piece)
    if run:
        yield " ".join(chain(*run))


def _pieces(article: str, language: str) -> list[list[str]]:
    """The words of each sentence, cutting up any that is longer than a passage."""
    whole = [sentence.split() for sentence in sentences(article, language)]
    return [
        own[start : start + PASSAGE_WORDS] for own in whole for start in range(0, len(own), PASSAGE_WORDS)
    ]
