"""Writing inside an application's own transaction."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol


class CallersConnection(Protocol):
    async def fetch(self, sql: str, *arguments: Any) -> Sequence[Any]:
        """`sql` has `$1` parameters and returns rows. The driver's own errors pass through."""


class Borrowing(Protocol):
    def borrow(self, connection: CallersConnection) -> AbstractAsyncContextManager[bool]:
        """Store calls inside join the caller's transaction. Gives False if none is open."""
