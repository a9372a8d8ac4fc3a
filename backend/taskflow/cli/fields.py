"""Options that fill in a REST document, so that one list serves `create`, `update` and `config`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from taskflow.cli.arguments import DURATION_MS, URL, Decorator, Parsed, together
from taskflow.domain.errors import InvalidInput
from taskflow.domain.retention import read_period


class Field(NamedTuple):
    name: str
    """The option, without its dashes."""
    path: str
    """Where its value goes, such as `retry.maxAttempts`."""
    type: Any
    help: str
    pairs: bool = False
    """It may be repeated, and each value is a key and a value of one object."""

    @property
    def parameter(self) -> str:
        return self.name.replace("-", "_")

    def option(self) -> Decorator:
        if self.type is bool:
            return click.option(f"--{self.name}/--no-{self.name}", default=None, help=self.help)
        return click.option(f"--{self.name}", type=self.type, multiple=self.pairs, help=self.help)

    def put(self, document: dict[str, Any], value: Any) -> None:
        *parents, last = self.path.split(".")
        for parent in parents:
            document = document.setdefault(parent, {})
        if self.pairs and value is not None:
            value = (document.get(last) or {}) | dict(value)
        document[last] = value

    def value_in(self, document: Any) -> Any:
        for step in self.path.split("."):
            document = (document or {}).get(step)
        return document


PRIORITY = Field("priority", "priority", click.INT, "From -100 to 100; higher runs first.")
TIMEOUT = Field("timeout", "timeoutMs", DURATION_MS, "For each attempt, such as 90s or 2h.")
MAX_ATTEMPTS = Field("max-attempts", "retry.maxAttempts", click.INT, "Tries, the first included.")
RETRY = (
    MAX_ATTEMPTS,
    Field("backoff", "retry.backoff", click.Choice(["fixed", "exponential"]), "How delays grow."),
    Field("retry-delay", "retry.delayMs", DURATION_MS, "The wait before the first retry."),
    Field("retry-factor", "retry.factor", click.FLOAT, "What each delay is multiplied by."),
    Field("max-retry-delay", "retry.maxDelayMs", DURATION_MS, "The longest wait for a retry."),
)
CALLBACKS = (
    Field("on-success", "callbacks.onSuccess", URL, "Called when a run has succeeded."),
    Field("on-dead-letter", "callbacks.onDeadLetter", URL, "Called when it has failed for good."),
    Field("on-cancel", "callbacks.onCancel", URL, "Called when it was cancelled."),
)
PERIOD = Parsed("period", read_period)
RETENTION = (
    Field("keep-succeeded", "retention.succeededMs", PERIOD, "How long, such as 90d or forever."),
    Field("keep-cancelled", "retention.cancelledMs", PERIOD, "The same for cancelled runs."),
    Field("keep-dead-lettered", "retention.deadLetteredMs", PERIOD, "The same for dead letters."),
)

_unset_option = click.option(
    "--unset", metavar="OPTION", multiple=True, help="Remove what an option had set."
)


def with_fields(fields: Sequence[Field], *, patch: bool = False) -> Decorator:
    """The command gets `document`, with what was typed. A patch also takes `--unset`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            document: dict[str, Any] = {}
            for name in values.pop("unset", ()):
                name, _, key = name.partition(".")
                field = field_named(name, fields)
                if key and not field.pairs:
                    raise InvalidInput("--unset", f"{field.name} has no part {key!r}")
                field.put(document, [(key, None)] if key else None)
            for field in fields:
                if (value := values.pop(field.parameter)) not in (None, ()):
                    field.put(document, value)
            return command(document=document, **values)

        options = [field.option() for field in fields]
        return together(*options, *([_unset_option] if patch else []))(gather)

    return decorate


def field_named(name: str, fields: Sequence[Field]) -> Field:
    for field in fields:
        if field.name == name.removeprefix("--").replace("_", "-"):
            return field
    raise InvalidInput("", f"{name!r} is not one of {', '.join(field.name for field in fields)}")


def require_changes(document: dict[str, Any]) -> dict[str, Any]:
    if not document:
        raise click.UsageError("Give an option to change.")
    return document
