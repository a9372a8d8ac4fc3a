"""What Postgres says of itself. None of it needs a privileged role."""

import time

from sqlalchemy import text

from taskflow.domain.diagnosis import OldTransaction, PostgresVitals
from taskflow.infrastructure.postgres.database import Database

_VITALS = text("""
SELECT
    date_part('epoch', clock_timestamp()),
    split_part(current_setting('server_version'), ' ', 1),
    (SELECT version_num FROM taskflow.alembic_version),
    current_setting('transaction_read_only')::bool,
    ARRAY(
        SELECT name FROM pg_settings
        WHERE name IN ('fsync', 'synchronous_commit', 'autovacuum') AND setting = 'off'
        ORDER BY name
    ),
    (SELECT sum(numbackends)::int FROM pg_stat_database),
    current_setting('max_connections')::int
""")

# A snapshot holds back its own database; a transaction that has written holds back them all.
# Of another role's session, Postgres shows how far behind it is, but not since when.
# Statements are left out, since they may quote anything.
_TRANSACTIONS = text("""
SELECT * FROM (
    SELECT
        'session' AS kind, pid::text AS name, usename::text, nullif(application_name, ''), state,
        date_part('epoch', now() - xact_start) AS seconds,
        greatest(age(backend_xmin), age(backend_xid)) AS behind
    FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND usename IS NOT NULL
        AND (backend_xid IS NOT NULL OR coalesce(datname = current_database(), true))
    UNION ALL
    SELECT
        'prepared', gid, owner, NULL, NULL, date_part('epoch', now() - prepared), age(transaction)
    FROM pg_prepared_xacts
    UNION ALL
    SELECT 'slot', slot_name, NULL, NULL, NULL, NULL, age(xmin) FROM pg_replication_slots
) AS holders
WHERE behind IS NOT NULL ORDER BY behind DESC, seconds DESC NULLS LAST LIMIT 5
""")


class PostgresVitalsReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self) -> PostgresVitals:
        before = time.time()
        now, *rest = (await self._database.execute(_VITALS)).one()
        # Postgres read its clock somewhere in between, so a slow answer is no skew.
        return PostgresVitals(min(max(now, before), time.time()) - now, *rest)

    async def transactions(self) -> list[OldTransaction]:
        return [OldTransaction(*row) for row in await self._database.execute(_TRANSACTIONS)]
