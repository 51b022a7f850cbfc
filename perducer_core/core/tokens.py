"""A model's tokens as text, and text as its tokens."""

import re
from functools import cache
from typing import Any


class Tokenizer:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.piece = cache(self._piece)
        special = {key: each.content for key, each in tokenizer.added_tokens_decoder.items() if each.special}
        self._silent = {key for key, content in special.items() if "think" not in content.lower()}
        self._special = re.compile("(?=" + "|".join(map(re.escape, special.values())) + ")(.)")
        self._anchor = self.encode("the")

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(self.defuse(text), add_special_tokens=False)

    def text(self, tokens: list[int]) -> str:
        """Without special tokens, other than the tags around a model's thinking."""
        kept = [each for each in tokens if each not in self._silent]
        return self.tokenizer.decode(kept, clean_up_tokenization_spaces=False)

    def defuse(self, text: str) -> str:
        """Break up strings such as </s> with a space, so that they are read as text.

        The tokenizer's own `split_special_tokens` would break a chat template, and T5 finds </s> in spite
        of it, even in full-width letters: hence the normalizing.
        """
        normalizer = self.tokenizer.backend_tokenizer.normalizer
        normal = normalizer.normalize_str(text) if normalizer else text
        return self._special.sub(r"\1 ", normal) if self._special.search(normal) else text

    def _piece(self, token: int) -> str:
        """What a token adds to a text, with the leading space that decoding it alone would lose."""
        return self.tokenizer.decode([*self._anchor, token], skip_special_tokens=True).removeprefix("the")
