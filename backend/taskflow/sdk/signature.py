"""A function's parameters as a payload, and its return type as a result."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, get_args, get_type_hints

import msgspec

from taskflow.domain.documents import invalid_input
from taskflow.domain.errors import InvalidInput
from taskflow.domain.payloads import encode_payload
from taskflow.sdk.context import Context

_EXAMPLES = {str: "text", int: 1, float: 1.5, bool: True}


def _load_model(kind: Any, value: Any) -> Any:
    if hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if kind is object:
        return value
    if issubclass(kind, PurePath):
        return kind(value)
    raise TypeError(f"{kind.__name__} cannot be read from JSON")


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        hints = get_type_hints(function, include_extras=True)
        self.context_name: str | None = None
        self._positional: list[str] = []
        self._takes_extras = False
        self._required: dict[str, Any] = {}
        fields: list[Any] = []
        for name, parameter in inspect.signature(function).parameters.items():
            kind = hints.get(name, Context if name == "ctx" else Any)
            if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
                raise TypeError(f"{function.__name__}: a payload has no name for {parameter}")
            if parameter.kind is parameter.VAR_KEYWORD:
                self._takes_extras = True
            elif Context in (kind, *get_args(kind)):
                self.context_name = name
            else:
                fields.append((name, kind, _field(parameter.default)))
                if parameter.default is parameter.empty:
                    self._required[name] = kind
                if parameter.kind is not parameter.KEYWORD_ONLY:
                    self._positional.append(name)
        arguments = msgspec.defstruct(
            "Arguments", fields, kw_only=True, forbid_unknown_fields=not self._takes_extras
        )
        self._decode = msgspec.json.Decoder(arguments, dec_hook=_load_model).decode
        returns = hints.get("return", Any)
        self._decode_result = msgspec.json.Decoder(returns, dec_hook=_load_model).decode

    def bind(self, values: Sequence[Any], named: dict[str, Any]) -> dict[str, Any]:
        if len(values) > len(self._positional):
            raise InvalidInput("payload", f"takes {len(self._positional)} positional arguments")
        positional = dict(zip(self._positional, values, strict=False))
        if twice := positional.keys() & named.keys():
            raise InvalidInput(twice.pop(), "is given twice")
        return positional | named

    def encode(self, arguments: Mapping[str, Any]) -> str:
        """Checked by reading it back, exactly as the worker will."""
        payload = encode_payload(arguments)
        try:
            self._decode(payload)
        except msgspec.ValidationError as error:
            raise invalid_input(error).under("payload") from None
        return payload

    def decode(self, payload: str) -> dict[str, Any]:
        if payload == "null":
            payload = "{}"
        try:
            arguments = msgspec.structs.asdict(self._decode(payload))
        except msgspec.ValidationError as error:
            raise invalid_input(error).under("payload") from None
        return msgspec.json.decode(payload) | arguments if self._takes_extras else arguments

    def decode_result(self, result: msgspec.Raw) -> Any:
        try:
            return self._decode_result(result)
        except msgspec.ValidationError as error:
            raise invalid_input(error).under("result") from None

    def example(self) -> dict[str, Any] | None:
        """Arguments that would pass, if simple ones do."""
        if all(kind in list(_EXAMPLES) for kind in self._required.values()):
            return {name: _EXAMPLES[kind] for name, kind in self._required.items()}
        return None


def _field(default: Any) -> Any:
    if default is inspect.Parameter.empty:
        return msgspec.field()
    return msgspec.field(default_factory=lambda: default)
