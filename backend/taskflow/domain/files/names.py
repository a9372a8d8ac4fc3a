"""Names for the jobs and queues of formats that have none, or none that we can use."""

import re
import unicodedata


class Names:
    """Hands out each name once, and the same ones for the same file."""

    def __init__(self, reserved: frozenset[str] = frozenset()) -> None:
        """A numbered name is never one of `reserved`, which are asked for by name."""
        self._reserved = reserved
        self._taken: set[str] = set()
        self._numbers: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self._taken or (name != wanted and name in self._reserved):
            self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            name = f"{wanted}-{self._numbers[wanted]}"
        self._taken.add(name)
        return name


def slug_of(text: str, longest: int) -> str:
    """Empty if nothing of `text` can be written in ASCII."""
    letters = unicodedata.normalize("NFKD", text[:1000]).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_.:-]+", "-", letters).strip("_.:-")[:longest]
