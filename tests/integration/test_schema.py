import importlib
import pkgutil

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from taskflow.infrastructure.postgres import tables
from taskflow.infrastructure.postgres.tables.base import SCHEMA, metadata


async def test_the_migrations_build_the_schema_that_the_code_describes(services):
    for module in pkgutil.iter_modules(tables.__path__, f"{tables.__name__}."):
        importlib.import_module(module.name)

    def differences(connection):
        options = {"include_schemas": True, "version_table_schema": SCHEMA}
        return compare_metadata(MigrationContext.configure(connection, opts=options), metadata)

    async with services.database.connection() as lease:
        # The role shares the schema's name, which would make it the default one.
        await lease.driver.execute("SET search_path = public")
        lease.core.dialect.default_schema_name = "public"
        assert await lease.core.run_sync(differences) == []


async def test_nothing_is_created_outside_the_schema(sql):
    schemas = await sql.fetch(
        "SELECT DISTINCT relnamespace::regnamespace::text FROM pg_class WHERE oid >= 16384"
    )
    assert {row[0] for row in schemas} == {SCHEMA, "pg_toast"}
