"""Limits on requests. Each server counts in memory, and `share` adds the counts up."""

import ipaddress
import math
from collections import Counter
from time import time

from taskflow.application.ports.users import Throttle
from taskflow.domain.errors import Throttled
from taskflow.domain.users import Actor

# Minutes of the clock, so that servers agree on a window without asking each other.
WINDOW = 60
SHARE_INTERVAL = 1
# Further addresses share one allowance, so that a flood of them cannot fill the memory.
_MOST_ADDRESSES = 10_000


class RateLimits:
    """Limits are requests a minute, and 0 is none. A refused request is not counted."""

    def __init__(self, throttle: Throttle, per_credential: int, per_address: int) -> None:
        self._throttle = throttle
        self._per_credential = per_credential
        self._per_address = per_address
        self._window = 0
        self._totals: Counter[str] = Counter()
        self._unshared: Counter[str] = Counter()

    def count_credential(self, actor: Actor) -> None:
        self._count(actor.id, self._per_credential, "with one credential")

    def count_anonymous(self, address: str) -> None:
        """For a request that has no credential, or a bad one."""
        self._turn()
        caller = f"from {_network_of(address)}"
        if caller not in self._totals and len(self._totals) >= _MOST_ADDRESSES:
            caller = "from elsewhere"
        self._count(caller, self._per_address, "from one address without a valid credential")

    async def share(self) -> None:
        """One pass of a loop. If it fails, this server goes on limiting by what it knows."""
        window, counts, self._unshared = self._window, self._unshared, Counter()
        if not counts:
            return
        prefix = f"requests {window} "
        totals = await self._throttle.add(
            {prefix + caller: count for caller, count in counts.items()}, 2 * WINDOW
        )
        if window == self._window:
            for caller in counts:
                total = totals[prefix + caller] + self._unshared[caller]
                self._totals[caller] = max(self._totals[caller], total)

    def _count(self, caller: str, limit: int, whose: str) -> None:
        if not limit:
            return
        left = self._turn()
        if self._totals[caller] >= limit:
            wait = math.ceil(left)
            raise Throttled(
                f"more than {limit:,} requests a minute {whose}: try again in {wait} seconds", wait
            )
        self._totals[caller] += 1
        self._unshared[caller] += 1

    def _turn(self) -> float:
        """Begins a new window if it is time. Returns the seconds left in the current one."""
        window, spent = divmod(time(), WINDOW)
        if window != self._window:
            self._window, self._totals, self._unshared = int(window), Counter(), Counter()
        return WINDOW - spent


def _network_of(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return "an unknown address"
    if isinstance(parsed, ipaddress.IPv6Address):
        return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
    return address
