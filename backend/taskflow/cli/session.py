"""The settings and the client of one invocation."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from taskflow.domain.errors import TaskFlowError
from taskflow.settings import Settings, load_settings

if TYPE_CHECKING:
    from taskflow.sdk.client import Client


def _remember_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta["config"] = path


config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    callback=_remember_config,
    expose_value=False,
    help="A YAML file of settings.",
)


def current_settings(**flags: Any) -> Settings:
    return load_settings(click.get_current_context().meta.get("config"), **flags)


def is_local() -> bool:
    """Whether the server is this home's, so that paths here mean the same there."""
    return not current_settings().url


def connect() -> "Client":
    """One client serves the whole invocation."""
    from taskflow.sdk.client import Client

    root = click.get_current_context().find_root()
    if "client" not in root.meta:
        root.meta["client"] = root.with_resource(Client(settings=current_settings()))
    client: Client = root.meta["client"]
    return client


def names_of(resource: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completes an argument from one of the client's lists."""

    def complete(context: click.Context, _: click.Parameter, start: str) -> list[str]:
        try:
            with context.scope(cleanup=False):
                names = [item.name for item in getattr(connect(), resource).list()]
        except TaskFlowError:
            return []
        # A shell pastes a completion in unquoted.
        return [name for name in names if name.startswith(start) and shlex.quote(name) == name]

    return complete
