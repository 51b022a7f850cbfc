"""One reader's cues for a whole page of articles. It ranks as `rank_together` does, but for rounding.

The articles' words stand end to end, so nothing is padded, and what no reader changes is kept.
"""

from collections.abc import Sequence
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from perducer_core.inducer.article_features import ArticleFeatures, Offered
from perducer_core.inducer.ranking import DISTINCT_TOP, Ranker, ReaderState, phrase_logits, rank_together
from perducer_core.inducer.texts import Texts
from perducer_core.model.decoders import HALF_TRUST, DocumentDecoder
from perducer_core.model.interest import Memory
from perducer_core.model.network import Network
from perducer_core.text.phrases.cues import distinct_first


class PageRanker:
    """For a network on the CPU, readers with no summaries, and articles whose words are all candidates."""

    @torch.inference_mode()
    def __init__(self, network: Network, *, top: int) -> None:
        self._network, self._top = network, top
        self._references = network.interest.topics(network.interest.references) if network.interest else None
        scorer = getattr(network.decoder, "from_clicks", None)
        # A log of clicks leaves that scorer at zero, and then readers' tallies need not be read.
        self.reads_tallies = not (network.interest and scorer) or any(
            each.any() for each in (*scorer.linear.parameters(), *scorer.correction.parameters())
        )
        self._salience: WeakKeyDictionary[ArticleFeatures, np.ndarray] = WeakKeyDictionary()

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
        salient, wanted = network.directions(shared, centred, self._references).unbind(1)
        # Widening the contexts would take five times as long.
        pairs = zip(articles, wanted.half(), strict=True)
        lifts = torch.cat([torch.from_numpy(each.contexts) @ own for each, own in pairs]).float()
        events = np.float32(state.memory.events)
        logits = np.concatenate([self._general(each, salient[0]) for each in articles])
        if self.reads_tallies:
            lifts += self._from_clicks(articles, state.memory.from_clicks(articles))
        logits += events / (events + HALF_TRUST) * lifts.numpy()
        ends = np.cumsum([len(each.features) for each in articles])
        return [
            self._best(logits[end - len(each.features) : end], each.offered, texts.language)
            for each, end in zip(articles, ends.tolist(), strict=True)
        ]

    def _general(self, article: ArticleFeatures, salient: Tensor) -> np.ndarray:
        """[words]: their logits for a new reader, but for a constant."""
        if article not in self._salience:
            decoder = cast(DocumentDecoder, self._network.decoder)
            general = decoder.scales[0](torch.from_numpy(article.features))
            from_meaning = torch.from_numpy(article.contexts).float() @ salient
            self._salience[article] = (decoder.salience(general[:, :0], general) + from_meaning).numpy()
        return self._salience[article]

    def _from_clicks(self, articles: Sequence[ArticleFeatures], features: np.ndarray) -> Tensor:
        decoder = cast(DocumentDecoder, self._network.decoder)
        general = decoder.scales[0](torch.from_numpy(np.concatenate([each.features for each in articles])))
        clicks = decoder.scales[1](torch.from_numpy(features))
        return decoder.reader_features * decoder.from_clicks(general, clicks)

    def _best(self, of_words: np.ndarray, offered: Offered, language: str) -> list[str]:
        best = (-phrase_logits(of_words, offered, language=language)).argsort(kind="stable").tolist()
        ranked = list(map(offered.phrases.__getitem__, best))
        order = distinct_first(ranked, language=language, top=min(self._top, DISTINCT_TOP))
        return list(map(ranked.__getitem__, order[: self._top]))
