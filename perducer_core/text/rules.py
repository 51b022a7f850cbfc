"""Regular expressions as lists of named rules. tests/text/test_rules.py runs each rule on its example."""

import re
from typing import NamedTuple


class Rule(NamedTuple):
    example: str  # which the pattern finds, and no other rule of its list finds alike
    pattern: str


class Rules:
    """`any` matches where one of the rules does, and tries them in their order."""

    def __init__(self, flags: re.RegexFlag = re.NOFLAG, /, **named: Rule) -> None:
        self.named = named
        self.any = re.compile("|".join(rule.pattern for rule in named.values()), flags)
