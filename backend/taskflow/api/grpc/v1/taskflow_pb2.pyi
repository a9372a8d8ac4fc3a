import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RunStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RUN_STATUS_UNSPECIFIED: _ClassVar[RunStatus]
    RUN_STATUS_DELAYED: _ClassVar[RunStatus]
    RUN_STATUS_WAITING: _ClassVar[RunStatus]
    RUN_STATUS_QUEUED: _ClassVar[RunStatus]
    RUN_STATUS_RUNNING: _ClassVar[RunStatus]
    RUN_STATUS_RETRYING: _ClassVar[RunStatus]
    RUN_STATUS_SUCCEEDED: _ClassVar[RunStatus]
    RUN_STATUS_DEAD_LETTERED: _ClassVar[RunStatus]
    RUN_STATUS_CANCELLED: _ClassVar[RunStatus]

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_SUCCEEDED: _ClassVar[Outcome]
    OUTCOME_FAILED: _ClassVar[Outcome]
    OUTCOME_TIMED_OUT: _ClassVar[Outcome]
    OUTCOME_LOST: _ClassVar[Outcome]
    OUTCOME_INTERRUPTED: _ClassVar[Outcome]
    OUTCOME_CANCELLED: _ClassVar[Outcome]
    OUTCOME_SNOOZED: _ClassVar[Outcome]
RUN_STATUS_UNSPECIFIED: RunStatus
RUN_STATUS_DELAYED: RunStatus
RUN_STATUS_WAITING: RunStatus
RUN_STATUS_QUEUED: RunStatus
RUN_STATUS_RUNNING: RunStatus
RUN_STATUS_RETRYING: RunStatus
RUN_STATUS_SUCCEEDED: RunStatus
RUN_STATUS_DEAD_LETTERED: RunStatus
RUN_STATUS_CANCELLED: RunStatus
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_SUCCEEDED: Outcome
OUTCOME_FAILED: Outcome
OUTCOME_TIMED_OUT: Outcome
OUTCOME_LOST: Outcome
OUTCOME_INTERRUPTED: Outcome
OUTCOME_CANCELLED: Outcome
OUTCOME_SNOOZED: Outcome

