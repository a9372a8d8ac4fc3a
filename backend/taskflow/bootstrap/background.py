"""The loops that every server and every worker runs. There is no leader."""

from taskflow.bootstrap.alerts import alert_loops
from taskflow.bootstrap.services import Services
from taskflow.runtime.loops import Loop
from taskflow.runtime.maintenance import maintenance_loops
from taskflow.runtime.scheduler import Scheduler


def background_loops(services: Services) -> list[Loop]:
    return [
        *services.relay.loops(),
        *Scheduler(
            services.schedule_store, services.ledger, services.ticking, services.transport
        ).loops(),
        Loop("expiry", services.runs.expire, 1),
        Loop("exclusive keys", services.exclusive_keys.prune, 600),
        Loop("stalled sessions", services.database.end_stalled_sessions, 5),
        *alert_loops(services),
        Loop("replays", services.replays.advance, 1),
        Loop("old replays", services.replay_store.prune, 600),
        *maintenance_loops(
            services.recovery,
            services.counters,
            services.writer,
            services.workers,
            services.throttle,
        ),
    ]
