"""The loops that every server and every worker runs. There is no leader."""

from taskflow.bootstrap.alerts import alert_loops
from taskflow.bootstrap.services import Services
from taskflow.infrastructure.postgres.alert_store import PostgresIncidents
from taskflow.infrastructure.postgres.pruning import PostgresPruning
from taskflow.runtime.loops import Loop
from taskflow.runtime.maintenance import maintenance_loops
from taskflow.runtime.scheduler import Scheduler


def background_loops(services: Services) -> list[Loop]:
    return [
        *services.relay.loops(),
        *Scheduler(services.schedule_store, services.ticking, services.transport).loops(),
        Loop("expiry", services.intervening.expire, 2),
        Loop("stalled sessions", services.database.end_stalled_sessions, 5),
        *alert_loops(services),
        Loop("replays", services.replays.advance, 1),
        *maintenance_loops(
            services.recovery,
            services.counters,
            PostgresPruning(services.database),
            chores=[
                services.jobs.finish_removals,
                PostgresIncidents(services.database).prune,
                services.counters.prune,
                services.exclusive_keys.prune,
                services.ledger.prune,
                services.replay_store.prune,
                services.throttle.prune,
                services.workers.prune,
                services.writer.forget_old_keys,
            ],
        ),
    ]
