"""What only an application's tests do to a database."""

from collections.abc import Sequence

from taskflow.domain.runs import RunStatus
from taskflow.infrastructure.postgres.database import Database

_BRING_FORWARD = """
UPDATE taskflow.runs SET due_at = now() WHERE id = ANY(ARRAY(
    SELECT id FROM taskflow.runs WHERE due_at > now() AND status = ANY($1::text[])
    FOR UPDATE SKIP LOCKED
))
RETURNING id
"""


async def bring_forward(database: Database, statuses: Sequence[RunStatus]) -> bool:
    """Make these runs due now. Returns whether there were any."""
    return bool(await database.hot(_BRING_FORWARD, statuses))


async def create_copy(database: Database, name: str, template: str) -> None:
    await database.hot(f'CREATE DATABASE "{name}" TEMPLATE "{template}"')


async def rename_installation(database: Database, name: str) -> None:
    """Its ID prefixes its keys in Redis, so copies that share a Redis each need their own."""
    await database.hot("UPDATE taskflow.installation SET id = $1", name)


async def drop(database: Database, name: str) -> None:
    await database.hot(f'DROP DATABASE "{name}" WITH (FORCE)')
