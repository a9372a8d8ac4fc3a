"""What has to follow when runs finish. It commits with their outcomes, or not at all."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from taskflow.application.admission import Admission
from taskflow.application.catalog import Catalog, Plan
from taskflow.application.enqueuing import Enqueuing
from taskflow.application.orders import Order
from taskflow.application.progression import Progression
from taskflow.domain.http_calls import Endpoint
from taskflow.domain.runs import FINISHED, Overrides, RunOptions
from taskflow.domain.secrets import CALLBACK_SECRET
from taskflow.domain.settlement import Claim, Settlement
from taskflow.domain.workflows import step_of

CALLBACK_JOB_ID = 0


class Aftermath:
    def __init__(
        self, catalog: Catalog, enqueuing: Enqueuing, admission: Admission, progression: Progression
    ) -> None:
        self._progression = progression
        self._catalog = catalog
        self._enqueuing = enqueuing
        self._admission = admission

    def has_sequel(self, claim: Claim, plan: Plan) -> bool:
        """Whether its outcome needs a transaction. Most are a single statement."""
        callbacks = plan.policy_for(claim.queue, claim.overrides).callbacks
        return callbacks is not None or step_of(claim.overrides) is not None

    async def precede(self, claims: Iterable[Claim]) -> None:
        """In the transaction that is about to record their outcomes."""
        await self._progression.lock(claim.overrides for claim in claims)

    async def follow(self, settled: Sequence[Settlement], plans: Mapping[int, Plan]) -> None:
        """In the transaction that recorded these."""
        finished = [settlement for settlement in settled if settlement.status in FINISHED]
        if skipped := await self._progression.follow(finished):
            finished += skipped
            plans = await self._catalog.known_plans({s.claim.job_id for s in finished})
        kinds = {_kind(s.claim): s.claim for s in finished}
        # A batch has few kinds, and finding a run's policy costs a parse.
        calling = {
            kind
            for kind, claim in kinds.items()
            if plans[claim.job_id].policy_for(claim.queue, claim.overrides).callbacks
        }
        finished = [s for s in finished if _kind(s.claim) in calling]
        if orders := [order for s in finished if (order := _callback(s, plans[s.claim.job_id]))]:
            plan = (await self._catalog.known_plans([CALLBACK_JOB_ID]))[CALLBACK_JOB_ID]
            await self._enqueuing.add([(plan, order) for order in orders], "callback")

    def offer_slots(self, claims: Sequence[Claim], plans: Mapping[int, Plan]) -> None:
        """After the commit, which freed them."""
        for job_id, queue, slot in {
            (c.job_id, c.queue, c.slot) for c in claims if c.slot is not None
        }:
            self._admission.nudge(plans[job_id].gate_names(queue, slot))


def _kind(claim: Claim) -> tuple[int, str, str | None]:
    return claim.job_id, claim.queue, claim.overrides


def _callback(settlement: Settlement, plan: Plan) -> Order | None:
    claim, ending, status = settlement.claim, settlement.ending, settlement.status
    callbacks = plan.policy_for(claim.queue, claim.overrides).callbacks
    endpoint = callbacks.endpoint_for(status) if callbacks else None
    if endpoint is None:
        return None
    body = {
        "type": f"run.{status}",
        "timestamp": datetime.now(UTC),
        "runId": str(claim.run_id),
        "jobId": plan.job.id,
        "job": plan.job.name,
        "queue": claim.queue,
        "status": status,
        "attempt": claim.attempt,
        "result": msgspec.Raw(ending.result or "null"),
        "error": ending.report.error if ending.report else None,
    }
    own = Overrides(config=delivery_config(endpoint), title=f"run {claim.run_id}: {status}")
    return Order(RunOptions(), [msgspec.json.encode(body).decode()], own)


def delivery_config(endpoint: Endpoint) -> dict[str, object]:
    """Always signed: with the endpoint's secret, or else the installation's."""
    return {"signingSecret": f"${{secret:{CALLBACK_SECRET}}}", **msgspec.to_builtins(endpoint)}
