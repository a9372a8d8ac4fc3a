"""Reads a crontab as Vixie cron does, into one scheduled command job a line."""

import hashlib
import re
from typing import Any, NamedTuple

from taskflow.domain.commands import COMMAND, CommandConfig
from taskflow.domain.cron import cron_of, zone_named
from taskflow.domain.documents import Slug, View, convert, within
from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.manifest import MAX_ENTRIES, JobEntry, ScheduleEntry, written
from taskflow.domain.files.names import Names, slug_of
from taskflow.domain.files.text import text_of
from taskflow.domain.jobs import JobDefinition
from taskflow.domain.payloads import check_value

NAME_PREFIX = "cron-"
_DESCRIPTION = "Imported from a crontab"

_MAX_BYTES = 1024 * 1024
# Each job has its own copy of the variables above it.
_MAX_VARIABLES = 200

_VARIABLE = re.compile(r"""("[^"=]+"|'[^'=]+'|[^\s="']+)[ \t]*=[ \t]*(.*)""")
_BLANKS = re.compile(r"[ \t]+")
_NO_MAIL = "no mail is sent; the output is in each run's log"
_FOR_CRON_ITSELF = {
    "MAILTO": _NO_MAIL,
    "MAILFROM": _NO_MAIL,
    "CONTENT_TYPE": _NO_MAIL,
    "CONTENT_TRANSFER_ENCODING": _NO_MAIL,
    "RANDOM_DELAY": "give the schedule a jitter instead",
}
# What often comes before the program that a line is about.
_PRELUDES = {"cd", "test", "[", "[[", "command", "sleep", "source", ".", "export", "umask"}


class Skipped(View):
    """A line, or a part of one, that is not carried over."""

    line: int
    text: str
    reason: str


class Crontab(NamedTuple):
    jobs: dict[int, JobEntry]
    """By the number of the line."""
    skipped: list[Skipped]


def read_crontab(content: bytes, *, host: str, timezone: str, system: bool = False) -> Crontab:
    """With `system`, a user's name stands between the times and the command."""
    with within("host"):
        convert(host, Slug)
    zone_named(timezone)
    reader = _Reader(host, timezone, system)
    for number, line in enumerate(text_of(content, _MAX_BYTES).split("\n"), 1):
        try:
            reader.read(number, line.strip(" \t"))
        except InvalidInput as error:
            raise InvalidInput(f"line {number}", str(error)) from None
    return reader.crontab


def is_from_crontab(job: JobDefinition) -> bool:
    return job.name.startswith(NAME_PREFIX) and job.description.startswith(_DESCRIPTION)


class _Reader:
    def __init__(self, host: str, timezone: str, system: bool) -> None:
        self.crontab = Crontab({}, [])
        self._host = host
        self._timezone = timezone
        self._system = system
        self._variables: dict[str, str] = {}
        self._names = Names()

    def read(self, number: int, line: str) -> None:
        if not line or line.startswith("#"):
            return
        check_value(line, "")
        if variable := _VARIABLE.fullmatch(line):
            loss = self._set(_unquoted(variable[1]), _unquoted(variable[2]))
        else:
            # cronie's leading `-` only keeps the line out of syslog.
            loss = self._add(number, line.removeprefix("-"))
        if loss:
            self.crontab.skipped.append(Skipped(number, line, loss))

    def _set(self, name: str, value: str) -> str | None:
        """Returns what is not carried over."""
        if name == "CRON_TZ" and value:
            zone_named(value)
        self._variables[name] = value
        if len(self._variables) > _MAX_VARIABLES:
            raise InvalidInput("", f"a crontab may set up to {_MAX_VARIABLES} variables")
        return f"{name}: {_FOR_CRON_ITSELF[name]}" if name in _FOR_CRON_ITSELF else None

    def _add(self, number: int, line: str) -> str | None:
        """Returns what is not carried over."""
        times, user, text = self._columns(line)
        if times[0].lower() == "@reboot":
            return "@reboot is not a time: leave this line to cron, or make it a service"
        if _never_comes(times):
            return "its date never comes, so cron never runs it"
        if len(self.crontab.jobs) == MAX_ENTRIES:
            raise InvalidInput("", f"a crontab may hold up to {MAX_ENTRIES:,} jobs")
        command, stdin = _split_input(text)
        timezone = self._variables.get("CRON_TZ") or self._timezone
        job = JobEntry(
            name=self._name(user, command, text),
            handler=COMMAND,
            description=f"{_DESCRIPTION}, where it ran as {user}" if user else _DESCRIPTION,
            host=self._host,
            config=self._config(command, stdin),
            schedule=ScheduleEntry(cron=" ".join(times), timezone=timezone),
        )
        job.check()
        self.crontab.jobs[number] = job
        if user:
            return f"the user {user}: the job is imported, but runs as the worker's own user"
        return None

    def _columns(self, line: str) -> tuple[list[str], str, str]:
        """The times, the user and the command."""
        count = 1 if line.startswith("@") else 5
        columns = _BLANKS.split(line, maxsplit=count + self._system)
        if len(columns) <= count + self._system:
            wanted = "a user and a command" if self._system else "a command"
            raise InvalidInput(
                "", f"must be NAME=value, or five time fields (or @daily, say) and then {wanted}"
            )
        user = columns[count] if self._system else ""
        if self._system and not re.fullmatch(r"\w[\w.@:$-]{0,99}", user):
            raise InvalidInput("", f"{user[:60]!r} is not a user: is this a system crontab?")
        return columns[:count], user, columns[-1]

    def _config(self, command: str, stdin: str | None) -> dict[str, Any]:
        if not command:
            raise InvalidInput("", "has no command before its %")
        env = {
            name: value
            for name, value in self._variables.items()
            if name in command or (name != "CRON_TZ" and name not in _FOR_CRON_ITSELF)
        }
        shell, home = env.get("SHELL") or True, env.get("HOME") or "~"
        return written(CommandConfig(command, shell=shell, dir=home, env=env, stdin=stdin))

    def _name(self, user: str, command: str, text: str) -> str:
        """It leaves out the times and the line's number, so that an edited crontab finds it."""
        digest = hashlib.sha256(f"{self._host} {user} {text}".encode()).hexdigest()
        return self._names.take(f"{NAME_PREFIX}{_program_in(command)}-{digest[:8]}")


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1] if is_quoted else text


def _never_comes(times: list[str]) -> bool:
    """30 February is a customary way to switch a line off."""
    if len(times) < 5 or not times[4].startswith("*") or _is_valid(times):
        return False
    minute, hour, day, month, weekday = times
    dates = ((day, "*"), ("*", month))
    return all(_is_valid([minute, hour, *date, weekday]) for date in dates)


def _is_valid(times: list[str]) -> bool:
    try:
        cron_of(" ".join(times), "UTC")
    except InvalidInput:
        return False
    return True


def _split_input(text: str) -> tuple[str, str | None]:
    """The first bare `%` starts the command's input, and each later one a new line."""
    marked = re.sub(r"\\.|%", lambda found: {"%": "\n", r"\%": "%"}.get(found[0], found[0]), text)
    command, _, stdin = marked.partition("\n")
    return command, stdin.removesuffix("\n") + "\n" if stdin else None


def _program_in(command: str) -> str:
    for step in re.split(r"&&|\|\||;", command):
        words = [word for word in step.strip(" \t({").split() if "=" not in word]
        if words and words[0] not in _PRELUDES:
            return slug_of(words[0].rpartition("/")[2], 40) or "job"
    return "job"
