"""The settings and the client of one invocation."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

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


def connect() -> "Client":
    from taskflow.sdk.client import Client

    return click.get_current_context().with_resource(Client(settings=current_settings()))
