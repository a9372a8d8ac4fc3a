"""Testing an application's jobs: with no servers, or on the real stack."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from taskflow.testing.calling import FakeContext
    from taskflow.testing.capturing import Captured, CapturedRun, capture
    from taskflow.testing.stack import Stack
else:
    _HOMES = {"FakeContext": "calling", "Stack": "stack"}

    # Loaded on use: pytest imports this package in every project that has TaskFlow installed.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'taskflow.testing' has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'capturing')}"), name)


__all__ = ["Captured", "CapturedRun", "FakeContext", "Stack", "capture"]
