"""Jobs, and enqueuing their runs."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import msgspec

from taskflow.domain.documents import within
from taskflow.domain.jobs import Job, JobStatus
from taskflow.domain.payloads import encode_payload
from taskflow.domain.percentiles import Percentiles
from taskflow.domain.runs import Run, RunIds
from taskflow.sdk.client.transport import Resource, segment
from taskflow.sdk.options import Options, run_options


class Jobs(Resource):
    """`job` is a name or an ID. Definitions take the REST API's field names."""

    def create(self, definition: dict[str, Any]) -> Job:
        return self._http.post("jobs", Job, definition)

    def get(self, job: str) -> Job:
        return self._http.get(f"jobs/{segment(job)}", Job)

    def durations(self, job: str) -> Percentiles:
        """How long its latest runs took."""
        return self._http.get(f"jobs/{segment(job)}/durations", Percentiles)

    def update(self, job: str, patch: dict[str, Any]) -> Job:
        return self._http.send("PATCH", f"jobs/{segment(job)}", Job, patch)

    def remove(self, job: str) -> None:
        self._http.delete(f"jobs/{segment(job)}")

    def pause(self, job: str) -> Job:
        return self._http.post(f"jobs/{segment(job)}/pause", Job)

    def resume(self, job: str) -> Job:
        return self._http.post(f"jobs/{segment(job)}/resume", Job)

    def enqueue(
        self,
        job: str,
        payload: Any = msgspec.UNSET,
        *,
        idempotency_key: str | None = None,
        **options: Unpack[Options],
    ) -> Run:
        """Without a payload, the run gets the job's."""
        body = msgspec.to_builtins(run_options(**options))
        if payload is not msgspec.UNSET:
            body["payload"] = msgspec.Raw(encode_payload(payload))
        return self._http.post(f"jobs/{segment(job)}/runs", Run, body, idempotency_key)

    def enqueue_many(
        self,
        job: str,
        payloads: Iterable[Any],
        *,
        idempotency_key: str | None = None,
        **options: Unpack[Options],
    ) -> list[str]:
        """Up to 10,000 runs, all or none. Returns their IDs."""
        shared = msgspec.to_builtins(run_options(**options))
        runs = []
        for index, payload in enumerate(payloads):
            with within(f"runs[{index}]"):
                runs.append(shared | {"payload": msgspec.Raw(encode_payload(payload))})
        path = f"jobs/{segment(job)}/runs/bulk"
        return self._http.post(path, RunIds, {"runs": runs}, idempotency_key).ids

    def list(
        self,
        *,
        q: str | None = None,
        status: JobStatus | None = None,
        queue: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Job]:
        return self._http.items("jobs", Job, limit, q=q, status=status, queue=queue)
