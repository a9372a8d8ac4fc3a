"""Everything that goes wrong. Each fault heals what it broke, and returns whether it struck."""

import asyncio
import contextlib
import signal
from functools import partial

from redis.asyncio import Redis

from tests.chaos import processes
from tests.chaos.cluster import within
from tests.chaos.evidence import Wish
from tests.chaos.rules import DATABASE_TIMEOUT, LEASE
from tests.faults.ledger import Ledger

# How long a fault waits for its moment, which another fault may spoil.
_PATIENCE = 10
_MEMBERS = ("server", "supervisor", "worker")
_HELPERS = ("executor", "child", "fork-server", "reaper", "command")


def _a_while(chance):
    """Mostly a hiccup or else long enough to lose a lease, and sometimes just on the edge."""
    return chance.choice([0.2, 0.2, LEASE, LEASE + 2]) + chance.random()


@contextlib.contextmanager
def _frozen(victims):
    stopped = processes.send(signal.SIGSTOP, victims)
    try:
        yield stopped
    finally:
        processes.send(signal.SIGCONT, stopped)


@contextlib.asynccontextmanager
async def _alone_with(cluster, member):
    async with cluster.locks[member]:
        await member.ready()
        yield member
        await member.ready()


async def _victims(member, role, chance):
    """A worker is a supervisor with all that it started."""
    if role in _MEMBERS:
        return member.family()[: None if role == "worker" else 1]
    found = await within(
        _PATIENCE / 4, lambda: [p for p in member.family()[1:] if processes.role(p) == role]
    )
    return found and [chance.choice(found)]


def _member_with(role, cluster, chance):
    members = cluster.servers if role == "server" else cluster.workers
    return _alone_with(cluster, chance.choice(members))


async def kill(role, cluster, _traffic, chance):
    async with _member_with(role, cluster, chance) as member:
        if role in _MEMBERS:
            member.expect_exit()
        return cluster.kill(await _victims(member, role, chance))


async def freeze(role, cluster, _traffic, chance):
    seconds = _a_while(chance)
    async with _member_with(role, cluster, chance) as member:
        with _frozen(await _victims(member, role, chance)) as stopped:
            await asyncio.sleep(seconds if stopped else 0)
        return stopped


async def stop_worker(cluster, _traffic, chance):
    """It drains for a moment, then interrupts its runs."""
    async with _member_with("worker", cluster, chance) as worker:
        worker.expect_exit()
        return processes.send(signal.SIGTERM, worker.family()[:1])


async def late_result(cluster, traffic, _chance):
    """Freeze a worker until its run has started elsewhere, then let the old attempt end first."""
    gates = Ledger(cluster.folder)
    [run_id] = await traffic.enqueue([Wish("straggler")])
    try:
        starts = await within(_PATIENCE, lambda: gates.starts(run_id))
        owners = [
            w for w in cluster.workers for p in w.family() if starts and p.pid == starts[0].pid
        ]
        if not owners:
            return False
        async with _alone_with(cluster, owners[0]) as worker:
            with _frozen(worker.family()):
                has_moved = await within(LEASE + _PATIENCE, lambda: gates.starts(run_id)[1:])
                gates.open(f"{run_id}-{starts[0].attempt}")
            await within(_PATIENCE / 4, lambda: gates.ends(run_id))
            # A worker records outcomes in order, so after this one the late one has been tried.
            [marker] = await traffic.enqueue([Wish("async", host=worker.name)])
            await traffic.finished(marker, _PATIENCE)
            return has_moved
    finally:
        gates.open(str(run_id))


async def flush_redis(cluster, _traffic, _chance):
    async with cluster.locks[cluster.redis], Redis.from_url(cluster.redis.url) as redis:
        return await redis.flushall()


async def restart(name, cluster, traffic, chance):
    """SIGKILL, so Redis comes back empty and Postgres replays its log."""
    store = getattr(cluster, name)
    async with cluster.locks[store]:
        killed = cluster.kill(processes.family(store.pid))
        await asyncio.to_thread(store.kill)
        if store is cluster.redis:
            await traffic.enqueue([Wish("async")])  # At least this one is in no message.
        await asyncio.sleep(0.5 + chance.random())
        await asyncio.to_thread(store.start)
        return killed


async def kill_backend(cluster, _traffic, chance):
    """Postgres takes it for a crash: it ends every session and recovers, but does not exit."""
    async with cluster.locks[cluster.postgres]:
        backends = processes.family(cluster.postgres.pid)[1:]
        killed = backends and cluster.kill([chance.choice(backends)])
        await asyncio.sleep(1)
        return killed


async def freeze_store(name, cluster, _traffic, chance):
    store = getattr(cluster, name)
    async with cluster.locks[store]:
        with _frozen(processes.family(store.pid)) as stopped:
            await asyncio.sleep(_a_while(chance))
        return stopped


async def stall(store, cluster, _traffic, chance):
    """One member's connections stay open and never carry another byte."""
    async with _alone_with(cluster, chance.choice(cluster.proxied)) as member:
        member.proxies[store].go_silent()
        await asyncio.sleep(_a_while(chance))
        member.proxies[store].recover()
        return True


async def garble(cluster, _traffic, chance):
    """A claim or a settle loses its reply, or reaches Postgres after its sender gave up."""
    fault = chance.choice(["cut the reply", "swallow the reply", "hold the request"])
    marker = chance.choice([b"python:", b"succeeded"])
    async with _alone_with(cluster, cluster.proxied[-1]) as worker:
        trap = worker.proxies["database"].trap(fault, marker)
        has_sprung = await within(_PATIENCE / 4, trap.sprung.is_set)
        trap.sprung.set()
        if has_sprung and fault == "hold the request":
            await asyncio.sleep(DATABASE_TIMEOUT + chance.random())
        trap.released.set()
        return has_sprung


FAULTS = {
    **{f"kill-{role}": partial(kill, role) for role in _MEMBERS + _HELPERS},
    **{f"freeze-{role}": partial(freeze, role) for role in _MEMBERS + _HELPERS},
    "stop-worker": stop_worker,
    "late-result": late_result,
    "flush-redis": flush_redis,
    "kill-redis": partial(restart, "redis"),
    "freeze-redis": partial(freeze_store, "redis"),
    "stall-redis": partial(stall, "redis"),
    "kill-postgres": partial(restart, "postgres"),
    "kill-backend": kill_backend,
    "freeze-postgres": partial(freeze_store, "postgres"),
    "stall-postgres": partial(stall, "database"),
    "garble-postgres": garble,
}
