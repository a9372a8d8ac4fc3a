"""Checks the rules. A rule's lock decides who does, so any number of processes may try.

An incident opens or ends in the commit that enqueues its notice: neither is lost or repeated.
"""

from collections import defaultdict
from collections.abc import Sequence

from taskflow.application.alerts.delivering import DELIVERY_JOBS, Delivering
from taskflow.application.dead_letters import DeadLetterGroups
from taskflow.application.ports.alerts import AlertRuleStore, Evidence, IncidentStore, Occurrence
from taskflow.application.ports.dead_letters import DeadLetter
from taskflow.application.ports.definitions import QueueStore, Transactions
from taskflow.application.ports.runs import Counters
from taskflow.domain.alerts.incidents import Finding, Incident, gone_quiet
from taskflow.domain.alerts.notices import Notice, recovery_remark
from taskflow.domain.alerts.rules import AlertRule
from taskflow.domain.dead_letters import signature_of
from taskflow.domain.durations import format_elapsed
from taskflow.domain.jobs import SYSTEM_QUEUE

# Seconds between checks of a rule. The longer rest follows an alert, so that trouble which spreads
# from job to job is gathered into few messages.
INTERVAL, _AFTER_AN_ALERT = 5.0, 30.0
_WHILE_ANOTHER_CHECKS = 0.5


class Watching:
    def __init__(
        self,
        rules: AlertRuleStore,
        incidents: IncidentStore,
        evidence: Evidence,
        groups: DeadLetterGroups,
        counters: Counters,
        queues: QueueStore,
        delivering: Delivering,
        database: Transactions,
    ) -> None:
        self._rules = rules
        self._incidents = incidents
        self._evidence = evidence
        self._groups = groups
        self._counters = counters
        self._queues = queues
        self._delivering = delivering
        self._database = database

    async def take_in(self, ids: Sequence[int]) -> dict[tuple[str, str], list[DeadLetter]]:
        """Returns the dead letters that are new, by group and queue."""
        new = defaultdict(list)
        async with self._database.transaction(hot=True):
            for letter, group in await self._groups.sort(ids):
                new[group, letter.queue].append(letter)
            occurrences = [
                Occurrence(letters[0].job_id, queue, len(letters), _describe(letters[0], group))
                for (group, queue), letters in new.items()
                if letters[0].job not in DELIVERY_JOBS
            ]
            await self._evidence.record("dead_letters", occurrences)
        return new

    async def check_next(self) -> float:
        """One pass of a loop. Returns how long to rest."""
        due_in = await self._rules.seconds_until_due()
        if due_in is None or due_in > 0:
            return min(due_in or INTERVAL, INTERVAL)
        async with self._database.transaction():
            rule = await self._rules.lock_due()
            if rule is None:
                return _WHILE_ANOTHER_CHECKS
            rest = _AFTER_AN_ALERT if await self._check(rule) else INTERVAL
            quiet = rule.quiet_period_ms / 1000
            await self._rules.mark_checked(rule.name, min(rest, quiet or rest))
        return 0

    async def end_all(self, rule: AlertRule, remark: str) -> None:
        """In a transaction that holds the rule."""
        await self._end(rule, await self._incidents.firing(rule.name), remark)

    async def _check(self, rule: AlertRule) -> bool:
        """Whether it raised an alert."""
        await self._incidents.record(rule, await self._findings(rule))
        firing, now = await self._incidents.firing(rule.name), await self._incidents.now()
        if new := [incident for incident in firing if incident.started_at == now]:
            await self._delivering.send(Notice("firing", rule, now, new))
        await self._end(rule, gone_quiet(firing, rule.quiet_period_ms, now), recovery_remark(rule))
        return bool(new)

    async def _end(self, rule: AlertRule, incidents: Sequence[Incident], remark: str) -> None:
        if incidents:
            ended, now = await self._incidents.resolve(incidents), await self._incidents.now()
            await self._delivering.send(Notice("resolved", rule, now, ended, remark))

    async def _findings(self, rule: AlertRule) -> list[Finding]:
        match rule.condition:
            case "dead_letters" | "missed_ticks":
                return await self._evidence.take_occurrences(rule)
            case "no_success":
                return await self._evidence.overdue_schedules(rule)
            case "lost_worker":
                return await self._evidence.lost_workers(rule)
            case "queue_wait":
                return await self._slow_queues(rule)

    async def _slow_queues(self, rule: AlertRule) -> list[Finding]:
        paused = {queue.name for queue in await self._queues.page() if queue.status == "paused"}
        return [
            Finding(queue, queue, f"The oldest run had waited {format_elapsed(wait / 1000)}.")
            for queue, (_, wait) in (await self._counters.of_queues()).items()
            if wait and wait > (rule.after_ms or 0)
            if rule.queue in (None, queue) and queue not in paused and queue != SYSTEM_QUEUE
        ]


def _describe(letter: DeadLetter, group: str) -> str:
    """By its pattern, since the error itself may quote the payload."""
    signature = signature_of(letter.report)
    code = f" ({signature.code})" if signature.code else ""
    return f"Run {letter.run_id}, of group {group}: {signature.pattern}{code}"
