"""What handlers really did, kept outside the product.

Every handler appends to one file, so the order of its lines is the order of events. A writer that
is killed may leave half a line, so each begins with a line break and ends with a full stop.
"""

import os
import time

import msgspec

FILE = "chaos.ledger"

# The same as `Writer`, for a command whose payload is {"tag":…,"failures":…,"seconds":…}.
SCRIPT = f"""
IFS='{{}}:,'; set -- $TASKFLOW_PAYLOAD; tag=$3
note() {{ printf '\\n%s .' "$1 $TASKFLOW_RUN_ID $TASKFLOW_ATTEMPT $tag $$ 0" >> {FILE}; }}
note start
sleep "$7"
if [ "$TASKFLOW_ATTEMPT" -le "$5" ]; then note failed; exit 1; fi
note succeeded
"""


class Execution(msgspec.Struct, gc=False):
    """One call of a handler. `start` and `end` are line numbers."""

    run_id: int
    attempt: int
    tag: int
    pid: int
    at: float
    start: int
    end: int | None = None
    outcome: str | None = None


class Writer:
    def __init__(self, folder):
        self._file = os.open(folder / FILE, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def note(self, event, run_id, attempt, tag):
        line = f"\n{event} {run_id} {attempt} {tag} {os.getpid()} {time.time():.6f} ."
        os.write(self._file, line.encode())

    def end(self, run_id, attempt, tag, failures):
        """Returns whether the attempt is to succeed."""
        succeeds = int(attempt) > failures
        self.note("succeeded" if succeeds else "failed", run_id, attempt, tag)
        return succeeds


def read_executions(folder):
    executions, unended = [], {}
    with (folder / FILE).open() as lines:
        for place, line in enumerate(lines):
            if len(words := line.split()) < 7:
                continue
            event, run_id, attempt, tag, pid, at, _ = words
            key = int(run_id), int(attempt), int(tag), int(pid)
            if event == "start":
                executions.append(Execution(*key, float(at), place))
                unended[key] = executions[-1]
            # The start of a repeat hides the first, and the checker reports the pair.
            elif execution := unended.pop(key, None):
                execution.end, execution.outcome = place, event
    return executions
