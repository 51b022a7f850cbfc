"""NRMS, NAML and EBNR, in the form that PENS's code gives them (Ao et al. 2021). Padding is masked here."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn

from perducer_core.baselines.fitting import padded
from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.recommenders.recommender import Pool, Recommender, take
from perducer_core.baselines.recommenders.settings import WordOptions
from perducer_core.baselines.recommenders.vocabulary import PAD, Vocabulary
from perducer_core.core.hashing import derive_seed
from perducer_core.graph.documents import Document

_NAML_BODY_TOKENS = 100  # NAML always reads the body; a judgement
_REMEMBERED_TEXTS = 2**18  # to bound memory


class SelfAttention(nn.Module):
    """Several heads, with no output layer, residual or positions."""

    def __init__(self, dim: int, *, heads: int, head_width: int) -> None:
        super().__init__()
        self.heads, self.project = heads, nn.Linear(dim, 3 * heads * head_width)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """[batch, words, dim] to [batch, words, heads * head_width]"""
        query, key, value = self.project(words).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        seen = mask | ~mask.any(dim=1, keepdim=True)  # An empty text must attend to something.
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, seen[:, None, None])
        return mixed.transpose(1, 2).flatten(2)

    def pass_through(self, gain: float) -> None:
        _copy_input(self.project.weight, gain)
        nn.init.zeros_(self.project.bias)


class Recurrence(nn.Module):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(dim, width, batch_first=True)

    def forward(self, items: Tensor, mask: Tensor) -> Tensor:
        """[batch, items, dim] to [batch, items, width]. Padding comes last, so it changes no real state."""
        return self.gru(items)[0]

    def pass_through(self, gain: float) -> None:
        inputs, *others = self.gru.parameters()
        _copy_input(inputs, gain)
        for parameter in others:
            nn.init.zeros_(parameter)


@torch.no_grad()
def _copy_input(weight: Tensor, gain: float) -> None:
    """Of three stacked maps, the last gives attention's values or a GRU's new state. It becomes a copy."""
    *others, last = weight.chunk(3)
    nn.init.eye_(last).mul_(gain)
    for other in others:
        other.mul_(0.1)


class WordRecommender(Recommender[WordOptions]):
    """NRMS pools self-attention over the title, EBNR a GRU, and NAML its title, body and category views."""

    def __init__(self, fold_data: FoldData, options: WordOptions, vocabulary: Vocabulary) -> None:
        super().__init__(fold_data, options, width=options.width)
        self._ids = lru_cache(_REMEMBERED_TEXTS)(vocabulary.encode)
        self.notes += vocabulary.notes
        dim, hidden = vocabulary.embeddings.shape[1], options.heads * options.head_width
        self.embeddings = nn.Embedding.from_pretrained(
            torch.tensor(vocabulary.embeddings), freeze=not options.tune_words, padding_idx=PAD
        )
        self.dropout = nn.Dropout(options.dropout)
        views = range(2 if options.encoder == "naml" else 1)
        self.readers = nn.ModuleList(
            Recurrence(dim, hidden)
            if options.encoder == "ebnr"
            else SelfAttention(dim, heads=options.heads, head_width=options.head_width)
            for _ in views
        )
        self.pools = nn.ModuleList(Pool(hidden) for _ in views)
        self.output = nn.Linear(hidden, options.width)
        if options.encoder == "naml":
            names = sorted(
                {fold_data.documents[doc_id].category for doc_id in fold_data.training_articles} - {""}
            )
            self._categories = {name: row for row, name in enumerate(names, 1)}
            self.categories = nn.Parameter(torch.zeros(1 + len(names), hidden))
            self.view_pool = Pool(hidden)
            self._body_tokens = options.body_tokens or _NAML_BODY_TOKENS
        if options.encoder == "ebnr":
            self.user_reader = Recurrence(options.width, options.width)

    @property
    def identity(self) -> object:
        return self.options.model_dump(exclude={"vocabulary"})  # The embeddings are among the weights.

    def read(self, articles: Sequence[Document]) -> Tensor:
        options = self.options
        titles = [self._ids(each.title)[: options.title_tokens] for each in articles]
        if options.encoder != "naml":
            # An article without a title is known by its opening.
            texts = [
                title + self._opening(each, options.body_tokens + (0 if title else options.title_tokens))
                for title, each in zip(titles, articles, strict=True)
            ]
            return self.output(self._view(0, texts))
        bodies = [self._opening(each, self._body_tokens) for each in articles]
        categories = [self._categories.get(each.category, 0) for each in articles]
        category = take(self.categories, torch.tensor(categories, device=self.categories.device))
        views = torch.stack([self._view(0, titles), self._view(1, bodies), category], dim=1)
        present = [list(map(bool, row)) for row in zip(titles, bodies, categories, strict=True)]
        return self.output(self.view_pool(views, torch.tensor(present, device=views.device)))

    def users(self, news: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
        if self.options.encoder != "ebnr":
            return super().users(news, rows, mask)
        return self.user_pool(self.user_reader(take(news, rows), mask), mask)

    def start_as_mean(self) -> None:
        super().start_as_mean()
        readers = [module for module in self.modules() if isinstance(module, SelfAttention | Recurrence)]
        for reader in readers:
            reader.pass_through(1.0)
        if self.options.encoder == "naml":
            # The views start with equal weights, but the title has far fewer of the article's words.
            readers[0].pass_through(self.options.title_tokens / self._body_tokens)
        nn.init.eye_(self.output.weight)

    def _opening(self, article: Document, tokens: int) -> list[int]:
        return self._ids(article.body)[:tokens] if tokens else []

    def _view(self, view: int, texts: Sequence[Sequence[int]]) -> Tensor:
        """[texts, heads * head_width]"""
        ids, mask = padded(texts)
        states = self.readers[view](self.dropout(self.embeddings(ids)), mask)
        return self.pools[view](self.dropout(states), mask)


def train_word_recommender(
    fold_data: FoldData, options: WordOptions, vocabulary: Vocabulary
) -> WordRecommender:
    torch.manual_seed(derive_seed(fold_data.settings.seed, options.encoder))
    recommender = WordRecommender(fold_data, options, vocabulary)
    if options.start == "likeness":
        recommender.start_as_mean()
    recommender.fit(options.encoder)
    return recommender.freeze()
