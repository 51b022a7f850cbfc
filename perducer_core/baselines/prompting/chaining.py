"""Prompt chaining: from the history to a profile, to the matching points, to a summary."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from perducer_core.baselines.prompting.composer import Composed, Composer, Material
from perducer_core.baselines.prompting.cutting import most
from perducer_core.baselines.prompting.history import Item
from perducer_core.baselines.prompting.settings import ChainingBudget
from perducer_core.summarizers.base import Reply

PROFILE, POINTS, SUMMARY = TEMPLATES = ("chaining_profile", "chaining_points", "chaining_summary")


@dataclass
class _Chain:
    material: Material  # Its history is what the profile has yet to take in.
    items: int = 0  # that it has taken in
    calls: list[Reply] = field(default_factory=list)


class Chainer:
    def __init__(self, composer: Composer, budget: ChainingBudget, *, summary_tokens: int) -> None:
        self.composer = composer
        self.budget = budget
        self.spare = max(0, budget.note_tokens - summary_tokens)
        self.failures = 0  # calls that gave nothing to pass on

    def write(self, materials: Sequence[Material]) -> list[tuple[Composed, Reply]]:
        """All chains move in step, so that each step's calls are made together."""
        chains = [_Chain(self._recent(material)) for material in materials]
        while reading := [chain for chain in chains if chain.material.history]:
            self._update_profiles(reading)

        profiled = [chain for chain in chains if chain.material.profile]
        prompts = [self.composer.compose(POINTS, chain.material, spare=self.spare).text for chain in profiled]
        for chain, points in zip(profiled, self._ask(profiled, prompts), strict=True):
            chain.material = replace(chain.material, points=points)

        last = [self.composer.compose(SUMMARY, chain.material) for chain in chains]
        replies = self.composer.chat.answer([prompt.text for prompt in last])
        return [
            (replace(prompt, items=chain.items), _with_costs(reply, chain.calls))
            for chain, prompt, reply in zip(chains, last, replies, strict=True)
        ]

    def _recent(self, material: Material) -> Material:
        items = self.composer.items_within(PROFILE, material.history, self.budget.history_tokens)
        return replace(material, history=material.history[len(material.history) - items :])

    def _update_profiles(self, chains: Sequence[_Chain]) -> None:
        chunks = [self._next_chunk(chain.material) for chain in chains]
        prompts = [
            self._profile_prompt(each.material, chunk) for each, chunk in zip(chains, chunks, strict=True)
        ]
        for chain, chunk, profile in zip(chains, chunks, self._ask(chains, prompts), strict=True):
            left = chain.material.history[len(chunk) :]
            chain.material = replace(chain.material, history=left, profile=profile or chain.material.profile)
            chain.items += len(chunk) if profile else 0

    def _next_chunk(self, material: Material) -> Sequence[Item]:
        """The oldest items that are left: at least one, so that the chain comes to an end."""
        history = material.history
        allowed = self.composer.items_within(PROFILE, history[::-1], self.budget.chunk_tokens)
        size = most(
            allowed,
            lambda size: self.composer.fits(self._profile_prompt(material, history[:size]), self.spare),
        )
        return history[: size or 1]

    def _profile_prompt(self, material: Material, chunk: Sequence[Item]) -> str:
        """Without the article, so that a reader's queries share their profile."""
        return self.composer.render(PROFILE, Material(history=chunk, profile=material.profile))

    def _ask(self, chains: Sequence[_Chain], prompts: Sequence[str]) -> list[str]:
        """A note that was stopped at its limit is still of use."""
        replies = self.composer.chat.ask(prompts, max_new_tokens=self.budget.note_tokens)
        for chain, reply in zip(chains, replies, strict=True):
            chain.calls.append(reply)
        notes = [" ".join(each.text.split()) if each.fault in (None, "cut_off") else "" for each in replies]
        self.failures += notes.count("")
        return notes


def _with_costs(reply: Reply, earlier: Sequence[Reply]) -> Reply:
    """What the summary would cost alone: a profile that several queries share counts for each."""
    calls = [*earlier, reply]
    tokens = [call.prompt_tokens for call in calls if call.prompt_tokens is not None]
    seconds = [call.seconds for call in calls if call.seconds is not None]
    return replace(
        reply, prompt_tokens=sum(tokens) if tokens else None, seconds=sum(seconds) if seconds else None
    )
