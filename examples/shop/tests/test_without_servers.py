from datetime import UTC, date, datetime

import pytest
from shop import bill, send_invoice
from sqlalchemy.orm import Session

from taskflow import InvalidInput, Snooze, Unavailable
from taskflow.testing import FakeContext


async def test_what_was_enqueued(taskflow_enqueued):
    await send_invoice.with_options(delay="5m", idempotency_key="k").enqueue(7, date(2030, 1, 2))
    await send_invoice.enqueue_many([{"invoice_id": 8}, {"invoice_id": 9}])

    taskflow_enqueued.assert_enqueued(send_invoice, {"invoice_id": 7}, delay=300, queue="mail")
    taskflow_enqueued.assert_enqueued(send_invoice, {"due": date(2030, 1, 2)}, idempotency_key="k")
    taskflow_enqueued.assert_enqueued(send_invoice, times=3)
    taskflow_enqueued.assert_not_enqueued(send_invoice, {"invoice_id": 8}, delay="5m")
    taskflow_enqueued.assert_not_enqueued(bill)
    with pytest.raises(
        AssertionError, match=r"found 0. Enqueued:\n  send_invoice \{'invoice_id': 7"
    ):
        taskflow_enqueued.assert_enqueued(send_invoice, priority=1)
    with pytest.raises(LookupError, match="'invoice'"):
        taskflow_enqueued.assert_not_enqueued(send_invoice, {"invoice": 7})


def test_it_joins_the_transaction(taskflow_enqueued):
    session = Session()
    run = send_invoice.with_options(connection=session).enqueue_sync(7)
    send_invoice.enqueue_many_sync([{"invoice_id": 8}])

    assert taskflow_enqueued.matching(send_invoice, connection=session) == taskflow_enqueued[:1]
    with pytest.raises(Unavailable, match="taskflow_stack"):
        run.result_sync()


def test_arguments_are_still_checked(taskflow_enqueued):
    with pytest.raises(InvalidInput, match="invoice_id"):
        send_invoice.enqueue_sync("seven")
    assert taskflow_enqueued == []


def test_billing_stops_when_cancelled(taskflow_enqueued):
    ctx = FakeContext()
    ctx.cancel(after_checks=2)
    bill(ctx, [1, 2, 3])

    assert [run.arguments["invoice_id"] for run in taskflow_enqueued] == [1, 2]
    assert [(report.done, report.total) for report in ctx.reports] == [(1, 3), (2, 3)]
    assert ctx.logs == ["stopped before 3"]


def test_billing_waits_for_invoices():
    with pytest.raises(Snooze) as snoozed:
        bill(FakeContext(), [])
    assert snoozed.value.delay_ms == 600_000


def test_the_context_says_what_it_was_given():
    tick = datetime(2030, 1, 2, tzinfo=UTC)
    ctx = FakeContext(run_id=9, job="bill", attempt=3, tick=tick)
    assert (ctx.run_id, ctx.job, ctx.attempt, ctx.failures, ctx.tick) == ("9", "bill", 3, 2, tick)
