import asyncio

import pytest

from taskflow.application.streaming import Batch, enqueue_in_order
from taskflow.domain.errors import InvalidInput, Unavailable


class Store:
    """A run is a number, and its own ID."""

    def __init__(self, refuses=None, error=None):
        self.commits, self.accepted, self.calls, self.read = [], 0, 0, 0
        self._refuses, self._error = refuses, error

    async def commit(self, batch):
        self.calls += 1
        await asyncio.sleep(0)
        if self._refuses in batch.runs:
            raise self._error
        self.commits.append(batch.runs)
        return batch.runs

    async def take(self, batches):
        async for count, _ in enqueue_in_order(self._stream(batches), self.commit):
            self.accepted += count

    async def _stream(self, batches):
        for batch in batches:
            if isinstance(batch, Exception):
                raise batch
            self.read += 1
            yield batch


def singles(count):
    return [Batch("job", [n], None, 1) for n in range(count)]


async def test_only_neighbours_of_one_job_without_keys_share_a_commit():
    store = Store()
    kinds = [("a", None), ("a", None), ("b", None), ("b", "k"), ("b", "k"), ("b", None)]
    await store.take([Batch(job, [n], key, 1) for n, (job, key) in enumerate(kinds)])
    assert (store.commits, store.accepted) == ([[0, 1], [2], [3], [4], [5]], 6)


@pytest.mark.parametrize("bad", range(7))
async def test_exactly_the_batches_before_a_refused_one_are_accepted(bad):
    refused, unreadable = Store(bad, InvalidInput("payload", "is bad")), Store()
    with pytest.raises(InvalidInput):
        await refused.take(singles(7))
    with pytest.raises(InvalidInput):
        await unreadable.take([*singles(bad), InvalidInput("job", "is required"), *singles(2)])
    for store in (refused, unreadable):
        assert [run for runs in store.commits for run in runs] == list(range(bad))
        assert store.accepted == bad


async def test_a_commit_that_may_have_been_applied_is_not_repeated_and_reading_is_bounded():
    store = Store(0, Unavailable("no answer"))
    with pytest.raises(Unavailable):
        await store.take(singles(20_000))
    assert store.calls == 1
    assert store.read <= 4000
