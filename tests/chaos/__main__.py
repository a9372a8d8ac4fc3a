"""Check the promise under faults: progress goes to stderr, the report to stdout."""

import argparse
import asyncio
import contextlib
import gc
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.chaos import report
from tests.chaos.checker import Checker
from tests.chaos.faults import FAULTS
from tests.chaos.processes import owning_orphans
from tests.chaos.trial import Trial

_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


def parse_options():
    parser = argparse.ArgumentParser("make chaos ARGS=", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    add("--seconds", type=float, help="of faults; default 30, or at most 1800 with a count")
    add("--runs", type=int, default=0, help="go on until so many runs are accepted")
    add("--faults", type=int, default=0, help="go on until so many faults have struck")
    add("--only", nargs="+", choices=FAULTS, default=[*FAULTS], metavar="FAULT", help="%(choices)s")
    add(
        "--without",
        nargs="+",
        choices=("fencing", "repair", "polling"),
        default=[],
        help="take safeguards out, to see the checker fail",
    )
    add("--patience", type=float, default=30, help="seconds with no progress that end the drain")
    add("--keep", type=Path, metavar="FOLDER", help="a new folder for the logs, ledger and data")
    options = parser.parse_args()
    if min(options.runs, options.faults, options.seconds or 0, options.patience) < 0:
        parser.error("counts and seconds cannot be negative")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already")
    if options.seconds is None:
        options.seconds = 1800 if options.runs or options.faults else 30
    return options


@contextlib.contextmanager
def work_folder(kept):
    if kept:
        kept.mkdir(parents=True)
        yield kept.resolve()
    else:
        # Not /tmp, which is often held in memory.
        with tempfile.TemporaryDirectory(prefix="taskflow-chaos-", dir="/var/tmp") as folder:
            yield Path(folder)


async def interruptibly(trial):
    """The first signal cancels it, and later ones leave the clean-up alone."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()

    def stop(*_):
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: None)
        loop.call_soon_threadsafe(task.cancel)

    before = {number: signal.signal(number, stop) for number in _STOP_SIGNALS}
    await trial.run()
    for number, handler in before.items():
        signal.signal(number, handler)


def main(options):
    began = time.monotonic()

    def say(line):
        print(f"{time.monotonic() - began:6.1f} s  {line}", file=sys.stderr, flush=True)

    for name in [name for name in os.environ if name.startswith("TASKFLOW_")]:
        del os.environ[name]
    # A full collection over a million records would stall the proxies for longer than a lease.
    gc.set_threshold(10_000, 10, 10**9)
    say(f"seed {options.seed}")
    with work_folder(options.keep) as folder, owning_orphans():
        trial = Trial(options, folder, say)
        asyncio.run(interruptibly(trial))
    evidence, struck = trial.evidence, trial.struck
    if len(evidence.runs) < options.runs or struck.total() < options.faults:
        evidence.surprises.append("the time ran out before the counts were reached")
    findings = Checker(evidence).findings()
    print(report.render(options.seed, time.monotonic() - began, struck, evidence, findings))
    return int(any(findings.values()))


if __name__ == "__main__":
    try:
        sys.exit(main(parse_options()))
    except (KeyboardInterrupt, asyncio.CancelledError):
        print("interrupted, with nothing checked", file=sys.stderr)
        sys.exit(130)
