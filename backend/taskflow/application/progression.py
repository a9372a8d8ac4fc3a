"""Moves workflows along, in the transactions that finish, cancel and reopen their runs.

Each of those locks its workflows before it touches a run. So two parents that finish together
see each other, and a cancel cannot deadlock with a release.
"""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from taskflow.application.admission import Admission
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.runs import FinishedRun, RunControl
from taskflow.application.ports.workflows import Held, WorkflowStore
from taskflow.domain.attempts import Ending, Outcome, Report
from taskflow.domain.runs import RunStatus
from taskflow.domain.settlement import Claim, Settlement
from taskflow.domain.users import Actor
from taskflow.domain.workflows import (
    SKIPPED,
    Fate,
    StepKey,
    StepState,
    Verdict,
    let_down_by,
    step_of,
    verdict_on,
)

T = TypeVar("T")
MoveBack: TypeAlias = Callable[[Sequence[FinishedRun], str | None, bool], Awaitable[list[int]]]
"""Reopens runs, with a new payload or not, and held or not."""

# Keeps each statement far from its deadline, however large a batch is.
_CHUNK = 10_000
_FATES: dict[RunStatus, Fate] = {
    RunStatus.SUCCEEDED: "succeeded",
    RunStatus.DEAD_LETTERED: "failed",
    RunStatus.CANCELLED: "cancelled",
}


class Progression:
    def __init__(
        self,
        store: WorkflowStore,
        control: RunControl,
        database: Transactions,
        admission: Admission,
        dispatcher: Dispatcher,
        events: Events,
    ) -> None:
        self._store = store
        self._control = control
        self._database = database
        self._admission = admission
        self._dispatcher = dispatcher
        self._events = events

    async def lock(self, overrides: Iterable[str | None]) -> None:
        """The workflows of the runs that have these overrides."""
        if ids := {key.workflow_id for key in map(step_of, set(overrides)) if key}:
            await self._store.lock(ids)

    async def lock_for(self, run_ids: Sequence[int]) -> None:
        await self.lock(await self._store.overrides_of(run_ids))

    async def within_reach(self, actor: Actor, run_ids: Sequence[int]) -> list[int]:
        """To cancel or retry a step is to skip or reopen those after it, whatever their job."""
        shared = () if actor.reach is None else await self._store.shared(run_ids, actor.reach)
        return [run_id for run_id in run_ids if run_id not in shared]

    async def follow(self, finished: Sequence[Settlement]) -> list[Settlement]:
        """Release or skip the steps that waited for these runs. Returns the skipped runs."""
        fates: defaultdict[StepKey, Counter[Fate]] = defaultdict(Counter)
        kinds = Counter((settlement.claim.overrides, settlement.status) for settlement in finished)
        for (overrides, status), count in kinds.items():
            if key := step_of(overrides):
                fates[key][_FATES[status]] += count
        skipped: list[Settlement] = []
        while fates:
            counted = await self._store.count(fates)
            fates.clear()
            children = {key for s in counted if not s.counts.unfinished for key in s.children}
            for key, runs in (await self._decide(children) if children else {}).items():
                fates[key]["skipped"] = len(runs)
                skipped += runs
        if skipped:
            self._database.after_commit(partial(self._events.settled, skipped))
        return skipped

    async def resume(
        self, runs: Sequence[FinishedRun], payload: str | None, move_back: MoveBack
    ) -> list[int]:
        """Reopen those that are steps, unless a parent rules it out, and what they had skipped.

        Returns those of `runs` that were reopened.
        """
        keys = {overrides: step_of(overrides) for overrides in {run.overrides for run in runs}}
        asked: defaultdict[StepKey, list[FinishedRun]] = defaultdict(list)
        for run in runs:
            if key := keys[run.overrides]:
                asked[key].append(run)
        await self.lock(keys)
        reopened: set[int] = set()
        for workflow_id in {key.workflow_id for key in asked}:
            steps = {step.key: step for step in await self._store.states(workflow_id)}
            for key, step in steps.items():
                verdict = verdict_on(step, steps)
                if verdict is Verdict.SKIP:
                    continue
                move = partial(self._move_back, key, move_back, verdict is Verdict.WAIT, steps)
                reopened.update(await move(asked.get(key, []), payload))
                if steps[key].counts.skipped:
                    reopened.update(await move(await self._skipped_runs(key), None))
        return [run.id for run in runs if run.id in reopened]

    async def _decide(self, keys: set[StepKey]) -> Mapping[StepKey, list[Settlement]]:
        steps = await self._store.with_parents(keys)
        verdicts = {key: verdict_on(steps[key], steps) for key in keys if steps[key].is_held}
        due = [key for key, verdict in verdicts.items() if verdict is not Verdict.WAIT]
        released: defaultdict[tuple[int | None, int | None], list[int]] = defaultdict(list)
        skipped: defaultdict[StepKey, list[Settlement]] = defaultdict(list)
        for key, held in (await self._store.take_held(due) if due else {}).items():
            if verdicts[key] is Verdict.GO:
                released[held.delay_ms, held.expires_in_ms] += held.run_ids
                continue
            reason = f"{SKIPPED}step {let_down_by(steps[key], steps)} did not succeed"
            for ids in chunks(held.run_ids):
                cancelled = await self._control.cancel(ids, True, reason)
                skipped[key] += cancellations(cancelled.ended, reason)
        for (delay_ms, expires_in_ms), run_ids in released.items():
            for ids in chunks(run_ids):
                moved = await self._store.release(Held(list(ids), delay_ms, expires_in_ms))
                self._database.after_commit(partial(self._admission.follow, moved))
            if delay_ms:
                self._database.after_commit(self._dispatcher.wake_relay)
        return skipped

    async def _skipped_runs(self, key: StepKey) -> list[FinishedRun]:
        runs = []
        for ids in chunks(await self._store.run_ids([key])):
            fates = await self._store.fates(ids)
            runs += await self._control.finished([i for i in fates if fates[i] == "skipped"])
        return runs

    async def _move_back(
        self,
        key: StepKey,
        move_back: MoveBack,
        held: bool,
        steps: dict[StepKey, StepState],
        runs: Sequence[FinishedRun],
        payload: str | None,
    ) -> list[int]:
        """Keeps `steps` up to date, for the verdicts on those further down."""
        moved: list[int] = []
        undone: Counter[Fate] = Counter()
        for chunk in chunks(runs):
            fates = await self._store.fates([run.id for run in chunk])
            moved += (ids := await move_back(chunk, payload, held))
            undone.subtract(fates[run_id] for run_id in ids)
        if moved:
            if held:
                await self._store.hold(key)
            [steps[key]] = await self._store.count({key: undone})
        return moved


def cancellations(claims: Iterable[Claim], reason: str | None) -> list[Settlement]:
    ending = Ending(Outcome.CANCELLED, report=Report(error=reason))
    return [Settlement(claim, ending, RunStatus.CANCELLED, None) for claim in claims]


def chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
