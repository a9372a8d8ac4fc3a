"""Counts of runs, now and over time."""

from datetime import datetime

from taskflow.domain.documents import View
from taskflow.domain.runs import RunStatus


class Bucket(View):
    at: datetime
    created: int = 0
    succeeded: int = 0
    retried: int = 0
    dead_lettered: int = 0
    cancelled: int = 0


class Analytics(View):
    counts: dict[RunStatus, int]
    per_minute: list[Bucket]
    daily: list[Bucket]
