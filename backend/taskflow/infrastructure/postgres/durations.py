"""How long runs took."""

from sqlalchemy import Float, any_, cast, func, select
from sqlalchemy.dialects.postgresql import array

from taskflow.domain.percentiles import LATEST_RUNS, Percentiles
from taskflow.domain.runs import RunFilter, RunStatus
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.run_search import Search
from taskflow.infrastructure.postgres.tables.runs import finished_runs

_SHARES = (0.5, 0.9, 0.95, 0.99, 1.0)


class PostgresDurations:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def of_job(self, job_id: int) -> Percentiles:
        where = RunFilter(job_id=job_id, statuses=(RunStatus.SUCCEEDED, RunStatus.DEAD_LETTERED))
        latest = Search(where, None, None, LATEST_RUNS, newest_first=True).ids().cte()
        run = finished_runs.c
        ms = cast(func.extract("epoch", run.finished_at - run.started_at) * 1000, Float)
        figures = select(func.count(ms), func.percentile_disc(array(_SHARES)).within_group(ms))
        chosen = run.id == any_(func.array(select(latest).scalar_subquery()))
        count, durations = (await self._database.execute(figures.where(chosen))).one()
        return Percentiles(count, *(durations or [None] * 5))
