"""One reader's cues for a whole page of articles. It ranks as `rank_together` does, in half of the time.

The articles' words stand end to end, as if in one long article, so nothing is padded.
"""

from collections.abc import Sequence

import numpy as np
import torch

from perducer_core.inducer.article_features import Offered
from perducer_core.inducer.ranking import DISTINCT_TOP, Ranker, ReaderState, phrase_logits, rank_together
from perducer_core.inducer.texts import Texts
from perducer_core.model.batches import CandidateBatch
from perducer_core.model.interest import Memory
from perducer_core.model.network import Network
from perducer_core.phrases.cues import distinct_first


class PageRanker:
    """For a network on the CPU, readers with no summaries, and articles whose words are all candidates."""

    @torch.inference_mode()
    def __init__(self, network: Network, *, top: int) -> None:
        self._network, self._top = network, top
        self._references = network.interest.topics(network.interest.references) if network.interest else None

    @torch.inference_mode()
    def cues(self, state: ReaderState, texts: Texts, doc_ids: Sequence[str]) -> list[list[str]]:
        network, memory = self._network, state.position and state.position.memory
        if not (network.interest and memory and network.config.decoder == "document"):
            questions = list(map(Ranker(network, texts, state).question, doc_ids))
            return [each.phrases for each in rank_together(network, questions, top=self._top)]
        articles = list(map(texts.article, doc_ids))
        nodes = np.stack([texts.embedding(texts.documents[each].body) for each in doc_ids])
        centred = network.interest.centred(torch.from_numpy(nodes)[:, network.config.node_dim :].float())
        shared = Memory(*(each.expand(len(articles), *each.shape[1:]) for each in memory))
        directions = network.directions(shared, centred, self._references)  # [articles, 2, sentence_dim]
        along = [
            own @ torch.from_numpy(each.contexts).float().T
            for own, each in zip(directions, articles, strict=True)
        ]
        general = np.concatenate([each.features for each in articles])
        arrays = general, state.memory.from_clicks(articles), general[:0], general[:0], state.memory.support()
        batch = CandidateBatch(*(torch.from_numpy(each)[None] for each in arrays))
        logits = network.decoder(batch, *torch.cat(along, dim=1)[:, None])[-1, 0].numpy()
        ends = np.cumsum([len(each.features) for each in articles])
        return [
            self._best(logits[end - len(each.features) : end], each.offered, texts.language)
            for each, end in zip(articles, ends.tolist(), strict=True)
        ]

    def _best(self, of_words: np.ndarray, offered: Offered, language: str) -> list[str]:
        best = (-phrase_logits(of_words, offered, language=language)).argsort(kind="stable").tolist()
        ranked = list(map(offered.phrases.__getitem__, best))
        order = distinct_first(ranked, language=language, top=min(self._top, DISTINCT_TOP))
        return list(map(ranked.__getitem__, order[: self._top]))
