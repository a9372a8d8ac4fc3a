"""What `taskflow doctor` finds. Whatever is not in order comes with what to do about it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from taskflow.domain.documents import View
from taskflow.domain.durations import format_elapsed

Check: TypeAlias = Literal[
    "server", "postgres", "redis", "schema", "clock", "workers", "queues", "transactions"
]
Severity: TypeAlias = Literal["ok", "warning", "problem"]

# In seconds. Three times the default deadline of TaskFlow's own statements.
OLD_TRANSACTION = 30
# In transactions, for a holder whose age Postgres does not show.
_FAR_BEHIND = 100_000
# In seconds. A clock that is kept by NTP is well within it.
_SKEW = 2
_CROWDED = 0.9

_WHEN_OFF = {
    "fsync": "a power cut can corrupt the database",
    "synchronous_commit": "a crash can lose runs that were accepted",
    "autovacuum": "the table of unfinished runs grows without end",
}


class Finding(View):
    check: Check
    severity: Severity
    message: str
    remedy: str | None = None


class Diagnosis(View):
    healthy: bool
    """No finding is a problem. There may be warnings."""
    findings: list[Finding]


def diagnosis_of(findings: Sequence[Finding]) -> Diagnosis:
    return Diagnosis(all(finding.severity != "problem" for finding in findings), list(findings))


def failure(check: Check, cause: str, remedy: str, severity: Severity = "problem") -> Finding:
    """From an error's message."""
    return Finding(check, severity, f"{cause[:1].upper()}{cause[1:].rstrip('.')}.", remedy)


def postgres_away(cause: str) -> Finding:
    remedy = "Start Postgres, or check TASKFLOW_DATABASE_URL. Workers settle their runs afterwards."
    return failure("postgres", cause, remedy)


class PostgresVitals(NamedTuple):
    skew: float
    """How many seconds this process's clock is ahead."""
    version: str
    schema: str
    is_read_only: bool
    turned_off: list[str]
    connections: int
    max_connections: int


class OldTransaction(NamedTuple):
    kind: Literal["session", "prepared", "slot"]
    name: str
    user: str | None
    application: str | None
    state: str | None
    seconds: float | None
    behind: int
    """In transactions."""


def of_postgres(vitals: PostgresVitals) -> Iterator[Finding]:
    load = f"{vitals.connections:,} of {vitals.max_connections:,} connections in use"
    if vitals.is_read_only:
        remedy = "Point TASKFLOW_DATABASE_URL at the primary, and check that its disk is not full."
        yield Finding("postgres", "problem", "Postgres is read-only.", remedy)
    elif vitals.connections >= vitals.max_connections * _CROWDED:
        remedy = "Raise max_connections, or connect through PgBouncer."
        yield Finding("postgres", "warning", f"Postgres has {load}.", remedy)
    else:
        yield Finding("postgres", "ok", f"Postgres {vitals.version} answers, with {load}.")
    for name in vitals.turned_off:
        message = f"{name} is off, so {_WHEN_OFF[name]}."
        yield Finding("postgres", "warning", message, f"Set {name} = on in Postgres.")


def of_schema(found: str, latest: int) -> Finding:
    if found == f"{latest:04}":
        return Finding("schema", "ok", f"The schema is {found}, as this version expects.")
    message = f"The schema is {found}, but this version expects {latest:04}."
    is_newer = found > f"{latest:04}"
    remedy = "Upgrade TaskFlow here." if is_newer else "Run `taskflow migrate`."
    return Finding("schema", "problem", message, remedy)


def of_clock(skew: float, host: str) -> Finding:
    if abs(skew) < _SKEW:
        return Finding("clock", "ok", f"The clocks of {host} and Postgres agree.")
    gap = f"{format_elapsed(abs(skew))} {'ahead of' if skew > 0 else 'behind'}"
    return Finding(
        "clock",
        "warning",
        f"The clock of {host} is {gap} that of Postgres, which decides when runs are due.",
        "Turn on NTP on both machines.",
    )


def of_transactions(transactions: Sequence[OldTransaction]) -> list[Finding]:
    return [
        _of_transaction(t)
        for t in transactions
        if (t.behind > _FAR_BEHIND if t.seconds is None else t.seconds >= OLD_TRANSACTION)
    ] or [Finding("transactions", "ok", "No old transaction holds back vacuum.")]


def _of_transaction(old: OldTransaction) -> Finding:
    literal = "'" + old.name.replace("'", "''") + "'"
    holder, remedy = {
        "session": (
            f"The transaction of process {old.name}",
            f"Let it finish, or end it: SELECT pg_terminate_backend({old.name});",
        ),
        "prepared": (
            f"The prepared transaction {literal}",
            f"Commit it, or undo it: ROLLBACK PREPARED {literal};",
        ),
        "slot": (
            f"The replication slot {literal}",
            f"Let its replica catch up, or drop it: SELECT pg_drop_replication_slot({literal});",
        ),
    }[old.kind]
    facts = [
        old.user and f"user {old.user}",
        old.application and f"application {old.application}",
        old.state,
    ]
    if known := ", ".join(filter(None, facts)):
        holder += f" ({known})"
    age = f"is {old.behind:,} transactions behind"
    if old.seconds is not None:
        age = f"has been open for {format_elapsed(old.seconds)}"
    message = f"{holder} {age}. Until it ends, Postgres cannot reclaim what finished runs leave."
    return Finding("transactions", "warning", message, remedy)
