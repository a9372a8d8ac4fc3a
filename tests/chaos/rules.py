"""What the installation is told, and so what the checker holds it to."""

# So many that no run of bad luck dead-letters a run.
MAX_ATTEMPTS = 1000
LEASE = 2
DATABASE_TIMEOUT = 3

CONCURRENCY = 2
RATE_COUNT, RATE_SECONDS = 6, 0.5
# HTTP calls and commands share this queue.
TIGHT_QUEUE, MAX_PARALLEL = "tight", 3

# By job: the milliseconds from one tick to the next, and the schedule.
SCHEDULES = {
    "tick_all": (200, {"everyMs": 200, "overlap": "allow", "catchUp": "all"}),
    "tick_latest": (100, {"everyMs": 100, "overlap": "skip", "catchUp": "latest"}),
    "tick_cron": (1000, {"cron": "* * * * * *", "overlap": "queue", "catchUp": "none"}),
}
