"""Alembic's entry point. `taskflow migrate` supplies the connection and holds the lock."""

from alembic import context
from sqlalchemy import func, select
from sqlalchemy.schema import CreateSchema

from taskflow.infrastructure.postgres.tables.base import SCHEMA

connection = context.config.attributes["connection"]
# Asked first, since a role may own the schema without the right to create one.
if not connection.scalar(select(func.to_regnamespace(SCHEMA))):
    connection.execute(CreateSchema(SCHEMA))
context.configure(connection=connection, version_table_schema=SCHEMA)
context.run_migrations()
