"""To run a command or use a secret is to be admin. Every way of changing either is checked here."""

import re
from typing import Any, TypeVar

import msgspec

from taskflow.domain.commands import COMMAND
from taskflow.domain.jobs import JobDefinition
from taskflow.domain.queues import QueueDefinition
from taskflow.domain.runs import RunOptions
from taskflow.domain.secrets import HIDDEN, names_in
from taskflow.domain.users import Actor, Role

S = TypeVar("S", bound=msgspec.Struct)


def is_privileged(job: JobDefinition) -> bool:
    return job.handler == COMMAND or bool(job.secret_names)


def check_job_change(actor: Actor, *versions: JobDefinition) -> None:
    """`versions` are the job as it was and as it would be, as far as there are such."""
    actor.require(Role.OPERATOR, "change jobs")
    if any(map(is_privileged, versions)):
        actor.require(Role.ADMIN, "change a job that runs a command or uses a secret")
    if len({job.retention for job in versions}) > 1:
        actor.require(Role.ADMIN, "change how long a job's runs are kept")


def check_queue_change(actor: Actor, *versions: QueueDefinition) -> None:
    actor.require(Role.OPERATOR, "change queues")
    settings = {(queue.template, queue.dir, queue.output) for queue in versions}
    if len(versions) == 1:
        settings.add((None, None, None))
    if len(settings) > 1:
        actor.require(Role.ADMIN, "change a queue's template, directory or output")


def check_run_options(actor: Actor, job: JobDefinition, options: RunOptions) -> None:
    if options.queue not in (None, job.queue):
        actor.require(Role.OPERATOR, "send a run to another queue than its job's")
    if names_in(options.callbacks):
        actor.require(Role.ADMIN, "use a secret in a callback")
    is_moved = options.queue not in (None, job.queue) or options.host not in (None, job.host)
    if is_moved and is_privileged(job):
        actor.require(Role.ADMIN, "choose where a command or a secret is used")


def shown_to(actor: Actor, document: S) -> S:
    """A job, a run's overrides or the defaults, less the credentials that a viewer must not see."""
    if actor.holds(Role.OPERATOR):
        return document
    parts = {name: getattr(document, name, None) for name in ("config", "callbacks")}
    hidden = {name: _hidden(part) for name, part in parts.items() if part}
    return msgspec.structs.replace(document, **hidden)


def _hidden(value: Any, field: str = "") -> Any:
    if isinstance(value, msgspec.Struct):
        return type(value)(**_hidden(msgspec.structs.asdict(value)))
    if not value:
        return value
    if field in ("signing_secret", "signingSecret"):
        return HIDDEN
    if isinstance(value, dict):
        if field in ("headers", "env"):
            return dict.fromkeys(value, HIDDEN)
        return {name: _hidden(item, name) for name, item in value.items()}
    if isinstance(value, str) and (field == "url" or field.startswith("on_")):
        return re.sub(r"^(\w+://)[^/?#]*@", rf"\1{HIDDEN}@", value)
    return value
