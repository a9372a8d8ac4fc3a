"""What live subscribers are told, and the rooms in which they listen."""

from typing import TypeAlias

from taskflow.domain.documents import Slug, View, convert, is_id, within
from taskflow.domain.errors import InvalidInput
from taskflow.domain.progress import Progress
from taskflow.domain.runs import RunStatus
from taskflow.domain.workers import WorkerStatus

EVERYTHING = "all"
MAX_ROOMS = 100


class RunUpdated(View, tag="run.updated"):
    id: str
    job_id: str
    queue: str
    status: RunStatus


class RunLogged(View, tag="run.log"):
    """The run's log now reaches this line of this attempt."""

    run_id: str
    attempt: int
    line: int


class RunProgressed(View, tag="run.progress"):
    run_id: str
    progress: Progress


class JobUpdated(View, tag="job.updated"):
    id: str
    name: str


class JobRemoved(View, tag="job.removed"):
    id: str
    name: str


class QueueUpdated(View, tag="queue.updated"):
    name: str


class QueueRemoved(View, tag="queue.removed"):
    name: str


class WorkerHeartbeat(View, tag="worker.heartbeat"):
    id: str
    name: str
    status: WorkerStatus
    running: int


class Resync(View, tag="resync"):
    """Events were dropped: read again whatever you show."""


Notice: TypeAlias = JobUpdated | JobRemoved | QueueUpdated | QueueRemoved | WorkerHeartbeat
Event: TypeAlias = RunUpdated | RunLogged | RunProgressed | Notice | Resync


def name_of(event: Event) -> str:
    return str(event.__struct_config__.tag)


def room_of(notice: Notice) -> str:
    if isinstance(notice, JobUpdated | JobRemoved):
        return f"job:{notice.id}"
    return EVERYTHING if isinstance(notice, WorkerHeartbeat) else f"queue:{notice.name}"


def checked_room(room: str) -> str:
    """In the one spelling that events are matched against."""
    kind, _, name = room.partition(":")
    if kind in ("run", "job") and is_id(name):
        return f"{kind}:{int(name)}"
    if kind == "queue":
        with within("room"):
            convert(name, Slug)
    elif room != EVERYTHING:
        raise InvalidInput("room", "must be all, run:<id>, job:<id> or queue:<name>")
    return room