class EnqueueRequest(_message.Message):
    __slots__ = ("job", "run", "idempotency_key")
    JOB_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    job: str
    run: RunRequest
    idempotency_key: str
    def __init__(self, job: _Optional[str] = ..., run: _Optional[_Union[RunRequest, _Mapping]] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class EnqueueBatch(_message.Message):
    __slots__ = ("job", "runs", "idempotency_key")
    JOB_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    job: str
    runs: _containers.RepeatedCompositeFieldContainer[RunRequest]
    idempotency_key: str
    def __init__(self, job: _Optional[str] = ..., runs: _Optional[_Iterable[_Union[RunRequest, _Mapping]]] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class EnqueueAck(_message.Message):
    __slots__ = ("accepted_batches", "ids")
    ACCEPTED_BATCHES_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    accepted_batches: int
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, accepted_batches: _Optional[int] = ..., ids: _Optional[_Iterable[str]] = ...) -> None: ...

class RunRequest(_message.Message):
    __slots__ = ("payload", "delay_ms", "run_at", "priority", "queue", "host", "timeout_ms", "max_attempts", "callbacks", "unique_key", "debounce_ms", "debounce_key", "expires_in_ms", "expires_at")
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    DELAY_MS_FIELD_NUMBER: _ClassVar[int]
    RUN_AT_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    QUEUE_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    CALLBACKS_FIELD_NUMBER: _ClassVar[int]
    UNIQUE_KEY_FIELD_NUMBER: _ClassVar[int]
    DEBOUNCE_MS_FIELD_NUMBER: _ClassVar[int]
    DEBOUNCE_KEY_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_IN_MS_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    payload: str
    delay_ms: int
    run_at: _timestamp_pb2.Timestamp
    priority: int
    queue: str
    host: str
    timeout_ms: int
    max_attempts: int
    callbacks: Callbacks
    unique_key: str
    debounce_ms: int
    debounce_key: str
    expires_in_ms: int
    expires_at: _timestamp_pb2.Timestamp
    def __init__(self, payload: _Optional[str] = ..., delay_ms: _Optional[int] = ..., run_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., priority: _Optional[int] = ..., queue: _Optional[str] = ..., host: _Optional[str] = ..., timeout_ms: _Optional[int] = ..., max_attempts: _Optional[int] = ..., callbacks: _Optional[_Union[Callbacks, _Mapping]] = ..., unique_key: _Optional[str] = ..., debounce_ms: _Optional[int] = ..., debounce_key: _Optional[str] = ..., expires_in_ms: _Optional[int] = ..., expires_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Callbacks(_message.Message):
    __slots__ = ("on_success", "on_dead_letter", "on_cancel")
    ON_SUCCESS_FIELD_NUMBER: _ClassVar[int]
    ON_DEAD_LETTER_FIELD_NUMBER: _ClassVar[int]
    ON_CANCEL_FIELD_NUMBER: _ClassVar[int]
    on_success: Endpoint
    on_dead_letter: Endpoint
    on_cancel: Endpoint
    def __init__(self, on_success: _Optional[_Union[Endpoint, _Mapping]] = ..., on_dead_letter: _Optional[_Union[Endpoint, _Mapping]] = ..., on_cancel: _Optional[_Union[Endpoint, _Mapping]] = ...) -> None: ...

class Endpoint(_message.Message):
    __slots__ = ("url", "headers", "signing_secret")
    class HeadersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    URL_FIELD_NUMBER: _ClassVar[int]
    HEADERS_FIELD_NUMBER: _ClassVar[int]
    SIGNING_SECRET_FIELD_NUMBER: _ClassVar[int]
    url: str
    headers: _containers.ScalarMap[str, str]
    signing_secret: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, url: _Optional[str] = ..., headers: _Optional[_Mapping[str, str]] = ..., signing_secret: _Optional[_Iterable[str]] = ...) -> None: ...

class GetRunRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class CancelRunRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class RetryRunRequest(_message.Message):
    __slots__ = ("id", "payload")
    ID_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    id: str
    payload: str
    def __init__(self, id: _Optional[str] = ..., payload: _Optional[str] = ...) -> None: ...

class ListRunsRequest(_message.Message):
    __slots__ = ("job", "queue", "status", "since", "until", "key", "cursor", "limit")
    JOB_FIELD_NUMBER: _ClassVar[int]
    QUEUE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    job: str
    queue: str
    status: _containers.RepeatedScalarFieldContainer[RunStatus]
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    key: str
    cursor: str
    limit: int
    def __init__(self, job: _Optional[str] = ..., queue: _Optional[str] = ..., status: _Optional[_Iterable[_Union[RunStatus, str]]] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., key: _Optional[str] = ..., cursor: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListRunsResponse(_message.Message):
    __slots__ = ("items", "next_cursor")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    NEXT_CURSOR_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Run]
    next_cursor: str
    def __init__(self, items: _Optional[_Iterable[_Union[Run, _Mapping]]] = ..., next_cursor: _Optional[str] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("id", "job_id", "job", "title", "queue", "status", "trigger", "priority", "attempt", "error", "exit_code", "cancel_requested", "progress", "created_at", "run_at", "started_at", "finished_at", "duration_ms", "payload", "result", "overrides", "expires_at", "runs_ahead", "attempts", "logs")
    ID_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    QUEUE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    CANCEL_REQUESTED_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    RUN_AT_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    FINISHED_AT_FIELD_NUMBER: _ClassVar[int]
    DURATION_MS_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    OVERRIDES_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    RUNS_AHEAD_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    id: str
    job_id: str
    job: str
    title: str
    queue: str
    status: RunStatus
    trigger: str
    priority: int
    attempt: int
    error: str
    exit_code: int
    cancel_requested: bool
    progress: Progress
    created_at: _timestamp_pb2.Timestamp
    run_at: _timestamp_pb2.Timestamp
    started_at: _timestamp_pb2.Timestamp
    finished_at: _timestamp_pb2.Timestamp
    duration_ms: float
    payload: str
    result: str
    overrides: str
    expires_at: _timestamp_pb2.Timestamp
    runs_ahead: int
    attempts: _containers.RepeatedCompositeFieldContainer[Attempt]
    logs: _containers.RepeatedCompositeFieldContainer[LogLine]
    def __init__(self, id: _Optional[str] = ..., job_id: _Optional[str] = ..., job: _Optional[str] = ..., title: _Optional[str] = ..., queue: _Optional[str] = ..., status: _Optional[_Union[RunStatus, str]] = ..., trigger: _Optional[str] = ..., priority: _Optional[int] = ..., attempt: _Optional[int] = ..., error: _Optional[str] = ..., exit_code: _Optional[int] = ..., cancel_requested: _Optional[bool] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., run_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., started_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., finished_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., duration_ms: _Optional[float] = ..., payload: _Optional[str] = ..., result: _Optional[str] = ..., overrides: _Optional[str] = ..., expires_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., runs_ahead: _Optional[int] = ..., attempts: _Optional[_Iterable[_Union[Attempt, _Mapping]]] = ..., logs: _Optional[_Iterable[_Union[LogLine, _Mapping]]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("done", "total", "message")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    done: float
    total: float
    message: str
    def __init__(self, done: _Optional[float] = ..., total: _Optional[float] = ..., message: _Optional[str] = ...) -> None: ...

class Attempt(_message.Message):
    __slots__ = ("number", "outcome", "worker_id", "worker", "started_at", "finished_at", "duration_ms", "error", "traceback", "exit_code", "signal", "http_status", "response")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    WORKER_ID_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    FINISHED_AT_FIELD_NUMBER: _ClassVar[int]
    DURATION_MS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    TRACEBACK_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    HTTP_STATUS_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    number: int
    outcome: Outcome
    worker_id: str
    worker: str
    started_at: _timestamp_pb2.Timestamp
    finished_at: _timestamp_pb2.Timestamp
    duration_ms: float
    error: str
    traceback: str
    exit_code: int
    signal: str
    http_status: int
    response: str
    def __init__(self, number: _Optional[int] = ..., outcome: _Optional[_Union[Outcome, str]] = ..., worker_id: _Optional[str] = ..., worker: _Optional[str] = ..., started_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., finished_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., duration_ms: _Optional[float] = ..., error: _Optional[str] = ..., traceback: _Optional[str] = ..., exit_code: _Optional[int] = ..., signal: _Optional[str] = ..., http_status: _Optional[int] = ..., response: _Optional[str] = ...) -> None: ...

class LogLine(_message.Message):
    __slots__ = ("attempt", "line", "at", "stream", "level", "message")
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    attempt: int
    line: int
    at: _timestamp_pb2.Timestamp
    stream: str
    level: str
    message: str
    def __init__(self, attempt: _Optional[int] = ..., line: _Optional[int] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., stream: _Optional[str] = ..., level: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class GetQueueRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class ListQueuesRequest(_message.Message):
    __slots__ = ("cursor", "limit")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    cursor: str
    limit: int
    def __init__(self, cursor: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListQueuesResponse(_message.Message):
    __slots__ = ("items", "next_cursor")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    NEXT_CURSOR_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Queue]
    next_cursor: str
    def __init__(self, items: _Optional[_Iterable[_Union[Queue, _Mapping]]] = ..., next_cursor: _Optional[str] = ...) -> None: ...

class Queue(_message.Message):
    __slots__ = ("name", "status", "counts", "oldest_wait_ms", "max_parallel", "rate", "timeout_ms", "template", "dir", "output", "paused_by", "paused_at", "created_at")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    OLDEST_WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_PARALLEL_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_MS_FIELD_NUMBER: _ClassVar[int]
    TEMPLATE_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PAUSED_BY_FIELD_NUMBER: _ClassVar[int]
    PAUSED_AT_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    name: str
    status: str
    counts: _containers.ScalarMap[str, int]
    oldest_wait_ms: float
    max_parallel: int
    rate: Rate
    timeout_ms: int
    template: str
    dir: str
    output: str
    paused_by: str
    paused_at: _timestamp_pb2.Timestamp
    created_at: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., status: _Optional[str] = ..., counts: _Optional[_Mapping[str, int]] = ..., oldest_wait_ms: _Optional[float] = ..., max_parallel: _Optional[int] = ..., rate: _Optional[_Union[Rate, _Mapping]] = ..., timeout_ms: _Optional[int] = ..., template: _Optional[str] = ..., dir: _Optional[str] = ..., output: _Optional[str] = ..., paused_by: _Optional[str] = ..., paused_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Rate(_message.Message):
    __slots__ = ("count", "per_ms")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    PER_MS_FIELD_NUMBER: _ClassVar[int]
    count: int
    per_ms: int
    def __init__(self, count: _Optional[int] = ..., per_ms: _Optional[int] = ...) -> None: ...

class WatchRequest(_message.Message):
    __slots__ = ("rooms",)
    ROOMS_FIELD_NUMBER: _ClassVar[int]
    rooms: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rooms: _Optional[_Iterable[str]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("subscribed", "resync", "run_updated", "run_log", "run_progress", "job_updated", "job_removed", "queue_updated", "queue_removed", "worker_heartbeat")
    class Subscribed(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class Resync(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class RunUpdated(_message.Message):
        __slots__ = ("id", "job_id", "queue", "status")
        ID_FIELD_NUMBER: _ClassVar[int]
        JOB_ID_FIELD_NUMBER: _ClassVar[int]
        QUEUE_FIELD_NUMBER: _ClassVar[int]
        STATUS_FIELD_NUMBER: _ClassVar[int]
        id: str
        job_id: str
        queue: str
        status: RunStatus
        def __init__(self, id: _Optional[str] = ..., job_id: _Optional[str] = ..., queue: _Optional[str] = ..., status: _Optional[_Union[RunStatus, str]] = ...) -> None: ...
    class RunLogged(_message.Message):
        __slots__ = ("run_id", "attempt", "line")
        RUN_ID_FIELD_NUMBER: _ClassVar[int]
        ATTEMPT_FIELD_NUMBER: _ClassVar[int]
        LINE_FIELD_NUMBER: _ClassVar[int]
        run_id: str
        attempt: int
        line: int
        def __init__(self, run_id: _Optional[str] = ..., attempt: _Optional[int] = ..., line: _Optional[int] = ...) -> None: ...
    class RunProgressed(_message.Message):
        __slots__ = ("run_id", "progress")
        RUN_ID_FIELD_NUMBER: _ClassVar[int]
        PROGRESS_FIELD_NUMBER: _ClassVar[int]
        run_id: str
        progress: Progress
        def __init__(self, run_id: _Optional[str] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...
    class JobChanged(_message.Message):
        __slots__ = ("id", "name")
        ID_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        id: str
        name: str
        def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...
    class QueueChanged(_message.Message):
        __slots__ = ("name",)
        NAME_FIELD_NUMBER: _ClassVar[int]
        name: str
        def __init__(self, name: _Optional[str] = ...) -> None: ...
    class WorkerHeartbeat(_message.Message):
        __slots__ = ("id", "name", "status", "running")
        ID_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        STATUS_FIELD_NUMBER: _ClassVar[int]
        RUNNING_FIELD_NUMBER: _ClassVar[int]
        id: str
        name: str
        status: str
        running: int
        def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., status: _Optional[str] = ..., running: _Optional[int] = ...) -> None: ...
    SUBSCRIBED_FIELD_NUMBER: _ClassVar[int]
    RESYNC_FIELD_NUMBER: _ClassVar[int]
    RUN_UPDATED_FIELD_NUMBER: _ClassVar[int]
    RUN_LOG_FIELD_NUMBER: _ClassVar[int]
    RUN_PROGRESS_FIELD_NUMBER: _ClassVar[int]
    JOB_UPDATED_FIELD_NUMBER: _ClassVar[int]
    JOB_REMOVED_FIELD_NUMBER: _ClassVar[int]
    QUEUE_UPDATED_FIELD_NUMBER: _ClassVar[int]
    QUEUE_REMOVED_FIELD_NUMBER: _ClassVar[int]
    WORKER_HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    subscribed: Event.Subscribed
    resync: Event.Resync
    run_updated: Event.RunUpdated
    run_log: Event.RunLogged
    run_progress: Event.RunProgressed
    job_updated: Event.JobChanged
    job_removed: Event.JobChanged
    queue_updated: Event.QueueChanged
    queue_removed: Event.QueueChanged
    worker_heartbeat: Event.WorkerHeartbeat
    def __init__(self, subscribed: _Optional[_Union[Event.Subscribed, _Mapping]] = ..., resync: _Optional[_Union[Event.Resync, _Mapping]] = ..., run_updated: _Optional[_Union[Event.RunUpdated, _Mapping]] = ..., run_log: _Optional[_Union[Event.RunLogged, _Mapping]] = ..., run_progress: _Optional[_Union[Event.RunProgressed, _Mapping]] = ..., job_updated: _Optional[_Union[Event.JobChanged, _Mapping]] = ..., job_removed: _Optional[_Union[Event.JobChanged, _Mapping]] = ..., queue_updated: _Optional[_Union[Event.QueueChanged, _Mapping]] = ..., queue_removed: _Optional[_Union[Event.QueueChanged, _Mapping]] = ..., worker_heartbeat: _Optional[_Union[Event.WorkerHeartbeat, _Mapping]] = ...) -> None: ...
