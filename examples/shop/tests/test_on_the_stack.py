import asyncpg
import pytest
from shop import bill, send_invoice

from taskflow import RunFailed


def test_billing_gets_through_a_flaky_mail_server(taskflow_stack, monkeypatch):
    monkeypatch.setenv("MAIL_IS_FLAKY", "1")
    bill.enqueue_sync([1, 2])

    runs = taskflow_stack.drain_sync()

    assert [(run.job, run.status, run.attempt) for run in runs] == [
        ("bill", "succeeded", 1),
        ("send_invoice", "succeeded", 2),
        ("send_invoice", "succeeded", 2),
    ]


async def test_delays_transactions_and_failures(taskflow_stack):
    later = await send_invoice.with_options(delay="1d").enqueue(1)
    connection = await asyncpg.connect(taskflow_stack.database_url)
    await connection.execute("BEGIN")
    await send_invoice.with_options(connection=connection).enqueue(2)
    await connection.execute("ROLLBACK")
    await connection.close()
    assert [run.status for run in await taskflow_stack.drain()] == ["delayed"]

    await taskflow_stack.drain(delayed=True)
    assert await later.result() == "sent 1"

    await send_invoice.enqueue(-1)
    with pytest.raises(RunFailed, match="no such invoice"):
        await taskflow_stack.drain()

    await bill.enqueue([])
    with pytest.raises(TimeoutError, match="of bill is"):
        await taskflow_stack.drain("200ms", delayed=True)
