"""What the customizer is shown: a text about the article, and a control code for the reader."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from perducer_core.baselines.gtp.boosting import boosted
from perducer_core.baselines.gtp.customizer import Source
from perducer_core.baselines.gtp.examples import Example, some
from perducer_core.baselines.gtp.generator import Generator
from perducer_core.baselines.gtp.settings import Options
from perducer_core.baselines.recommenders.clicks import opened
from perducer_core.baselines.recommenders.trrmio import TrRMIo
from perducer_core.baselines.study import Study

_READERS_AVERAGED = 1000


@dataclass(frozen=True)
class Sources:
    study: Study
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
            return {doc_id: self.study.source(doc_id) for doc_id in doc_ids}
        drafts = {
            doc_id: each.text for doc_id, each in zip(doc_ids, self.generator.drafts(doc_ids), strict=True)
        }
        if not self.options.self_boosting:
            return drafts
        return {
            doc_id: boosted(draft, self.study.documents[doc_id].body, language=self.study.task.language)
            for doc_id, draft in drafts.items()
        }

    def _codes(self, recommender: TrRMIo, histories: Sequence[Sequence[str]], *, whole: bool) -> Tensor:
        """[histories, width]: the direction in which each differs from the average training reader.

        A code is a mean of many news vectors, so raw ones are nearly alike. An empty history gets zeros.
        """
        readers = some(self.study.training, _READERS_AVERAGED, seed=self.study.settings.seed)
        usual = [clicks for each in readers if (clicks := opened(each.events))]
        centre = recommender.control_codes(usual, code="history" if whole else None).mean(dim=0)
        codes = recommender.control_codes(histories, code="history" if whole else None)
        known = torch.tensor([bool(history) for history in histories])
        return nn.functional.normalize(codes - centre, dim=1) * known[:, None]
