"""To run a command or use a secret is to be admin. Every way of changing either is checked here."""

import re
from typing import Any, TypeVar

import msgspec

from taskflow.domain.commands import COMMAND
from taskflow.domain.jobs import JobDefinition, is_system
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
    if _moves_privilege(job, options.queue, options.host):
        actor.require(Role.ADMIN, "choose where a command or a secret is used")


def may_retry_at(actor: Actor, job: JobDefinition, queue: str, host: str | None) -> bool:
    """A run keeps its place, which may have been chosen before its job needed an admin for that."""
    # The command of a queue's own job was never an operator's to place.
    return actor.holds(Role.ADMIN) or is_system(job.name) or not _moves_privilege(job, queue, host)


def check_retry_at(actor: Actor, job: JobDefinition, queue: str, host: str | None) -> None:
    if not may_retry_at(actor, job, queue, host):
        actor.require(Role.ADMIN, "retry this job on another queue or host than its own")


def _moves_privilege(job: JobDefinition, queue: str | None, host: str | None) -> bool:
    is_moved = queue not in (None, job.queue) or host not in (None, job.host)
    return is_moved and is_privileged(job)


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
