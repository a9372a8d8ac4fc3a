"""How quickly the dashboard's calls answer on a large installation."""

import statistics
import sys
import time

import httpx

from taskflow.domain.runs import RunStatus
from tests.bench.stack import stack
from tests.bench.targets import Row

FINISHED = 5_000_000
QUEUED = 500_000
JOBS = 20
QUEUES = 5
WORKERS = 10
CALLS = 40
# Runs a statement, so that none outlasts the harness's timeout.
_STEP = 500_000

# What the overview refetches when runs change.
OVERVIEW = [
    "analytics?minutes=60&days=7",
    "queues?limit=1000",
    "workers?limit=1000",
    "runs?limit=8",
]
PAGES = {
    "Overview": [*OVERVIEW, "ticks?outcome=missed&limit=100", "server"],
    "Jobs": ["jobs", "schedules", "jobs/job-1", "analytics?job=job-1", "runs?job=job-1"],
    "Runs": [
        "runs",
        *(f"runs?status={status}" for status in RunStatus),
        "runs?queue=queue-1",
        "runs?queue=default",
        "runs?job=job-1&status=dead_lettered",
        "runs/1000",
        "runs/1000/logs",
        f"runs/{FINISHED + QUEUED}",
    ],
    "Queues": ["queues?limit=25", "analytics?minutes=60&days=1", "analytics?queue=queue-1"],
    "Dead letters": ["dlq", "dlq?job=job-1"],
    "Workers": ["workers", "worker-samples", "worker-samples?minutes=1440", "workers/1/runs"],
}

ROWS = [Row(f"{page}: the slowest call's p95", page, " ms", "under", 100) for page in PAGES]


def measure(trials):
    with stack(trials) as ours, rest_client(ours) as http:
        seed(ours)
        return {page: max(_p95(http, path) for path in paths) for page, paths in PAGES.items()}


def rest_client(ours):
    headers = {"Authorization": f"Bearer {ours.token}"}
    return httpx.Client(base_url=f"{ours.url}/api/v1/", headers=headers, trust_env=False)


def _p95(http, path):
    times = [http.get(path).raise_for_status().elapsed.total_seconds() for _ in range(CALLS)]
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1] * 1000
    print(f"{p95:7.1f} ms  {path}", file=sys.stderr)
    return p95


def seed(ours, finished=FINISHED, queued=QUEUED):
    """A week of finished runs with their attempts and counters, a backlog, and a sampled fleet.

    One run in 100 is a dead letter, and one in 1,000 was cancelled.
    """
    jobs = [
        ours.client.jobs.create(
            {"name": f"job-{number}", "handler": "noop", "queue": f"queue-{number % QUEUES}"}
        )
        for number in range(JOBS)
    ]
    job_id = f"(ARRAY[{', '.join(job.id for job in jobs)}])[n % {JOBS} + 1]"
    queue = f"'queue-' || n % {QUEUES}"
    _seed_fleet(ours.sql)
    at = f"to_timestamp({time.time()} - ({finished} - n) * {7 * 86400 / finished}::float8)"
    for first in range(1, finished + 1, _STEP):
        ours.sql(f"""
            WITH made AS (
                SELECT n, {job_id} AS job_id, {queue} AS queue, {at} AS at, CASE
                    WHEN n % 101 = 0 THEN 'dead_lettered' WHEN n % 1009 = 0 THEN 'cancelled'
                    ELSE 'succeeded' END AS status
                FROM generate_series({first}, {min(first + _STEP - 1, finished)}) AS n
            ), finished AS (
                INSERT INTO taskflow.finished_runs (
                    id, job_id, created_at, started_at, finished_at, attempt, priority, isolated,
                    unhandled, status, trigger, queue, payload
                )
                SELECT n, job_id, at, at, at + n % 900 * interval '1 ms', 1, 0, false,
                    false, status, 'manual', queue, '{{}}'
                FROM made
            ), attempted AS (
                INSERT INTO taskflow.attempts
                    (run_id, worker_id, started_at, finished_at, number, outcome)
                SELECT n, n % {WORKERS} + 1, at, at + n % 900 * interval '1 ms', 1,
                    replace(status, 'dead_lettered', 'failed')
                FROM made
            )
            INSERT INTO taskflow.counter_deltas (at, job_id, queue, counter, amount)
            SELECT at, job_id, queue, unnest(ARRAY['created', status]), amount FROM (
                SELECT date_trunc('minute', at) AS at, job_id, queue, status, count(*) AS amount
                FROM made GROUP BY 1, 2, 3, 4
            ) AS minutes
        """)
    ours.sql(f"""
        WITH queued AS (
            INSERT INTO taskflow.runs (id, job_id, priority, status, trigger, queue, route, payload)
            SELECT n, {job_id}, 0, 'queued', 'manual', {queue}, {queue} || '  noop', '{{}}'
            FROM generate_series({finished + 1}, {finished + queued}) AS n
            RETURNING job_id, queue
        )
        INSERT INTO taskflow.counter_deltas (at, job_id, queue, counter, amount)
        SELECT now(), job_id, queue, 'created', count(*) FROM queued GROUP BY 2, 3
    """)
    ours.sql(f"SELECT setval('taskflow.runs_id_seq', {finished + queued})")
    # The server folds them.
    while ours.sql("SELECT EXISTS (SELECT FROM taskflow.counter_deltas)"):
        time.sleep(0.2)
    ours.sql("VACUUM ANALYZE")


def _seed_fleet(sql):
    sql(f"""
        INSERT INTO taskflow.workers (name, host, pid, queues, concurrency, lease_ms)
        SELECT 'host:' || n, 'host', n, '{{}}', 10, 86400000 FROM generate_series(1, {WORKERS}) AS n
    """)
    sql("""
        INSERT INTO taskflow.worker_samples (worker_id, at, cpu_percent, memory_bytes)
        SELECT id, now() - n * interval '15 s', n % 100, 1e8
        FROM taskflow.workers, generate_series(1, 5760) AS n
    """)
