"""A queue's template: a command with places for the arguments that are sent to it."""

import shlex
from collections.abc import Sequence

from taskflow.domain.errors import InvalidInput

_ONE = "{}"
_REST = "{...}"


class Template:
    """Split into words before it is filled, so a value is one argument whatever it holds."""

    def __init__(self, text: str) -> None:
        try:
            self._words = shlex.split(text)
        except ValueError as error:
            raise InvalidInput("template", str(error).lower()) from None
        if not self._words or not self._words[0] or _ONE in self._words[0]:
            raise InvalidInput("template", "must start with a program")
        rests = [word for word in self._words if _REST in word]
        if rests not in ([], [_REST]) or self._words[0] == _REST:
            raise InvalidInput("template", "may have one {...}, as an argument by itself")
        self._takes_more = bool(rests)
        self._places = sum(word.count(_ONE) for word in self._words)

    def fill(self, values: Sequence[str]) -> list[str]:
        spare = len(values) - self._places
        if spare < 0 or (spare and not self._takes_more):
            least = "at least " if self._takes_more else ""
            raise InvalidInput(
                "args", f"the queue's template takes {least}{self._places}, not {len(values)}"
            )
        unused = iter(values)
        filled = []
        for word in self._words:
            if word == _REST:
                filled += [next(unused) for _ in range(spare)]
            else:
                first, *others = word.split(_ONE)
                filled.append(first + "".join(next(unused) + text for text in others))
        return filled
