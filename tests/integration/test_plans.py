"""The live table swings between empty and huge, and no hot statement may ever scan it."""

import json

import asyncpg
import pytest

from taskflow.infrastructure.postgres import backlog, execution_store, gates, run_reader, standings
from taskflow.infrastructure.postgres.database import HOT_PLANNER
from tests.support import by_hand

STATEMENTS = {
    "claim": (execution_store.CLAIM, {"runs_pkey"}),
    "sift": (execution_store.SIFT, {"runs_pkey"}),
    "finish": (execution_store.FINISH, {"runs_pkey"}),
    "requeue": (execution_store.REQUEUE, {"runs_pkey"}),
    "release": (backlog.RELEASE_DUE, {"runs_pkey", "runs_due"}),
    "next due": (backlog.NEXT_DUE, {"runs_due"}),
    "heads": (backlog.HEADS, {"runs_ready"}),
    "queued": (backlog.QUEUED_FROM, {"runs_ready"}),
    "ahead": (run_reader.AHEAD, {"runs_ready"}),
    "occupied": (gates.OCCUPIED, {"runs_gated"}),
    "standing": (standings.STANDING, {"runs_pkey"}),
    "ahead at a gate": (standings.AHEAD_AT_GATE, {"runs_gated"}),
    **{
        f"occupancy {stage.name}": (sql, {f"runs_{stage.name.lower()}_slots"})
        for stage, sql in standings.OCCUPANCY.items()
    },
    **{
        f"admit {stage.name}": (
            sql,
            {"runs_pkey", "runs_gated", f"runs_{stage.name.lower()}_slots"},
        )
        for stage, sql in gates.ADMIT.items()
    },
}


def scans_of_runs(node, limited=False):
    """Each scan of the live table, and whether a condition or a limit bounds it."""
    limited = limited or node["Node Type"] == "Limit"
    if node.get("Relation Name") == "runs" and "Scan" in node["Node Type"]:
        yield node.get("Index Name"), limited or "Index Cond" in node
    for child in node.get("Plans", ()):
        yield from scans_of_runs(child, limited and node["Node Type"] != "Sort")


@pytest.mark.parametrize("state", ["never analysed", "analysed while empty", "large"])
async def test_hot_statements_reach_runs_only_through_their_index(state, services, settings, sql):
    if state == "large":
        await by_hand.define(services)
        for _ in range(3):
            await by_hand.enqueue(services, 10_000)
    if state != "never analysed":
        await sql.execute("VACUUM ANALYZE taskflow.runs")

    hot = await asyncpg.connect(settings.database_url, server_settings=HOT_PLANNER)
    try:
        for name, (statement, indexes) in STATEMENTS.items():
            nulls = ", ".join("NULL" for _ in (await hot.prepare(statement)).get_parameters())
            await hot.execute(f"PREPARE hot AS {statement}")
            arguments = f"({nulls})" if nulls else ""
            plan = await hot.fetchval(f"EXPLAIN (FORMAT JSON) EXECUTE hot {arguments}")
            await hot.execute("DEALLOCATE hot")
            scans = set(scans_of_runs(json.loads(plan)[0]["Plan"]))
            assert scans == {(index, True) for index in indexes}, name
    finally:
        await hot.close()


async def test_a_claim_touches_no_index(services, sql):
    await by_hand.define(services)
    ids = await by_hand.enqueue(services, 1000)
    ticket = await by_hand.enlist(services)

    async with sql.transaction():
        await sql.execute(execution_store.CLAIM, *ticket, by_hand.ROUTE, ids)
        updates = await sql.fetchrow(
            "SELECT n_tup_upd, n_tup_hot_upd FROM pg_stat_xact_user_tables WHERE relname = 'runs'"
        )

    assert tuple(updates) == (1000, 1000)
