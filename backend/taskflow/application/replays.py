"""Starting and stopping replays, and the pass by which any process moves them on."""

from taskflow.application.audit import Audit
from taskflow.application.dead_letters import DeadLetterGroups
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.paging import id_cursor, page_of
from taskflow.application.ports.dead_letters import ReplayStore
from taskflow.application.ports.definitions import JobStore, Transactions
from taskflow.application.runs import Runs
from taskflow.domain.documents import Page, parse_id
from taskflow.domain.errors import Conflict, NotFound
from taskflow.domain.replays import Progress, Replay, ReplayRequest, ReplayStatus
from taskflow.domain.runs import RunFilter, RunStatus
from taskflow.domain.users import SYSTEM, Actor, Role

# Seconds between looks at a replay: while it moves, while it waits, and once it only counts.
_BRISK, _WAITING, _SLOW = 0.05, 0.2, 1.0


class Replays:
    def __init__(
        self,
        store: ReplayStore,
        groups: DeadLetterGroups,
        jobs: JobStore,
        runs: Runs,
        database: Transactions,
        dispatcher: Dispatcher,
        audit: Audit,
    ) -> None:
        self._store = store
        self._groups = groups
        self._jobs = jobs
        self._runs = runs
        self._database = database
        self._dispatcher = dispatcher
        self._audit = audit

    async def start(self, actor: Actor, fingerprint: str, request: ReplayRequest) -> Replay:
        actor.require(Role.OPERATOR, "replay dead letters")
        group = await self._groups.get(fingerprint)
        if (job := await self._jobs.find(group.job_id)) is None:
            raise Conflict(f"the group {group.id} cannot be replayed: its job was removed")
        await self._groups.check_may_retry(actor, group, job)
        async with self._database.transaction():
            replay_id = await self._store.add(group, request, actor.name)
            if replay_id is None:
                [other] = await self._store.page(group.id, None, 1)
                raise Conflict(f"replay {other.id} already has this group: wait for it, or stop it")
            started = {"job": group.job, "group": group.id, "request": request}
            await self._audit.record(actor, "replay.start", str(replay_id), None, started)
        return await self.get(str(replay_id))

    async def stop(self, actor: Actor, replay_id: str) -> Replay:
        """The runs that it has sent go on."""
        actor.require(Role.OPERATOR, "stop replays")
        async with self._database.transaction():
            if progress := await self._store.lock(parse_id(replay_id, "replay")):
                if progress.is_active:
                    await self._audit.record(actor, "replay.stop", str(int(replay_id)))
                progress.end(ReplayStatus.STOPPED, f"stopped by {actor.name}")
                await self._store.save(progress, _SLOW if progress.sent else None)
        replay = await self.get(replay_id)
        if replay.status is not ReplayStatus.STOPPED:
            raise Conflict(f"replay {replay_id} has already ended: it is {replay.status}")
        return replay

    async def get(self, replay_id: str) -> Replay:
        replay = await self._store.find(parse_id(replay_id, "replay"))
        if replay is None:
            raise NotFound(f"there is no replay {replay_id}")
        return replay

    async def page(self, group: str | None, cursor: str | None, limit: int) -> Page[Replay]:
        rows = await self._store.page(group, id_cursor(cursor) if cursor else None, limit + 1)
        return page_of(rows, limit, lambda replay: replay.id)

    async def advance(self) -> float:
        """One pass of a loop. Runs are reopened in the commit that records them as sent."""
        due_in = await self._store.seconds_until_due()
        if due_in is None or due_in > 0:
            return min(due_in or _SLOW, _SLOW)
        async with self._database.transaction():
            progress = await self._store.lock()
            if progress is None:
                return _BRISK
            before = set(progress.sent)
            await self._step(progress)
            await self._store.save(progress, _rest(progress, moved=before != set(progress.sent)))
        return 0

    async def _step(self, progress: Progress) -> None:
        sightings = await self._store.sightings(progress.sent)
        progress.observe(sightings)
        if not progress.is_active:
            return
        room = progress.room(sightings)
        letters = await self._store.next_letters(progress, room or 1)
        if letters and room:
            # The role was checked at the start. A run that stays dead shows at the next look.
            chosen = RunFilter(ids=tuple(letters), statuses=(RunStatus.DEAD_LETTERED,))
            await self._runs.retry_matching(SYSTEM, chosen)
            self._database.after_commit(self._dispatcher.wake_relay)
            progress.send(letters)
        elif not letters and not progress.sent:
            progress.finish()


def _rest(progress: Progress, *, moved: bool) -> float | None:
    if not progress.is_active:
        return _SLOW if progress.sent else None
    if moved:
        return _BRISK
    until_next = (progress.sends_at - progress.now).total_seconds()
    return min(max(until_next, _BRISK), _WAITING) if until_next > 0 else _WAITING
