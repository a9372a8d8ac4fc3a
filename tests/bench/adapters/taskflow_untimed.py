"""The benchmark's app, in a worker that gathers no metrics. The product has no such switch."""

from taskflow_adapter import app

from taskflow.application.timings import Timings
from taskflow.infrastructure.postgres import execution_store

__all__ = ["app"]

for _name in ("started", "ended"):
    assert hasattr(Timings, _name)
    setattr(Timings, _name, lambda *_: None)

_column = f" {execution_store.WAITED},"
assert _column in execution_store.CLAIM
execution_store.CLAIM = execution_store.CLAIM.replace(_column, "")
