"""What JSON may be stored. Input that breaks a rule is refused; output is repaired."""

import dataclasses
import json
import math
import re
from pathlib import PurePath
from typing import Any, TypeVar

import msgspec

from taskflow.domain.documents import convert, invalid_input, merge_patch
from taskflow.domain.errors import InvalidInput, TooLarge

T = TypeVar("T")

MAX_PAYLOAD_BYTES = 1024 * 1024
# Far above real documents, and far below the depth at which a parser runs out of stack.
MAX_DEPTH = 100
# An empty object takes forty times more memory than its text.
MAX_OBJECTS = 1_000_000

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"


def _dump_model(value: Any) -> Any:
    if isinstance(value, PurePath):
        return str(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


_encode = msgspec.json.Encoder(enc_hook=_dump_model).encode


def encode_payload(value: Any) -> str:
    try:
        encoded = _encode(value)
        text = encoded.decode()
    except (TypeError, ValueError, RecursionError) as error:
        check_value(value, "payload")
        raise InvalidInput("payload", str(error)) from None
    _check_size(encoded, "payload")
    # NaN is written as null. Most payloads show none of the signs, and skip the walk.
    if "null" in text or _needs_a_walk(text):
        check_value(value, "payload")
    return text


def check_payload(raw: bytes) -> str:
    """A payload that arrived as JSON is kept as it was written, so every digit survives."""
    _check_size(raw, "payload")
    text = raw.decode(errors="surrogateescape")
    try:
        # Only its syntax is checked by now, which lets through bad UTF-8 and 1e999.
        msgspec.json.decode(raw)
    except (ValueError, RecursionError) as error:
        _check_text(text, "payload")
        raise InvalidInput("payload", str(error)) from None
    if _needs_a_walk(text):
        _check_text(text, "payload")
    return text


def decode_document(body: bytes, into: type[T]) -> T:
    """Decode what a user sent. Raw fields are left to `check_payload`."""
    if len(body) > MAX_OBJECTS and body.count(b"{") > MAX_OBJECTS:
        raise TooLarge("body", f"holds more than {MAX_OBJECTS:,} objects")
    try:
        document = msgspec.json.decode(body, type=into)
    except msgspec.ValidationError as error:
        # Inside free-form JSON, msgspec's path leaves out the keys.
        if "[...]" in str(error):
            _check_text(body.decode(errors="surrogateescape"), "")
        raise invalid_input(error) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        # A lenient parser gets far enough to name the field.
        _check_text(body.decode(errors="surrogateescape"), "")
        raise InvalidInput("body", str(error)) from None
    if b"\\u0000" in body:
        _check_text(body.decode(errors="surrogateescape"), "")
    return document


def with_patch(document: T, patch: dict[str, Any]) -> T:
    check_value(patch, "")
    return convert(merge_patch(msgspec.to_builtins(document), patch), type(document))


def check_value(value: Any, field: str, depth: int = 0) -> None:
    if isinstance(value, str):
        if found := _UNSTORABLE.search(value):
            what = "a NUL" if found[0] == "\0" else "invalid UTF-8 or half a surrogate pair"
            raise InvalidInput(clean_text(field), f"contains {what}")
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise InvalidInput(field, f"is {value}, which JSON cannot hold")
    elif isinstance(value, list | tuple | set | frozenset):
        _check_depth(depth, field)
        for index, item in enumerate(value):
            check_value(item, f"{field}[{index}]", depth + 1)
    elif (members := _members(value)) is not None:
        _check_depth(depth, field)
        for key, item in members.items():
            path = f"{field}.{key!s:.100}".lstrip(".")
            check_value(key, path)
            check_value(item, path, depth + 1)


def encode_result(value: Any) -> str:
    try:
        try:
            encoded = _encode(value)
            if b"\\u0000" in encoded:
                encoded = _encode(_cleaned(value))
        except UnicodeError:
            encoded = _encode(_cleaned(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput("result", str(error)) from None
    _check_size(encoded, "result")
    return encoded.decode(errors="replace")


def clean_text(text: str) -> str:
    """Replace what Postgres cannot store with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def _cleaned(value: Any) -> Any:
    plain = msgspec.to_builtins(value, enc_hook=_dump_model)
    if isinstance(plain, str):
        return clean_text(plain)
    if isinstance(plain, dict):
        return {_cleaned(key): _cleaned(item) for key, item in plain.items()}
    return [_cleaned(item) for item in plain] if isinstance(plain, list | tuple) else plain


def _members(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, dict):
        return value
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return _dump_model(value) if hasattr(value, "model_dump") else None


def _needs_a_walk(text: str) -> bool:
    could_be_deep = len(text) > 2 * MAX_DEPTH and text.count("[") + text.count("{") > MAX_DEPTH
    return could_be_deep or "\\u0000" in text


def _check_text(text: str, field: str) -> None:
    try:
        value = json.loads(text)
    except RecursionError:
        raise InvalidInput(field or "body", _TOO_DEEP) from None
    except ValueError as error:
        raise InvalidInput(field or "body", f"is not valid JSON: {error}") from None
    check_value(value, field)


def _check_depth(depth: int, field: str) -> None:
    if depth >= MAX_DEPTH:
        raise InvalidInput(re.split(r"[.\[]", field)[0] or "body", _TOO_DEEP)


def _check_size(encoded: bytes, field: str) -> None:
    if len(encoded) > MAX_PAYLOAD_BYTES:
        raise TooLarge(field, f"is {len(encoded):,} bytes; the limit is 1 MiB")
