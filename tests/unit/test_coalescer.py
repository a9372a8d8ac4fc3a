import asyncio
import contextvars

from hypothesis import given
from hypothesis import strategies as st

from taskflow import Unavailable
from taskflow.application.coalescer import Coalescer


class Store:
    """Doubles numbers, refuses a batch with a negative one, and can be held up."""

    def __init__(self, error=ValueError):
        self.batches = []
        self.called = asyncio.Event()
        self.open = asyncio.Event()
        self.open.set()
        self._error = error

    async def send(self, items):
        self.batches.append(items)
        self.called.set()
        await self.open.wait()
        if min(items) < 0:
            raise self._error("refused")
        return [2 * item for item in items]


async def held_up(**options):
    """A coalescer whose first send, of item 0, is in flight."""
    store = Store()
    store.open.clear()
    coalescer = Coalescer(store.send, **{"batch_size": 100, "capacity": 100} | options)
    coalescer.post(0)
    await store.called.wait()
    return store, coalescer


async def submit_all(store, items, batch_size=100, capacity=100):
    coalescer = Coalescer(store.send, batch_size=batch_size, capacity=capacity)
    return await asyncio.gather(*map(coalescer.submit, items), return_exceptions=True)


@given(st.lists(st.integers(-2, 20)), st.integers(1, 8), st.integers(1, 20))
def test_each_caller_gets_its_own_reply_and_a_bad_item_fails_alone(items, size, capacity):
    store = Store()
    replies = asyncio.run(submit_all(store, items, size, capacity))
    seen = ["refused" if isinstance(reply, ValueError) else reply for reply in replies]
    assert seen == ["refused" if item < 0 else 2 * item for item in items]
    stored = [item for batch in store.batches if min(batch) >= 0 for item in batch]
    assert stored == [item for item in items if item >= 0]
    assert all(len(batch) <= size for batch in store.batches)


async def test_it_sends_at_once_when_idle_and_gathers_meanwhile():
    store, coalescer = await held_up()
    for item in (1, 2, 3):
        coalescer.post(item)
    store.open.set()
    await coalescer.flush()
    assert store.batches == [[0], [1, 2, 3]]


async def test_a_batch_that_may_have_been_written_is_not_sent_again():
    store = Store(Unavailable)
    assert {type(reply) for reply in await submit_all(store, [1, -1, 2])} == {Unavailable}
    assert store.batches == [[1, -1, 2]]


async def test_callers_wait_while_it_is_full():
    store, coalescer = await held_up(capacity=1)
    waiting = [asyncio.create_task(coalescer.submit(item)) for item in (1, 2)]
    await asyncio.sleep(0)
    store.open.set()
    assert await asyncio.gather(*waiting) == [2, 4]
    assert store.batches == [[0], [1], [2]]


async def test_a_caller_who_gives_up_does_not_harm_the_batch():
    store, coalescer = await held_up()
    impatient, patient = (asyncio.create_task(coalescer.submit(item)) for item in (1, 2))
    await asyncio.sleep(0)
    impatient.cancel()
    store.open.set()
    assert await patient == 4


async def test_a_refused_item_that_nobody_waits_for_is_reported():
    refused = []
    store, coalescer = await held_up(on_rejected=lambda item, _: refused.append(item))
    for item in (1, -1, 2):
        coalescer.post(item)
    store.open.set()
    await coalescer.flush()
    assert refused == [-1]


async def test_the_send_does_not_run_in_a_callers_context():
    transaction = contextvars.ContextVar("transaction", default="none")
    transaction.set("the caller's")

    async def send(items):
        return [transaction.get()]

    assert await Coalescer(send, batch_size=1, capacity=1).submit(1) == "none"
