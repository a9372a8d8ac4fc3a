"""What each system's store says about its jobs.

`finished` is polled while a drain is timed, on the cores that the drain uses, so for every system
it is one round trip whose cost does not grow with the backlog. The counts are read afterwards.
"""

import json
import pickle


class PostgresLedger:
    def __init__(self, unfinished, successes):
        self.unfinished = unfinished
        self.successes = successes

    def waiting(self, trial):
        return trial.database.value(f"SELECT count(*) FROM {self.unfinished}")

    def finished(self, trial, jobs):
        # The newest row goes last, so the index finds it without passing the deleted ones.
        return trial.database.value(f"SELECT max(id) FROM {self.unfinished}") is None

    def succeeded(self, trial):
        return trial.database.value(f"SELECT count(*) FROM {self.successes}")


class BullMQLedger:
    def waiting(self, trial):
        return trial.redis.llen("bull:bench:wait")

    def finished(self, trial, jobs):
        return self.succeeded(trial) >= jobs

    def succeeded(self, trial):
        return trial.redis.zcard("bull:bench:completed")


class ArqLedger:
    def waiting(self, trial):
        return trial.redis.zcard("arq:queue")

    def finished(self, trial, jobs):
        # A job leaves the queue in the transaction that stores its result.
        return self.waiting(trial) == 0

    def succeeded(self, trial):
        return sum(pickle.loads(result)["s"] for result in values(trial.redis, "arq:result:*"))


class CeleryLedger:
    RESULTS = "celery-task-meta-*"

    def waiting(self, trial):
        return trial.redis.llen("celery")

    def finished(self, trial, jobs):
        # All keys but a handful are results, so they are only listed at the very end.
        return trial.redis.dbsize() >= jobs and len(trial.redis.keys(self.RESULTS)) >= jobs

    def succeeded(self, trial):
        results = values(trial.redis, self.RESULTS)
        return sum(json.loads(result)["status"] == "SUCCESS" for result in results)


def values(redis, pattern):
    keys = redis.keys(pattern)
    return redis.mget(keys) if keys else []
