"""What the live workers have to do with why a run is, or is not, running."""

from collections.abc import Iterator, Sequence

from taskflow.domain.commands import COMMAND
from taskflow.domain.jobs import PYTHON_PREFIX
from taskflow.domain.reasons import Reason, Standing
from taskflow.domain.routes import Abilities
from taskflow.domain.runs import RunStatus
from taskflow.domain.workers import Worker


def of_running(run: Standing, live: Sequence[Worker]) -> Iterator[Reason]:
    if worker := next((w for w in live if w.id == str(run.worker_id)), None):
        yield Reason("running", f"Attempt {run.attempt} is running on the worker {worker.name}.")
    else:
        yield Reason(
            "worker_silent",
            f"Attempt {run.attempt} was started by worker {run.worker_id}, which has gone silent.",
            "Any server or worker that is up recovers it.",
        )
    if run.cancel_requested:
        yield Reason("cancelling", "It was asked to cancel, and ends once its code has stopped.")


def of_workers(run: Standing, live: Sequence[Worker]) -> Iterator[Reason]:
    able = [w for w in live if Abilities(w.handlers, w.queues, w.host).cover(run.route)]
    online = [worker for worker in able if worker.status == "online"]
    if not able:
        yield from lacks(run.route, live)
    elif not online:
        message = "Every worker that can run it is shutting down."
        yield Reason("workers_draining", message, "Start another worker.")
    elif run.status is RunStatus.QUEUED and all(w.running >= w.concurrency for w in online):
        slots = sum(worker.concurrency for worker in online)
        yield Reason(
            "workers_busy",
            f"Every worker that can run it is busy, with {slots:,} of {slots:,} slots in use.",
            "Wait for a slot, start another worker, or raise --concurrency.",
        )


def lacks(route: str, live: Sequence[Worker]) -> Iterator[Reason]:
    """Each need is asked of the workers that meet those before it."""
    queue, host, handler = route.split(" ", 2)
    if not live:
        flags = " --allow-commands" * (handler == COMMAND)
        flags += " --app MODULE:ATTR" * handler.startswith(PYTHON_PREFIX)
        where = f" on the host {host!r}" if host else ""
        yield Reason("no_worker", "No worker is running.", f"Run `taskflow worker{flags}`{where}.")
        return

    nobody = "No live worker"
    if host and (there := [worker for worker in live if worker.host == host]):
        live, nobody = there, f"{nobody} on the host {host!r}"
    elif host:
        yield Reason("no_host", f"{nobody} is on the host {host!r}.", "Start a worker there.")

    serving = [w for w in live if Abilities([handler], w.queues, host).cover(route)]
    if not serving:
        remedy = f"Start a worker with --queues {queue}."
        yield Reason("no_queue", f"{nobody} serves the queue {queue!r}.", remedy)
    elif len(serving) < len(live):
        live, nobody = serving, f"{nobody} that serves the queue {queue!r}"

    if any(handler in worker.handlers for worker in live):
        return
    if not any(worker.handlers for worker in live):
        remedy = "If that lasts, see why with `taskflow workers logs`."
        yield Reason("no_handler", f"{nobody} has loaded its handlers yet.", remedy)
    elif handler == COMMAND:
        remedy = "Start a worker with --allow-commands."
        yield Reason("commands_not_allowed", f"{nobody} allows commands.", remedy)
    else:
        remedy = "Start a worker whose --app defines it."
        yield Reason("no_handler", f"{nobody} has the handler {handler!r}.", remedy)
