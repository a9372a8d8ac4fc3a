"""Settings come from defaults, then a YAML file, then the environment, then flags."""

import difflib
import ipaddress
import os
import re
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from taskflow.domain.documents import Slug, naming_the_field
from taskflow.domain.durations import to_ms
from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.text import text_of
from taskflow.infrastructure.embedded.home import default_home

PREFIX = "TASKFLOW_"

Seconds = Annotated[float, Meta(ge=0)]
PositiveSeconds = Annotated[float, Meta(gt=0)]
PerMinute = Annotated[int, Meta(ge=0, le=1_000_000_000)]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    home: Path = msgspec.field(default_factory=default_home)
    database_url: str | None = None
    redis_url: str | None = None
    database_timeout: PositiveSeconds = 10
    pgbouncer: bool = False

    url: str | None = None
    token: str | None = None

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 3001
    grpc_port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    token_lifetime: PositiveSeconds = 12 * 3600
    rate_limit: PerMinute = 3_000_000
    anonymous_rate_limit: PerMinute = 1200
    cors_origins: list[str] = []
    trusted_proxies: list[str] = []

    app: str | None = None
    queues: list[Slug] = []
    concurrency: Annotated[int, Meta(ge=1, le=100_000)] = 10
    processes: Annotated[int, Meta(ge=1, le=256)] = 1
    hostname: str = msgspec.field(default_factory=socket.gethostname)
    lease: Annotated[float, Meta(ge=1, le=86_400)] = 15
    drain_time: Seconds = 25
    allow_commands: bool | None = None
    http_allow: list[str] = []
    secret_key: Annotated[str, Meta(min_length=32)] | None = None

    smtp_url: str | None = None
    smtp_from: str | None = None
    smtp_starttls: bool = True

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_file: Path | None = None

    def __repr__(self) -> str:
        return "Settings(...)"  # The URLs hold passwords.

    def as_environment(self) -> dict[str, str]:
        """For a child process to load the same settings."""
        return {
            PREFIX + name.upper(): ",".join(value) if isinstance(value, list) else str(value)
            for name, value in msgspec.structs.asdict(self).items()
            if value is not None
        }


_TYPES = get_type_hints(Settings, include_extras=True)
_DURATIONS = {"database_timeout", "token_lifetime", "lease", "drain_time"}
_SWITCHES = {"pgbouncer", "allow_commands", "smtp_starttls"}
_SWITCH_WORDS = {"yes": True, "on": True, "no": False, "off": False}
_LISTS = {"queues", "http_allow", "cors_origins", "trusted_proxies"}
_SCHEMES = {
    "database_url": ("postgres", "postgresql"),
    "redis_url": ("redis", "rediss", "valkey", "valkeys", "unix"),
    "smtp_url": ("smtp", "smtps"),
    "url": ("http", "https"),
}


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    path = config or os.environ.get(PREFIX + "CONFIG")
    values = _from_file(Path(path)) if path else {}
    values |= _from_environment(os.environ)
    for name, value in flags.items():
        if value is not None:
            values[name] = _parse(name, value, "--" + name.replace("_", "-"))
    return Settings(**values)


def _from_file(path: Path) -> dict[str, Any]:
    from taskflow.infrastructure.notation.yaml_reader import YamlReader

    try:
        document = YamlReader(text_of(path.read_bytes())).read() or {}
    except OSError as error:
        raise InvalidInput(str(path), error.strerror or "cannot be read") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path}, {error.field}", error.reason) from None
    if not isinstance(document, dict):
        raise InvalidInput(str(path), "must hold `name: value` lines")
    values = {}
    for name, value in document.items():
        if name not in _TYPES:
            similar = difflib.get_close_matches(name.lower(), _TYPES, n=1)
            hint = f"; did you mean {similar[0]}?" if similar else ""
            raise InvalidInput(f"{path}: {name}", f"is not a setting{hint}")
        if value not in (None, ""):
            values[name] = _parse(name, value, f"{path}: {name}")
    return values


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    values = {}
    for variable, value in environment.items():
        name = variable.removeprefix(PREFIX).lower()
        if not variable.startswith(PREFIX) or not value:
            continue
        if name in _TYPES:
            values[name] = _parse(name, value, variable)
        # Only near misses are refused: Kubernetes, for one, sets unrelated names with this prefix.
        elif similar := difflib.get_close_matches(name, _TYPES, n=1, cutoff=0.75):
            meant = PREFIX + similar[0].upper()
            raise InvalidInput(variable, f"is not a setting; did you mean {meant}?")
    return values


def _parse(name: str, value: Any, source: str) -> Any:
    if isinstance(value, str):
        value = value.strip()
    if name in _DURATIONS:
        value = to_ms(str(value), source) / 1000
    elif name in _LISTS and isinstance(value, str):
        value = [item.strip() for item in value.split(",") if item.strip()]
    elif name in _SWITCHES:
        value = _SWITCH_WORDS.get(str(value).lower(), value)
    elif name == "log_level":
        value = str(value).lower()
    elif name in _SCHEMES:
        _check_url(str(value), _SCHEMES[name], source)
    try:
        with naming_the_field():
            value = msgspec.convert(value, _TYPES[name], strict=False, dec_hook=_absolute_path)
        return list(map(_ITEMS[name], value)) if name in _ITEMS else value
    except InvalidInput as error:
        raise InvalidInput(source, error.reason) from None


def _origin(text: str) -> str:
    """As a browser sends it."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*|https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[0-9]+)?", origin):
        raise InvalidInput("", f"{text!r} is not an origin such as https://app.example.com, or *")
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        raise InvalidInput(
            "", f"{text!r} is not an address or a network such as 10.0.0.0/8"
        ) from None


_ITEMS = {"cors_origins": _origin, "trusted_proxies": _network}


def _check_url(url: str, schemes: tuple[str, ...], source: str) -> None:
    """The drivers' own complaints would quote a part of the password."""
    scheme, separator, _ = url.partition("://")
    if not separator or scheme.split("+")[0] not in schemes:
        raise InvalidInput(source, f"must be a URL that starts with {schemes[0]}://")
    try:
        # Postgres takes a list of hosts.
        for address in urlsplit(url).netloc.rpartition("@")[2].split(","):
            _port = urlsplit(f"//{address}").port
    except ValueError:
        raise InvalidInput(
            source, "has a bad host or port; in a password, write / ? # [ ] as %2F %3F %23 %5B %5D"
        ) from None


def _absolute_path(_: type, value: Any) -> Path:
    try:
        return Path(value).expanduser().absolute()
    except RuntimeError:
        raise ValueError("starts with the home of a user who does not exist") from None
