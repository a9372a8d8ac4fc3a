"""A small application, whose tests show `taskflow.testing`. Run `pytest` in this folder."""

import os
from datetime import date

from taskflow import App, Context, PermanentError, Snooze

app = App()


@app.job(queue="mail", retry_delay="1h")
async def send_invoice(ctx: Context, invoice_id: int, due: date | None = None) -> str:
    if invoice_id < 0:
        raise PermanentError("no such invoice")
    if os.environ.get("MAIL_IS_FLAKY") and ctx.attempt == 1:
        raise ConnectionError("the mail server is down")
    return f"sent {invoice_id}"


@app.job
def bill(ctx: Context, invoice_ids: list[int]) -> None:
    if not invoice_ids:
        raise Snooze("10m")
    for done, invoice_id in enumerate(invoice_ids, start=1):
        if ctx.cancelled:
            ctx.log("stopped before %d", invoice_id)
            return
        send_invoice.enqueue_sync(invoice_id)
        ctx.progress(done, len(invoice_ids))


@app.job(every="1s")
async def poll() -> None:
    pass
