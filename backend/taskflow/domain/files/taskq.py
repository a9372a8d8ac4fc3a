"""Reads TaskQ's exports. A channel becomes a queue, and a task a job."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from taskflow.domain.callbacks import Callbacks
from taskflow.domain.commands import COMMAND, CommandConfig
from taskflow.domain.documents import YEAR_MS, convert, within
from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.manifest import (
    MAX_ENTRIES,
    Contents,
    JobEntry,
    Manifest,
    Note,
    ScheduleEntry,
    written,
)
from taskflow.domain.files.names import Names, slug_of
from taskflow.domain.http_calls import HTTP
from taskflow.domain.jobs import SYSTEM_PREFIX
from taskflow.domain.retry import RetryOptions

_Seconds = Annotated[float, Meta(ge=0, le=YEAR_MS // 1000)]
_TIMEOUT = 20
_YEAR_9000 = 221_845_392_000


class _Options(msgspec.Struct):
    method: str = ""
    repeat: Annotated[int, Meta(ge=0, le=1_000_000_000)] = 1
    every: _Seconds = 0
    start_at: Annotated[float, Meta(ge=0)] = msgspec.field(default=0, name="startAt")
    timeout: _Seconds = _TIMEOUT
    retry: Annotated[int, Meta(ge=0, lt=1_000_000)] = 3
    retry_delay: _Seconds = 30
    failure_callback: str | None = None
    success_callback: str | None = None


class _Task(msgspec.Struct):
    name: str | int = ""
    type: Literal["http", "command"] = "http"
    url: str = ""
    method: str = ""
    headers: dict[str, str | int] = {}
    data: Any = None
    command: str = ""
    args: list[str | int] = []
    dir: str | None = None
    env: dict[str, str | int] | list[str] = {}
    options: _Options = msgspec.field(default_factory=_Options)


class _Export(msgspec.Struct):
    tasks: dict[str, list[dict[str, Any]] | None] | None
    version: Literal[1] = 1


def is_taskq(document: dict[str, Any]) -> bool:
    return "tasks" in document or ("status" in document and "jobs" not in document)


def read_taskq(document: dict[str, Any]) -> Contents:
    if "tasks" not in document:
        if document["status"] is not True:
            raise InvalidInput("status", "is not true: this is an error from TaskQ, not an export")
        with within("data"):
            return _read_export(document.get("data"))
    return _read_export(document)


def _read_export(document: Any) -> Contents:
    channels = {name: rows or [] for name, rows in (convert(document, _Export).tasks or {}).items()}
    if len(channels) + sum(map(len, channels.values())) > MAX_ENTRIES:
        raise InvalidInput("tasks", f"holds more than {MAX_ENTRIES:,} channels and tasks")
    contents = Contents(Manifest(), [], [])
    queue_names = Names(frozenset(channels))
    job_names = Names(frozenset(str(row.get("name")) for rows in channels.values() for row in rows))
    for channel, rows in channels.items():
        queue = queue_names.take(slug_of(channel, 90) or "channel")
        contents.named_queues.append(queue)
        if queue != channel:
            contents.notes.append(Note(queue, f"is the queue for the channel {channel[:100]!r}"))
        for index, row in enumerate(rows):
            with within(f"tasks.{channel[:100]}[{index}]"):
                task = convert(_stated(row), _Task)
                job = _job(task, job_names.take(_job_name(task, queue)), queue)
            contents.manifest.jobs.append(job)
            contents.notes.extend(Note(job.name, remark) for remark in _remarks(row, task, job))
    return contents


def _stated(row: dict[str, Any]) -> dict[str, Any]:
    """Null and empty stand for a field that was not given. `data` is the user's own."""
    return {
        key: _stated(value) if key == "options" and isinstance(value, dict) else value
        for key, value in row.items()
        if key == "data" or value not in (None, "", [], {})
    }


def _job_name(task: _Task, queue: str) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(task.name)[:190])
    name = text.replace("/", "-").strip()
    if not name.strip(".") or name.isdigit() or name.startswith(SYSTEM_PREFIX):
        return f"task-{name or queue}"
    return name


def _job(task: _Task, name: str, queue: str) -> JobEntry:
    options = task.options
    callbacks = Callbacks(options.success_callback, options.failure_callback)
    job = JobEntry(
        name=name,
        handler=task.type,
        queue=queue,
        timeout_ms=_ms(options.timeout) or _ms(_TIMEOUT),
        retry=RetryOptions(options.retry + 1, "fixed", _ms(options.retry_delay)),
        config=_http_config(task) if task.type == HTTP else _command_config(task),
        payload=task.data,
        callbacks=None if callbacks == Callbacks() else callbacks,
        schedule=_schedule(options),
    )
    job.check()
    return job


def _http_config(task: _Task) -> dict[str, Any]:
    if not task.url:
        raise InvalidInput("url", "is required")
    config = {"url": task.url, "method": (task.method or task.options.method or "POST").upper()}
    headers = {name: str(value) for name, value in task.headers.items()}
    return {**config, "headers": headers} if headers else config


def _command_config(task: _Task) -> dict[str, Any]:
    if not task.command:
        raise InvalidInput("command", "is required")
    env = task.env
    pairs = env.items() if isinstance(env, dict) else (line.partition("=")[::2] for line in env)
    return written(
        CommandConfig(
            task.command,
            [str(argument) for argument in task.args],
            shell=" " in task.command and not task.args,
            dir=task.dir,
            env={name: str(value) for name, value in pairs},
        )
    )


def _schedule(options: _Options) -> ScheduleEntry | None:
    if options.start_at >= _YEAR_9000:
        raise InvalidInput("options.startAt", "must be a Unix time in seconds, not milliseconds")
    start_at = datetime.fromtimestamp(options.start_at, UTC) if options.start_at else None
    if options.repeat == 1 and not options.every:
        return ScheduleEntry(start_at=start_at) if start_at else None
    every_ms = _ms(options.every or 1)
    return ScheduleEntry(every_ms=every_ms, start_at=start_at, repeat=options.repeat or None)


def _remarks(row: dict[str, Any], task: _Task, job: JobEntry) -> list[str]:
    stated = _stated(row)
    unknown = [key for key in stated if key not in _Task.__struct_encode_fields__]
    unknown += [
        f"options.{key}"
        for key in stated.get("options", ())
        if key not in _Options.__struct_encode_fields__
    ]
    has_body = job.handler == HTTP and task.data not in (None, "", [], {})
    is_bodiless = job.config.get("method") in ("GET", "HEAD")
    remarks = {
        f"is the job for the task {str(task.name)[:100]!r}": job.name != task.name,
        f"not carried over: {', '.join(unknown)[:300]}": unknown,
        "has no start time or interval, so it runs when you enqueue it": not job.schedule,
        "repeats with no interval, so it is given one second": (
            task.options.repeat != 1 and not task.options.every
        ),
        "its command has spaces and no args, so /bin/sh runs it": (
            job.handler == COMMAND and job.config.get("shell")
        ),
        "its data is not sent, since the method has no body": has_body and is_bodiless,
        "its data is text, and is sent as a JSON string": (
            has_body and not is_bodiless and isinstance(task.data, str)
        ),
    }
    return [remark for remark, applies in remarks.items() if applies]


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
