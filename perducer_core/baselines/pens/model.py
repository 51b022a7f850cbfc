"""PENS's pointer-generator, with the two ways of injecting a user vector.

Word ids from the vocabulary's size upwards are an article's own words: they can be copied, but not generated
(See et al., 2017).
"""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from perducer_core.baselines.recommenders.vocabulary import END, PAD, START, UNKNOWN

State = tuple[Tensor, Tensor]
"""The decoder's hidden and cell states, each [1, batch, width]."""

_LEAST_PROBABILITY = 1e-12


class SourceStates(NamedTuple):
    """What the decoder consults at every step."""

    ids: Tensor  # [batch, tokens]
    states: Tensor  # h_j: [batch, tokens, width]
    interest: Tensor  # added to every attention query, and zero for type 1: [batch, 1, width]


class Prediction(NamedTuple):
    probabilities: Tensor  # [batch, steps, the vocabulary's words and the articles' own]
    outputs: Tensor  # o_t: [batch, steps, width]
    state: State


class PointerGenerator(nn.Module):
    def __init__(
        self, embeddings: Tensor, *, user_width: int, width: int, injection: Literal[1, 2], dropout: float
    ) -> None:
        super().__init__()
        self.injection = injection
        self.words, word_width = embeddings.shape
        self.embedding = nn.Embedding.from_pretrained(embeddings.clone(), freeze=False, padding_idx=PAD)
        self.dropout = nn.Dropout(dropout)
        # Two LSTMs over padded rows are several times faster on a CPU than one over packed rows.
        self.forwards = nn.LSTM(word_width, width // 2, batch_first=True)
        self.backwards = nn.LSTM(word_width, width // 2, batch_first=True)
        self.decoder = nn.LSTM(word_width + width, width, batch_first=True)
        self.start = nn.Linear(user_width if injection == 1 else width, 2 * width)
        self.user_query = nn.Linear(user_width, width) if injection == 2 else None
        self.merge = nn.Linear(2 * width, width)
        self.generate = nn.Linear(width, self.words)
        self.gate = nn.Linear(width, 1)
        self.user_mean = nn.Buffer(torch.zeros(user_width))
        self.user_spread = nn.Buffer(torch.ones(()))

    def standardize(self, users: Tensor) -> None:
        """From now on, centre and scale user vectors as these would be: [readers, user_width].

        Readers' vectors have so much in common that a short training would not find what tells them apart.
        """
        self.user_mean.copy_(users.mean(0))
        self.user_spread.fill_(float(users.var(0, correction=0).mean().sqrt()) or 1)

    def read(self, ids: Tensor, users: Tensor) -> tuple[SourceStates, State]:
        """Bodies [batch, tokens], padded on the right, and their readers [batch, user_width]."""
        words, lengths = self._embed(ids), (ids != PAD).sum(1, keepdim=True)
        positions = torch.arange(ids.shape[1], device=ids.device)
        mirrored = torch.where(positions < lengths, lengths - 1 - positions, positions)
        ahead, behind = self.forwards(words)[0], self.backwards(_take(words, mirrored))[0]
        states = torch.cat([ahead, _take(behind, mirrored)], dim=-1)

        users = (users - self.user_mean) / self.user_spread
        if self.user_query is None:  # Type 1: the reader sets the decoder's first state.
            origin, interest = users, torch.zeros_like(states[:, :1])
        else:  # Type 2: the article does, and the reader enters the attention scores, so also what is copied.
            origin = _take(torch.cat([ahead, behind], dim=-1), lengths - 1)[:, 0]
            interest = self.user_query(users)[:, None]
        hidden, cell = self.start(origin).relu()[None].chunk(2, dim=-1)
        return SourceStates(ids, states, interest), (hidden.contiguous(), cell.contiguous())

    def predict(self, memory: SourceStates, previous: Tensor, state: State) -> Prediction:
        """The word after each of `previous`, [batch, steps]."""
        inputs = torch.cat([self._embed(previous), _recall(previous, memory)], dim=-1)
        decoded, state = self.decoder(inputs, state)  # s_t
        attention = _attend(decoded, memory)  # a_t: [batch, steps, tokens]
        outputs = self.merge(torch.cat([attention @ memory.states, decoded], dim=-1)).tanh()

        logits = self.generate(self.dropout(outputs)).float()
        logits[..., [PAD, UNKNOWN, START]] = -torch.inf
        gate = self.gate(outputs).float().sigmoid()  # g_t
        own_words = max(0, int(memory.ids.max()) + 1 - self.words)
        generated = nn.functional.pad(gate * logits.softmax(-1), (0, own_words))
        copied = (1 - gate) * attention
        return Prediction(
            generated.scatter_add(-1, memory.ids[:, None].expand_as(copied), copied), outputs, state
        )

    def likelihood_loss(self, ids: Tensor, users: Tensor, targets: Tensor) -> Tensor:
        """A token's negative log-likelihood, averaged by headline. END fills out each row of `targets`."""
        previous = nn.functional.pad(targets[:, :-1], (1, 0), value=START)
        memory, state = self.read(ids, users)
        chosen = self.predict(memory, previous, state).probabilities.gather(-1, targets[..., None])[..., 0]
        real = live_steps(targets)
        return -((log(chosen) * real).sum(1) / real.sum(1)).mean()

    def _embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.embedding(ids.masked_fill(ids >= self.words, UNKNOWN)))


def live_steps(written: Tensor) -> Tensor:
    """Which of [batch, steps] are a headline's words or its first END."""
    return nn.functional.pad(written[:, :-1] != END, (1, 0), value=True)


def log(probabilities: Tensor) -> Tensor:
    return probabilities.clamp_min(_LEAST_PROBABILITY).log()


def _attend(decoded: Tensor, memory: SourceStates) -> Tensor:
    scores = ((decoded + memory.interest) @ memory.states.mT).float()
    return scores.masked_fill(memory.ids[:, None] == PAD, -torch.inf).softmax(-1)


def _recall(previous: Tensor, memory: SourceStates) -> Tensor:
    """The mean state of the places where the body has each word: CopyNet's selective read (Gu et al., 2016).

    An article's own words share one embedding, so only this tells the decoder which it has copied.
    """
    places = (previous[..., None] == memory.ids[:, None]).float()
    return places / places.sum(-1, keepdim=True).clamp_min(1) @ memory.states


def _take(sequences: Tensor, positions: Tensor) -> Tensor:
    return sequences.take_along_dim(positions[..., None], dim=1)


class Rollout(NamedTuple):
    written: Tensor  # [batch, steps], filled out with END
    log_probabilities: Tensor  # [batch, steps]
    outputs: Tensor  # o_t: [batch, steps, width]


def sample(network: PointerGenerator, ids: Tensor, users: Tensor, *, max_tokens: int) -> Rollout:
    """One draw for each article and reader. Gradients flow through its log-probabilities."""
    memory, state = network.read(ids, users)
    written = torch.full_like(ids[:, :1], START)
    chosen, outputs = [], []
    for _ in range(max_tokens):
        probabilities, output, state = network.predict(memory, written[:, -1:], state)
        scores = _scores(probabilities[:, 0], written[:, 1:]).log_softmax(-1)
        word = scores.exp().multinomial(1)
        written = torch.cat([written, word], dim=1)
        chosen.append(scores.gather(1, word))
        outputs.append(output)
        if (word == END).all():
            break
    return Rollout(written[:, 1:], torch.cat(chosen, dim=1), torch.cat(outputs, dim=1))


@torch.no_grad()
def search(network: PointerGenerator, ids: Tensor, users: Tensor, *, beams: int, max_tokens: int) -> Tensor:
    """The headlines with the best mean log-probability, [batch, steps]. One beam is greedy decoding."""
    read, (hidden, cell) = network.read(ids, users)
    memory = SourceStates(*(each.repeat_interleave(beams, dim=0) for each in read))
    parents = torch.arange(len(ids), device=ids.device).repeat_interleave(beams)
    first_beams = beams * torch.arange(len(ids), device=ids.device)
    written = torch.full_like(memory.ids[:, :1], START)
    totals = torch.full((len(written), 1), -torch.inf, device=ids.device)
    totals[first_beams] = 0  # At first an article's beams are all alike, so only one may branch.

    for _ in range(max_tokens):
        state = hidden[:, parents], cell[:, parents]
        probabilities, _, (hidden, cell) = network.predict(memory, written[:, -1:], state)
        candidates = totals + _scores(probabilities[:, 0], written[:, 1:])  # [batch * beams, words]
        # A plain sum would favour whichever headline stops first.
        means = candidates / (written != END).sum(1, keepdim=True)
        best = means.view(len(ids), -1).topk(beams).indices
        parents = (first_beams[:, None] + best // candidates.shape[1]).flatten()
        word = (best % candidates.shape[1]).flatten()
        totals = candidates[parents, word][:, None]
        written = torch.cat([written[parents], word[:, None]], dim=1)
        if (word == END).all():
            break
    return written[first_beams, 1:]


def _scores(probabilities: Tensor, written: Tensor) -> Tensor:
    """The next word's log-probabilities, [batch, words], with minus infinity for those that cannot come next.

    A headline is not empty, says no word twice running and no pair of words twice, and once ended stays so.
    """
    scores = log(probabilities).masked_fill(probabilities == 0, -torch.inf)
    scores[:, UNKNOWN] = -torch.inf
    if not written.shape[1]:
        scores[:, END] = -torch.inf
        return scores
    last = written[:, -1:]
    followers = torch.where(written[:, :-1] == last, written[:, 1:], last)
    scores = scores.scatter(1, torch.cat([followers, last], dim=1), -torch.inf)
    only_end = torch.full_like(scores[0], -torch.inf)
    only_end[END] = 0
    return torch.where(last == END, only_end, scores)
