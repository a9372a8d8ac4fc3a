"""What the SDK does before it connects to anything."""

from datetime import datetime

import pytest
from msgspec import Raw
from msgspec.structs import replace

from taskflow import App, InvalidInput
from taskflow.domain.jobs import JobDefinition, redeclared
from taskflow.domain.retry import RetryOptions


async def invoice(number: int, note: str = "") -> str:
    """Send an invoice.

    At length.
    """
    return f"sent {number}"


async def test_a_job_is_still_a_plain_function():
    app = App()
    job = app.job(queue="mail", timeout="30s")(invoice)
    assert (await job(7), job.__name__) == ("sent 7", "invoice")
    definition = app.jobs["invoice"].definition
    assert (definition.timeout_ms, definition.description) == (30_000, "Send an invoice.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priority": 101}, "priority"),
        ({"timeout": "soon"}, "timeout"),
        ({"max_attempts": 0}, "maxAttempts"),
        ({"queue": "two words"}, "queue"),
        ({"name": "a/b"}, "name"),
        ({"retries": 3}, "no option 'retries'"),
    ],
)
def test_a_bad_option_is_refused_at_import(options, message):
    with pytest.raises((InvalidInput, TypeError), match=message):
        App().job(**options)(invoice)


def test_a_name_must_be_given_by_name_and_only_once():
    app = App()
    with pytest.raises(TypeError, match="name='bill'"):
        app.job("bill")
    app.job(invoice)
    with pytest.raises(InvalidInput, match="two jobs are named 'invoice'"):
        app.job(invoice)


async def test_wrong_arguments_are_refused_by_name():
    job = App().job(invoice)
    mistakes = {
        "payload.number: expected `int`": lambda: job.enqueue(number="7"),
        "payload.number: is required": job.enqueue,
        "payload.nmber: is not a known field": lambda: job.enqueue(7, nmber=1),
        "payload.note: contains a NUL": lambda: job.enqueue(7, "\0"),
        "number: is given twice": lambda: job.enqueue(7, number=7),
        r"runs\[1\].payload.number": lambda: job.enqueue_many([{"number": 1}, {}]),
        "runs: the limit is 10,000": lambda: job.enqueue_many([{"number": 1}] * 10_001),
        "run_at: needs a time zone": lambda: job.with_options(
            run_at=datetime.fromisoformat("2030-01-01")
        ),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(InvalidInput, match=message):
            await mistake()


def test_a_result_that_belies_its_annotation_is_named():
    app = App()
    app.job(invoice)
    with pytest.raises(InvalidInput, match="result: expected `str`, got `int`"):
        app.jobs["invoice"].signature.decode_result(Raw(b"7"))


def test_new_code_overrides_only_the_edits_that_it_touches():
    before = JobDefinition(name="a", handler="python:a", retry=RetryOptions(max_attempts=2))
    edited = replace(before, priority=5, retry=RetryOptions(max_attempts=9, delay_ms=50))
    after = replace(before, queue="mail", retry=RetryOptions(max_attempts=4))
    expected = replace(after, priority=5, retry=RetryOptions(max_attempts=4, delay_ms=50))
    assert redeclared(edited, before, after) == expected
