"""What the customizer is shown: a self-boosted text about the article, and a control code for the reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.gtp.data import Example, some
from perducer_core.baselines.gtp.model import Generator, Source
from perducer_core.baselines.gtp.settings import Options
from perducer_core.baselines.recommenders.clicks import opened
from perducer_core.baselines.recommenders.trrmio import TrRMIo
from perducer_core.text.sentences import sentences
from perducer_core.text.words import cased_words

_SENTENCES = 3

_READERS_AVERAGED = 1000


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


@dataclass(frozen=True)
class Sources:
    fold_data: FoldData
    options: Options
    generator: Generator
    recommender: TrRMIo | None  # None gives no codes

    def of(self, examples: Sequence[Example], *, pretraining: bool = False) -> list[Source]:
        """As in the authors' code, pre-training takes a history whole, without the interested-only filter."""
        texts = self.texts(list(dict.fromkeys(each.doc_id for each in examples)))
        if self.recommender is None or not examples:
            return [Source(texts[each.doc_id]) for each in examples]
        codes = self._codes(self.recommender, [each.history for each in examples], whole=pretraining)
        return [Source(texts[each.doc_id], code) for each, code in zip(examples, codes, strict=True)]

    def texts(self, doc_ids: Sequence[str]) -> dict[str, str]:
        if self.options.fusion == "early":
            return {doc_id: self.fold_data.source(doc_id) for doc_id in doc_ids}
        drafts = {
            doc_id: each.text for doc_id, each in zip(doc_ids, self.generator.drafts(doc_ids), strict=True)
        }
        if not self.options.self_boosting:
            return drafts
        return {
            doc_id: boosted(
                draft, self.fold_data.documents[doc_id].body, language=self.fold_data.task.language
            )
            for doc_id, draft in drafts.items()
        }

    def _codes(self, recommender: TrRMIo, histories: Sequence[Sequence[str]], *, whole: bool) -> Tensor:
        """[histories, width]: the direction in which each differs from the average training reader.

        A code is a mean of many news vectors, so raw ones are nearly alike. An empty history gets zeros.
        """
        readers = some(self.fold_data.training, _READERS_AVERAGED, seed=self.fold_data.settings.seed)
        usual = [clicks for each in readers if (clicks := opened(each.events))]
        centre = recommender.control_codes(usual, code="history" if whole else None).mean(dim=0)
        codes = recommender.control_codes(histories, code="history" if whole else None)
        known = torch.tensor([bool(history) for history in histories])
        return nn.functional.normalize(codes - centre, dim=1) * known[:, None]
