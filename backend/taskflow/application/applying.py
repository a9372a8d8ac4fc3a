"""Makes the server's definitions match a file: all of it, or none."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from taskflow.application.audit import Audit
from taskflow.application.exporting import Exporting, Stored
from taskflow.application.jobs import Jobs
from taskflow.application.ports.definitions import JobStore, SecretStore
from taskflow.application.ports.files import Notation
from taskflow.application.queues import Queues
from taskflow.application.schedules import Edit, Schedules
from taskflow.domain.audit import Deed
from taskflow.domain.errors import Conflict, Forbidden, InvalidInput
from taskflow.domain.files.changes import Applied, Change, are_same, change_of
from taskflow.domain.files.manifest import Contents, JobEntry, Note, QueueEntry, ScheduleEntry
from taskflow.domain.files.reading import contents_of
from taskflow.domain.files.signing import restored
from taskflow.domain.files.text import at_line, text_of
from taskflow.domain.jobs import Job
from taskflow.domain.privilege import check_job_change
from taskflow.domain.schedules import Schedule
from taskflow.domain.secrets import CALLBACK_SECRET
from taskflow.domain.users import Actor, Role

E = TypeVar("E", QueueEntry, JobEntry)
P = TypeVar("P", QueueEntry, JobEntry, ScheduleEntry)

# Each is one statement, and Postgres takes 32,767 parameters.
_BATCH = 500
# Jobs of one file that get an audit entry each. The rest are only counted.
MOST_AUDITED = 1000


class _Step(NamedTuple, Generic[E]):
    before: E | None
    after: E
    change: Change


class _Plan(NamedTuple):
    stored: Stored
    queues: list[_Step[QueueEntry]]
    jobs: list[_Step[JobEntry]]

    @property
    def changes(self) -> list[Change]:
        return [step.change for step in self.queues] + [step.change for step in self.jobs]


class _Undo(Exception):
    """Rolls back a dry run, which makes every change so as to meet every refusal."""


class Applying:
    def __init__(
        self,
        store: JobStore,
        secrets: SecretStore,
        exporting: Exporting,
        jobs: Jobs,
        queues: Queues,
        schedules: Schedules,
        notation: Notation,
        audit: Audit,
    ) -> None:
        self._store = store
        self._secrets = secrets
        self._exporting = exporting
        self._jobs = jobs
        self._queues = queues
        self._schedules = schedules
        self._notation = notation
        self._audit = audit

    async def apply(
        self, actor: Actor, file: bytes, *, dry_run: bool = False, start_paused: bool = False
    ) -> Applied:
        actor.require(Role.OPERATOR, "apply definitions")
        contents = await asyncio.to_thread(self._read, file)
        notes = list(contents.notes)
        # A first look takes no lock and raises no revision, for the file that changes nothing.
        plan = await self._plan(contents, start_paused)
        if any(change.action != "unchanged" for change in plan.changes):
            with contextlib.suppress(_Undo):
                async with self._store.changing():
                    plan = await self._plan(contents, start_paused)
                    notes += await self._carry_out(actor, plan)
                    if dry_run:
                        raise _Undo
        count = Counter(change.action for change in plan.changes)
        return Applied(
            dry_run, count["create"], count["update"], count["unchanged"], plan.changes, notes
        )

    def _read(self, file: bytes) -> Contents:
        text = text_of(file)
        document = self._notation.parse(text)
        try:
            return contents_of(document)
        except InvalidInput as error:
            raise at_line(self._notation.line_of(text, error.field), error) from None

    async def _plan(self, contents: Contents, start_paused: bool) -> _Plan:
        stored = await self._exporting.stored()
        return await asyncio.to_thread(_planned, stored, contents, start_paused)

    async def _carry_out(self, actor: Actor, plan: _Plan) -> list[Note]:
        changed = [step for step in plan.jobs if step.change.action != "unchanged"]
        await self._schedules.hold(*(plan.stored.jobs[s.after.name] for s in changed if s.before))
        for queue in plan.queues:
            if queue.change.action != "unchanged":
                with _about(queue.change):
                    await self._change_queue(actor, plan.stored, queue.before, queue.after)
        # A batch would not say which of its jobs was refused.
        for before, job, change in changed:
            with _about(change):
                if not before:
                    check_job_change(actor, job)
                elif not are_same(before.definition, job.definition):
                    stored = plan.stored.jobs[job.name]
                    await self._jobs.check_redefinition(actor, stored, job.definition)
        scheduled = []
        for start in range(0, len(changed), _BATCH):
            batch = changed[start : start + _BATCH]
            jobs = await self._save_jobs(actor, plan.stored, batch)
            scheduled += await self._save_schedules(actor, jobs, batch)
        await self._audit.record_many(actor, _deeds(changed))
        notes = [
            Note(schedule.job, "its schedule has no tick to come")
            for schedule in scheduled
            if schedule.status == "finished"
        ]
        if actor.holds(Role.ADMIN):
            secrets = {CALLBACK_SECRET, *await self._secrets.key_ids()}
            notes += (
                Note(job.name, f"needs a secret: run `taskflow secrets set {name}`")
                for _, job, _ in changed
                for name in sorted(job.secret_names - secrets)
            )
        return notes

    async def _change_queue(
        self, actor: Actor, stored: Stored, before: QueueEntry | None, queue: QueueEntry
    ) -> None:
        if not before or before.definition != queue.definition:
            await self._queues.redefine(actor, stored.queues.get(queue.name), queue.definition)
        if queue.paused != (before and before.paused):
            await self._queues.set_paused(actor, queue.name, bool(queue.paused))

    async def _save_jobs(
        self, actor: Actor, stored: Stored, steps: list[_Step[JobEntry]]
    ) -> dict[str, Job]:
        """Returns them by name, as they now are."""
        jobs, new, edited = [], [], []
        for before, job, _ in steps:
            if not before:
                new.append((job.definition, bool(job.paused)))
            elif job.paused == before.paused and are_same(before.definition, job.definition):
                jobs.append(stored.jobs[job.name])
            else:
                edited.append((stored.jobs[job.name], job.definition, bool(job.paused)))
        if new:
            jobs += await self._jobs.create_many(actor, new)
        if edited:
            jobs += await self._jobs.save_many(actor, edited)
        return {job.name: job for job in jobs}

    async def _save_schedules(
        self, actor: Actor, jobs: dict[str, Job], steps: list[_Step[JobEntry]]
    ) -> list[Schedule]:
        """Returns those that were changed."""
        dropped, edits = [], []
        for before, job, _ in steps:
            old, new = before.schedule if before else None, job.schedule
            if old and not new:
                dropped.append(jobs[job.name])
            elif new and new != old:
                # An operator may have paused it since the plan was made.
                paused = None if new.paused == (old and old.paused) else bool(new.paused)
                edits.append(Edit(jobs[job.name], new.definition, paused))
        if dropped:
            await self._schedules.remove_many(actor, dropped)
        return await self._schedules.edit_many(actor, edits) if edits else []


def _deeds(changed: list[_Step[JobEntry]]) -> Iterator[Deed]:
    for before, job, change in changed[:MOST_AUDITED]:
        yield Deed(f"job.{change.action}", job.name, before, job)
    if rest := changed[MOST_AUDITED:]:
        count = Counter(step.change.action for step in rest)
        totals = {"created": count["create"], "updated": count["update"]}
        yield Deed("job.apply", f"{len(rest):,} more jobs", None, totals)


def _planned(stored: Stored, contents: Contents, start_paused: bool) -> _Plan:
    queues = {queue.name: queue for queue in contents.manifest.queues}
    for name in contents.named_queues:
        if name not in stored.queues:
            queues.setdefault(name, QueueEntry(name=name))
    plan = _Plan(stored, [], [])
    for queue in queues.values():
        old_queue = stored.queue_entry(queue.name)
        plan.queues.append(
            _step(old_queue, _with_pause(queue, bool(old_queue and old_queue.paused)))
        )
    for job in contents.manifest.jobs:
        old = stored.job_entry(job.name)
        plan.jobs.append(_step(old, _job_as_applied(job, old, start_paused)))
    return plan


def _step(before: E | None, after: E) -> _Step[E]:
    return _Step(before, after, change_of(before, after))


def _job_as_applied(job: JobEntry, old: JobEntry | None, start_paused: bool) -> JobEntry:
    if job.schedule:
        was_paused = bool(old and old.schedule and old.schedule.paused)
        job = replace(job, schedule=_with_pause(job.schedule.in_utc(), was_paused))
    return _with_pause(restored(job, old), old.paused) if old else _with_pause(job, start_paused)


def _with_pause(entry: P, otherwise: bool | None) -> P:
    """As an export would have it: paused is true, or unset."""
    return replace(entry, paused=(otherwise if entry.paused is None else entry.paused) or None)


@contextlib.contextmanager
def _about(change: Change) -> Iterator[None]:
    try:
        yield
    except (Forbidden, Conflict) as error:
        raise type(error)(f"the {change.kind} {change.name!r}: {error}") from None
