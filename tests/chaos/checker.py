"""Holds the evidence to the promise. Each rule yields a line for each breach, with no tolerance."""

from collections import Counter, defaultdict
from datetime import timedelta

from tests.chaos import rules
from tests.chaos.evidence import Wish

_FINISHED = ("succeeded", "dead_lettered", "cancelled")
_CUT_SHORT = ("lost", "interrupted")
# Every other job's handler returns its attempt's number.
_SILENT = ("http", "command")
_SCHEDULED = Wish("")


class Checker:
    def __init__(self, evidence):
        self._evidence = evidence
        self._by_tag = {run.tag: run for run in evidence.runs.values() if run.tag}
        self._executions = {(e.run_id, e.attempt): e for e in evidence.executions}
        self._attempts = defaultdict(list)
        for attempt in evidence.attempts:
            self._attempts[attempt.run_id].append(attempt)

    def findings(self):
        return {
            "none lost": [*self._lost(), *self._given_up()],
            "none invented": [*self._invented()],
            "every repeat explained": [*self._unexplained_repeats()],
            "every outcome is its attempt's own": [*self._false_outcomes()],
            "no recorded outcome changed": [*self._changed_outcomes()],
            "limits kept": [*self._crowding(), *self._haste()],
            "steps wait for their parents": [*self._early_steps()],
            "every tick accounted for": [*self._tick_gaps(), *self._tick_runs()],
            "no process left behind": self._evidence.left_behind,
            "no other error": self._evidence.surprises,
        }

    def _lost(self):
        for request in self._evidence.requests:
            found = [self._by_tag[tag].id for tag in request.tags if tag in self._by_tag]
            name = f"the request with tag {request.tags.start}"
            if len(found) < len(request.tags) and (found or request.answer == "accepted"):
                yield f"{name} has {len(found)} of its {len(request.tags)} runs"
            elif request.run_ids not in (None, found):
                yield f"{name} was answered with other IDs than its runs have"
        for run in self._evidence.runs.values():
            if run.status not in _FINISHED:
                yield f"run {run.id} ({run.job}) is still {run.status}"
        for workflow in self._evidence.unfinished_workflows:
            yield f"workflow {workflow} is still running"

    def _given_up(self):
        for run in self._evidence.runs.values():
            if run.status == "dead_lettered":
                most = self._wish(run).max_attempts
                spent = sum(a.outcome != "interrupted" or most == 1 for a in self._attempts[run.id])
                if spent < most:
                    yield f"run {run.id} was dead-lettered after {spent} of {most} attempts"
            elif run.status == "cancelled" and not self._is_skipped(run):
                yield f"run {run.id} was cancelled, and nobody asked for that"

    def _invented(self):
        evidence = self._evidence
        refused = {tag for r in evidence.requests if r.answer == "refused" for tag in r.tags}
        for run in evidence.runs.values():
            if run.tick and run.job in rules.SCHEDULES:
                continue
            if run.tag in refused or self._wish(run).job != run.job:
                yield f"nobody asked for run {run.id} ({run.job})"
            elif (twin := self._by_tag[run.tag]) is not run:
                yield f"runs {run.id} and {twin.id} were asked for once"
        for execution in evidence.executions:
            run = evidence.runs.get(execution.run_id)
            if not run or execution.attempt > run.attempts or execution.tag != (run.tag or 0):
                yield f"{_name(execution.run_id, execution.attempt)} ran, and Postgres has no such"

    def _unexplained_repeats(self):
        for execution in self._evidence.executions:
            if self._executions[execution.run_id, execution.attempt] is not execution:
                yield f"{_name(execution.run_id, execution.attempt)} started twice"
        for run in self._evidence.runs.values():
            attempts = self._attempts[run.id]
            ended = run.attempts - (run.status == "running")
            if [attempt.number for attempt in attempts] != [*range(1, ended + 1)]:
                yield f"run {run.id} has {len(attempts)} outcomes for {ended} attempts"
            if run.attempts < 2:
                continue
            most = self._wish(run).max_attempts
            earlier = attempts[: run.attempts - 1]
            if most == 1 or sum(attempt.outcome == "failed" for attempt in earlier) >= most:
                yield f"run {run.id} had {run.attempts} attempts, with a maximum of {most}"
            for attempt in earlier:
                if attempt.outcome not in (*_CUT_SHORT, "failed"):
                    yield f"{_name(run.id, attempt.number)} {attempt.outcome}, and was repeated"

    def _false_outcomes(self):
        """An attempt that was cut short may have got anywhere, even to its end."""
        for attempt in self._evidence.attempts:
            execution = self._executions.get((attempt.run_id, attempt.number))
            real = (execution.outcome or "did not end") if execution else "did not start"
            if attempt.outcome == real or attempt.outcome in _CUT_SHORT:
                continue
            if not (attempt.outcome == "failed" and self._was_killed(attempt, execution)):
                name = _name(attempt.run_id, attempt.number)
                yield f"{name} is recorded as {attempt.outcome} ({attempt.error}), but {real}"
        for run in self._evidence.runs.values():
            last = self._attempts[run.id][-1].outcome if self._attempts[run.id] else None
            if (run.status == "succeeded") != (last == "succeeded"):
                yield f"run {run.id} is {run.status}, but its last outcome is {last}"
            elif last == "succeeded" and run.job not in _SILENT and run.result != str(run.attempts):
                yield f"{_name(run.id, run.attempts)} has the result of attempt {run.result}"

    def _changed_outcomes(self):
        for run_id, number, seen in self._evidence.witnessed:
            if number:
                now = next((a.outcome for a in self._attempts[run_id] if a.number == number), None)
            else:
                now = (run := self._evidence.runs.get(run_id)) and run.status
            if now != seen:
                yield f"{_name(run_id, number)} was {seen}, and is now {now or 'gone'}"

    def _crowding(self):
        """Limits bound leases: an attempt that lost its own may overlap whatever came next."""
        changes = defaultdict(list)
        for run, attempt, execution in self._executed("narrow", "keyed", "http", "command"):
            if attempt.outcome not in _CUT_SHORT:
                limit = {
                    "narrow": ("the job narrow", rules.CONCURRENCY),
                    "keyed": (f"the key {self._wish(run).key}", 1),
                }.get(run.job, ("the queue", rules.MAX_PARALLEL))
                end = execution.end or execution.start + 0.5
                changes[limit] += (execution.start, 1, run.id), (end, -1, run.id)
        for (name, most), steps in changes.items():
            running = 0
            for _, step, run_id in sorted(steps):
                running += step
                if step > 0 and running > most:
                    yield f"run {run_id} made {running} at once in {name}, which allows {most}"

    def _haste(self):
        """Of runs that never lost an attempt. The others run in a child, which may start late."""
        starts = sorted(
            (execution.at, run.id)
            for run, _, execution in self._executed("paced")
            if all(attempt.outcome != "lost" for attempt in self._attempts[run.id])
        )
        for (first, _), (at, run_id) in zip(starts, starts[rules.RATE_COUNT :], strict=False):
            if at - first < rules.RATE_SECONDS:
                yield f"run {run_id} made {rules.RATE_COUNT + 1} starts in {at - first:.3f} s"

    def _early_steps(self):
        for run, _, execution in self._executed("step"):
            for parent in self._parents(run):
                last = self._executions.get((parent.id, parent.attempts))
                if parent.status != "succeeded" or not (last and last.end):
                    yield f"run {run.id} started, though its parent {parent.id} is {parent.status}"
                elif last.end > execution.start:
                    yield f"run {run.id} started before its parent {parent.id} had ended"

    def _tick_gaps(self):
        evidence = self._evidence
        for job, (every_ms, _) in rules.SCHEDULES.items():
            every, due = timedelta(milliseconds=every_ms), evidence.scheduled_from
            for entry in (entry for entry in evidence.ticks if entry.job == job):
                if entry.at != due or entry.last_at != due + (entry.count - 1) * every:
                    yield f"{job} was due at {due}, and has {entry.count} from {entry.at}"
                due = entry.last_at + every
            if due <= evidence.scheduled_until:
                yield f"{job} has no record of its ticks from {due}"

    def _tick_runs(self):
        evidence = self._evidence
        recorded = Counter((t.job, t.at, t.run_id) for t in evidence.ticks if t.outcome == "ran")
        made = Counter((run.job, run.tick, run.id) for run in evidence.runs.values() if run.tick)
        for job, at, run_id in recorded - made:
            yield f"{job}'s tick at {at} names run {run_id}, which is not its run"
        for job, at, run_id in made - recorded:
            yield f"run {run_id} is not the run of {job}'s tick at {at}"

    def _executed(self, *jobs):
        for run in self._evidence.runs.values():
            if run.job in jobs:
                for attempt in self._attempts[run.id]:
                    if execution := self._executions.get((run.id, attempt.number)):
                        yield run, attempt, execution

    def _wish(self, run):
        return self._evidence.wishes.get(run.tag, _SCHEDULED)

    def _is_skipped(self, run):
        return any(parent.status != "succeeded" for parent in self._parents(run))

    def _was_killed(self, attempt, execution):
        """A command that is killed has failed, perhaps before it wrote its first line."""
        if execution:
            return execution.pid in self._evidence.killed
        run = self._evidence.runs.get(attempt.run_id)
        return run and run.job == "command" and "SIGKILL" in (attempt.error or "")

    def _parents(self, run):
        return [self._by_tag[tag] for tag in self._wish(run).after if tag in self._by_tag]


def _name(run_id, attempt):
    return f"attempt {attempt} of run {run_id}" if attempt else f"run {run_id}"
