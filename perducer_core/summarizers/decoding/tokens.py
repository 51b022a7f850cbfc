"""A model's tokens as text, and text as its tokens."""

import re
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any


class Tokenizer:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.piece = cache(self._piece)
        self.beginnings = lru_cache(maxsize=2**16)(self._beginnings)
        special = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._special = re.compile("(?=" + "|".join(map(re.escape, special)) + ")(.)")
        self._anchor = self.encode("the")

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(self.defuse(text), add_special_tokens=False)

    def following(self, text: str) -> list[int]:
        """The tokens of a text after a word. Alone, " word" gets a second space from some tokenizers."""
        tokens, known = self.encode(f"the{text}"), len(self._anchor)
        return tokens[known:] if tokens[:known] == self._anchor else self.encode(text)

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

    def _beginnings(self, word: str) -> frozenset[str]:
        """In lower case, all that a model may have written of a word at the end of one of its tokens."""
        cases = {word, word.lower(), word.capitalize()}
        # After a hyphen or an opening bracket, a word is tokenized without its space.
        spelled = (
            tokens
            for case in cases
            for tokens in (self.encode(case), self.following(f" {case}"), self.encode(f"-{case}"))
        )
        texts = (text for tokens in spelled for text in accumulate(map(self.piece, tokens)))
        return frozenset(text.lstrip(" -").lower() for text in texts) | {word.lower()}
