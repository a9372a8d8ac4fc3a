"""Keeps the values of secrets out of what is stored and shown."""

import json
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

_MASK = "********"


class Masker:
    """Masks any number of whole texts, and one stream."""

    def __init__(self, values: Iterable[str]) -> None:
        self._forms = {form for value in values for form in _forms_of(value)}
        self._held = ""
        self._masked = 0  # How much of what is held lies under a mask that has gone out.

    def mask(self, text: str) -> str:
        return self._mask_up_to(len(text), text, 0)[0] if self._forms else text

    def feed(self, text: str) -> str:
        """The stream so far, less an ending that may turn out to be the start of a value."""
        if not self._forms:
            return text
        text = self._held + text
        cut = min(_unfinished_at(form, text) for form in self._forms)
        shown, self._masked = self._mask_up_to(cut, text, self._masked)
        self._held = text[cut:]
        return shown

    def finish(self) -> str:
        """What was held back. Do not call it on a stream that was cut short."""
        shown, _ = self._mask_up_to(len(self._held), self._held, self._masked)
        self._held, self._masked = "", 0
        return shown

    def _mask_up_to(self, cut: int, text: str, position: int) -> tuple[str, int]:
        """Also says how far the last mask reaches past the cut. Overlapping values share one."""
        parts = []
        for start, end in sorted(span for form in self._forms for span in _spans(form, text)):
            if start >= cut:
                break
            if start >= position:
                parts += [text[position:start], _MASK]
            position = max(position, end)
        parts.append(text[position:cut])
        return "".join(parts), max(0, position - cut)


def _forms_of(value: str) -> set[str]:
    # Whitespace around a value is often trimmed on its way back, and is no secret.
    value = value.strip()
    if not value:
        return set()
    in_json = {json.dumps(value, ensure_ascii=escaped)[1:-1] for escaped in (True, False)}
    raw = value.encode(errors="replace")
    unix = value.replace("\r\n", "\n")
    return {
        value,
        unix,
        unix.replace("\n", "\r\n"),
        repr(value)[1:-1],
        *in_json,
        *(form.replace("/", "\\/") for form in in_json),
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
    }


def _spans(form: str, text: str) -> Iterator[tuple[int, int]]:
    start = text.find(form)
    while start >= 0:
        yield start, start + len(form)
        start = text.find(form, start + 1)


def _unfinished_at(form: str, text: str) -> int:
    """Where the text ends in a beginning of the form; the text's length if it does not."""
    start = text.find(form[0], max(0, len(text) - len(form) + 1))
    while start >= 0:
        # The short comparison spares a long copy at nearly every candidate.
        if form.startswith(text[start : start + 16]) and form.startswith(text[start:]):
            return start
        start = text.find(form[0], start + 1)
    return len(text)
