"""Lets time pass for schedules, by moving all that they remember into the past."""

from datetime import timedelta


async def let_pass(sql, **time):
    await sql.execute(
        """
        WITH ledger AS (UPDATE taskflow.ticks SET at = at - $1::interval, last_at = last_at - $1)
        UPDATE taskflow.schedules SET
            set_at = set_at - $1, next_tick_at = next_tick_at - $1, last_tick_at = last_tick_at - $1
        """,
        timedelta(**time),
    )


async def ledger(services, job="job"):
    """Outcomes and counts, oldest first."""
    page = await services.ticking.page(job, None, None, None, 1000)
    return [(tick.outcome, tick.count) for tick in reversed(page.items)]
