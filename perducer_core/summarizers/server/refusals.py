"""Telling a chat model's refusal from a summary, where the server does not mark it."""

import re

_APOLOGY = r"((I'm |I am )?(\w+ )?sorry|I apologi[sz]e|unfortunately|as an AI[\w ]*)[,.!]? (but )?"
_DECLINING = r"I( can't| cannot| can not| won't| will not|('m| am) (unable|not able) to)"
# A summary can be in the first person, as in "I can't help my brother", so the task has to be named too.
_TASKS = (
    r"(help|assist)( you)? with (that|this)(\.|$)",
    r"((help|assist)( you)? with|comply with|fulfill?|complete) (that|this|your) request",
    r"(provide|write|create|generate|produce) (an?|the|that|this|any) (\w+ )?(headline|summary)",
    r"(provide|create|generate|produce) content that",
    r"summari[sz]e (the|that|this) (article|text|content)",
)
_REFUSAL = re.compile(f"({_APOLOGY})?{_DECLINING} ({'|'.join(_TASKS)})", re.IGNORECASE)


def is_refusal(text: str) -> bool:
    """Whether it opens, in English, by declining the task. A doubtful text is taken for a summary."""
    return bool(_REFUSAL.match(" ".join(text.replace("’", "'").split())))
