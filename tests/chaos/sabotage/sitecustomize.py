"""Takes safeguards out of the processes that the harness starts. The product has no such switch."""

import os
import sys


def fencing():
    """A result is taken for a running run, whichever attempt it comes from."""
    from taskflow.infrastructure.postgres import execution_store

    for name in ("FINISH", "REQUEUE"):
        statement = getattr(execution_store, name)
        setattr(execution_store, name, statement.replace("attempt = ($2", "attempt >= ($2"))


def repair():
    """The relay does not publish again what Redis lost."""
    from taskflow.runtime.relay import Relay

    Relay.repair = _nothing


def polling():
    """An idle worker does not look in Postgres."""
    from taskflow.runtime.intake import Intake

    Intake._take_from_postgres = _nothing


async def _nothing(_self):
    pass


# Servers, supervisors and executors. Their helpers need none of this, and must start quickly.
if any(word.endswith(("/taskflow", "import main; main()")) for word in sys.orig_argv):
    for safeguard in os.environ["CHAOS_WITHOUT"].split():
        globals()[safeguard]()
