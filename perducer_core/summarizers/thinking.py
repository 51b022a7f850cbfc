"""Taking a reasoning model's thoughts out of what it wrote."""

import re

_OPENING = re.compile(r"<think(?:ing)?>|\[THINK\]")
_CLOSING = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_THOUGHT = re.compile(rf"(?:{_OPENING.pattern}).*?(?:{_CLOSING.pattern})", re.DOTALL)


def without_thinking(text: str, *, cut_off: bool, reasoning: bool) -> str:
    """The answer in `text`, which is empty if the model never stopped thinking.

    Some chat templates, such as DeepSeek-R1's, end the prompt with the opening tag, so that the reply has
    only the closing one. If a `reasoning` model was `cut_off` before that, all that it wrote is a thought.
    """
    if reasoning and cut_off and not _CLOSING.search(text):
        return ""
    answer = _CLOSING.split(_THOUGHT.sub("", text))[-1]
    return _OPENING.split(answer)[0].strip()
