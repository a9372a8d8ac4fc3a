"""Jobs that open a span of their own, and leave the set-up of tracing to the worker."""

import os

from opentelemetry import trace

from taskflow import App

app = App()
tracer = trace.get_tracer(__name__)


@app.job
async def on_the_loop() -> None:
    tracer.start_span("inside on_the_loop").end()


@app.job
def in_a_child() -> None:
    tracer.start_span("inside in_a_child").end()


@app.job(max_attempts=1)
def crashes() -> None:
    os._exit(3)
