"""The typed REST client, for programs with no database access."""

from importlib import import_module
from typing import TYPE_CHECKING, Self

from taskflow.domain.analytics import Analytics
from taskflow.domain.diagnosis import Diagnosis
from taskflow.domain.users import Actor, Login, Session
from taskflow.domain.workers import Server
from taskflow.sdk.client.events import EventStream
from taskflow.sdk.client.transport import Http, locate
from taskflow.settings import Settings, load_settings

if TYPE_CHECKING:
    from taskflow.sdk.client.alerts import Alerts
    from taskflow.sdk.client.audit import AuditLog
    from taskflow.sdk.client.commands import Commands
    from taskflow.sdk.client.config import Config
    from taskflow.sdk.client.dead_letters import DeadLetters
    from taskflow.sdk.client.files import Files
    from taskflow.sdk.client.jobs import Jobs
    from taskflow.sdk.client.keys import Keys
    from taskflow.sdk.client.people import Users
    from taskflow.sdk.client.queues import Queues
    from taskflow.sdk.client.runs import Runs
    from taskflow.sdk.client.schedules import Schedules
    from taskflow.sdk.client.secrets import Secrets
    from taskflow.sdk.client.workers import Workers
    from taskflow.sdk.client.workflows import Workflows

# The resources whose module has another name.
_MODULES = {"dlq": "dead_letters", "users": "people"}


class Client:
    """With no arguments it uses `TASKFLOW_URL` and `TASKFLOW_TOKEN`, or else the local server.

    Errors are raised as the `TaskFlowError` that the server met.
    """

    jobs: "Jobs"
    schedules: "Schedules"
    commands: "Commands"
    queues: "Queues"
    runs: "Runs"
    dlq: "DeadLetters"
    workflows: "Workflows"
    workers: "Workers"
    alerts: "Alerts"
    secrets: "Secrets"
    config: "Config"
    files: "Files"
    users: "Users"
    keys: "Keys"
    audit: "AuditLog"

    def __init__(
        self, url: str | None = None, token: str | None = None, *, settings: Settings | None = None
    ) -> None:
        if url is None:
            url, token = locate(settings or load_settings(), token)
        self.url = url.rstrip("/")
        self._http = Http(self.url, token)

    if not TYPE_CHECKING:
        # Loaded on use, since a command of the CLI needs only one or two.
        def __getattr__(self, name):
            if name not in Client.__annotations__:
                raise AttributeError(f"a Client has no attribute {name!r}")
            module = import_module(f"{__name__}.{_MODULES.get(name, name)}")
            setattr(self, name, getattr(module, Client.__annotations__[name])(self._http))
            return getattr(self, name)

    def login(self, email: str, password: str) -> Session:
        """From here on, this client acts as that user."""
        session = self._http.post("auth/login", Session, Login(email, password))
        self._http.use_token(session.token)
        return session

    def me(self) -> Actor:
        return self._http.get("me", Actor)

    def server(self) -> Server:
        return self._http.get("server", Server)

    def doctor(self) -> Diagnosis:
        return self._http.get("doctor", Diagnosis)

    def analytics(self, *, job: str | None = None, queue: str | None = None) -> Analytics:
        return self._http.get("analytics", Analytics, job=job, queue=queue)

    def events(self, *rooms: str) -> EventStream:
        """Follow `run:<id>`, `job:<id>` or `queue:<name>`; with no room, everything."""
        return EventStream(self._http.stream("events", room=rooms))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
