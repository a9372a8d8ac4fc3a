"""The first schema."""

import base64
import secrets
from pathlib import Path

from alembic import op
from sqlalchemy import text

revision = "0001"
down_revision = None

TABLES = Path(__file__).with_suffix(".sql").read_text()

# Half of each page stays free, so that a claim can rewrite every row in place. These tables
# are nearly all dead rows after a drain, so they are vacuumed by count and without naps.
# Truncating them would take an exclusive lock.
STORAGE = """
ALTER TABLE taskflow.runs SET (
    fillfactor = 45,
    autovacuum_vacuum_scale_factor = 0.02,
    autovacuum_vacuum_threshold = 5000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_truncate = false
);
ALTER TABLE taskflow.rate_tokens SET (
    autovacuum_vacuum_scale_factor = 0.02,
    autovacuum_vacuum_threshold = 5000,
    vacuum_truncate = false
);
ALTER TABLE taskflow.counter_deltas SET (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 5000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_truncate = false
);
"""

# The default compression takes milliseconds over a large payload.
LZ4 = """
ALTER TABLE taskflow.runs ALTER payload SET COMPRESSION lz4;
ALTER TABLE taskflow.finished_runs
    ALTER payload SET COMPRESSION lz4, ALTER result SET COMPRESSION lz4;
"""

SEEDS = """
INSERT INTO taskflow.queues (name) VALUES ('default'), ('taskflow');
INSERT INTO taskflow.jobs (id, name, queue, definition)
VALUES (0, 'taskflow:callbacks', 'taskflow', '{
    "name": "taskflow:callbacks", "handler": "http", "queue": "taskflow",
    "description": "Delivers callbacks.", "retry": {"maxAttempts": 10, "delayMs": 1000, "factor": 3}
}');
"""


def upgrade() -> None:
    connection = op.get_bind()
    has_lz4 = connection.exec_driver_sql(
        "SELECT 'lz4' = ANY(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'"
    ).scalar()
    for statement in (TABLES + STORAGE + SEEDS + (LZ4 if has_lz4 else "")).split(";")[:-1]:
        connection.exec_driver_sql(statement)
    connection.execute(
        text(
            "INSERT INTO taskflow.installation (id, signing_key, setup_token, callback_secret) "
            "VALUES (:id, :signing_key, :setup_token, :callback_secret)"
        ),
        {
            "id": secrets.token_hex(6),
            "signing_key": secrets.token_hex(32),
            "setup_token": secrets.token_hex(16),
            "callback_secret": "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode(),
        },
    )
