"""The users: they define jobs and enqueue runs over REST, and note every answer that they get."""

import asyncio
import contextlib
import itertools
import time
from datetime import UTC, datetime, timedelta

import httpx
import msgspec

from taskflow.infrastructure.instances import local_server
from tests.chaos import rules
from tests.chaos.evidence import Request, Wish
from tests.chaos.ledger import SCRIPT, Writer
from tests.support.mock_http import Answer
from tests.support.rest import bearer

_BULK = 2500
_MOST_BACKLOG = 20_000
_INSIST_SECONDS = 120
_JOBS = ("async", "plain", "http", "command", "narrow", "keyed", "paced")
_FOR_EVER = 10**6


class Traffic:
    def __init__(self, cluster, records, evidence, client):
        self._cluster = cluster
        self._records = records
        self._evidence = evidence
        self._client = client
        self._turns = itertools.count()
        self.accepted = 0
        self.quota = 0
        """Bulk runs are sent until so many runs have been accepted."""
        self.is_over = False

    async def set_up(self, endpoint):
        folder = self._cluster.folder
        self._client.headers.update(bearer(local_server(self._cluster.settings.home)[1]))
        queue = {"name": rules.TIGHT_QUEUE, "maxParallel": rules.MAX_PARALLEL}
        await self._insist("POST", "queues", queue)
        retry = {"maxAttempts": rules.MAX_ATTEMPTS, "backoff": "fixed", "delayMs": 20}
        shared = {"queue": rules.TIGHT_QUEUE, "retry": retry, "timeoutMs": 3_600_000}
        for name, config in {
            "http": {"url": endpoint.on("/", _answering(Writer(folder)))},
            "command": {"command": SCRIPT, "shell": True, "dir": str(folder)},
        }.items():
            job = {"name": name, "handler": name, "config": config}
            await self._insist("POST", "jobs", job | shared)
        start = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=1)
        self._evidence.scheduled_from = start
        for job, (_, schedule) in rules.SCHEDULES.items():
            await self._insist("PUT", f"jobs/{job}/schedule", {**schedule, "startAt": start})
        [first] = await self.enqueue([Wish("async")])
        await self.finished(first, 30)

    async def pause_schedules(self):
        self._evidence.scheduled_until = datetime.now(UTC)
        for job in rules.SCHEDULES:
            await self._insist("POST", f"jobs/{job}/schedule/pause", None)

    async def send_bulk(self, chance):
        while not self.is_over:
            if self.accepted < self.quota and self._records.backlog < _MOST_BACKLOG:
                await self.enqueue([Wish("bulk")] * _BULK, insist=chance.random() < 0.5)
            await asyncio.sleep(0.05)

    async def send_variety(self, chance):
        """In bursts, which press on the limits."""
        for job in itertools.cycle(_JOBS):
            if self.is_over:
                return
            wishes = [_some_run(job, chance) for _ in range(chance.choice([1, 4, 10]))]
            await self.enqueue(wishes, insist=chance.random() < 0.5)
            await asyncio.sleep(0.25)

    async def send_workflows(self, chance):
        """A step, a batch that waits for it, and a last step. Some have a run that cannot win."""
        while not self.is_over:
            first = len(self._evidence.wishes) + 1
            size = chance.randint(1, 12)
            head, batch = range(first, first + 1), range(first + 1, first + 1 + size)
            wishes = [Wish("step", seconds=0.05)]
            for _ in batch:
                failures = chance.choice([0] * 20 + [1, _FOR_EVER])
                wishes.append(Wish("step", failures, chance.random() / 10, 3, after=head))
            wishes.append(Wish("step", after=batch))
            request = self._note(wishes)
            payloads = [self._body(tag)["payload"] for tag in request.tags]
            steps = [
                {"name": "a", "payload": payloads[0]},
                {"name": "b", "payloads": payloads[1:-1], "after": ["a"], "maxAttempts": 3},
                {"name": "c", "payload": payloads[-1], "after": ["b"]},
            ]
            workflow = {"name": "chaos", "steps": [{"job": "step", **step} for step in steps]}
            await self._submit(request, "workflows", workflow, chance.random() < 0.5)
            await asyncio.sleep(1)

    async def enqueue(self, wishes, insist=True):
        """They are of one job. Returns their IDs, if it learns them."""
        request = self._note(wishes)
        runs = [*map(self._body, request.tags)]
        path = f"jobs/{wishes[0].job}/runs"
        path, body = (f"{path}/bulk", {"runs": runs}) if runs[1:] else (path, runs[0])
        if answer := await self._submit(request, path, body, insist):
            request.run_ids = [*map(int, answer.get("ids") or [answer["id"]])]
        return request.run_ids

    async def finished(self, run_id, seconds):
        with contextlib.suppress(httpx.TransportError):
            path = f"runs/{run_id}/result?waitMs={round(seconds * 1000)}"
            await self._call("GET", path, None, timeout=seconds + 1)

    def _note(self, wishes):
        known = self._evidence.wishes
        request = Request(range(len(known) + 1, len(known) + 1 + len(wishes)))
        known.update(zip(request.tags, wishes, strict=True))
        self._evidence.requests.append(request)
        return request

    def _body(self, tag):
        wish = self._evidence.wishes[tag]
        if wish.job in ("bulk", "straggler"):
            return {"payload": {"tag": tag}}
        payload = {"tag": tag, "failures": wish.failures, "seconds": round(wish.seconds, 3)}
        return {
            "payload": payload if wish.key is None else {**payload, "key": wish.key},
            "maxAttempts": wish.max_attempts,
            **({"delayMs": wish.delay_ms} if wish.delay_ms else {}),
            **({"host": wish.host} if wish.host else {}),
        }

    async def _submit(self, request, path, body, insist):
        """Either once, or with an idempotency key until it is answered."""
        answer = None
        if insist:
            key = {"Idempotency-Key": str(request.tags.start)}
            answer = await self._insist("POST", path, body, headers=key)
        else:
            try:
                answer = await self._call("POST", path, body)
            except httpx.ConnectError:
                request.answer = "refused"
            except httpx.TransportError:
                pass
        if answer:
            request.answer = "accepted"
            self.accepted += len(request.tags)
        return answer

    async def _insist(self, method, path, body, **options):
        deadline = time.monotonic() + _INSIST_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                if answer := await self._call(method, path, body, **options):
                    return answer
            await asyncio.sleep(0.1)
        raise TimeoutError(f"no server took {method} {path} in {_INSIST_SECONDS} s")

    async def _call(self, method, path, body, **options):
        """To each server in turn. None stands for an answer that says nothing of the outcome."""
        urls = [server.url for server in self._cluster.servers if server.url]
        if not urls:
            raise httpx.ConnectError("both servers are down")
        url = f"{urls[next(self._turns) % len(urls)]}/api/v1/{path}"
        content = body and msgspec.json.encode(body)
        response = await self._client.request(method, url, content=content, **options)
        if response.is_success:
            return response.json()
        complaint = f"{method} {path} was answered {response.status_code}: {response.text}"
        if response.is_client_error:
            raise RuntimeError(complaint)
        if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
            self._evidence.surprises.append(complaint)
        return None


def _some_run(job, chance):
    return Wish(
        job,
        failures=chance.choice([0, 0, 0, 0, 0, 1, 2]),
        seconds=chance.choice([0, 0.02, 0.1, 1 if job == "async" else 0.2]),
        max_attempts=1 if chance.random() < 0.2 else rules.MAX_ATTEMPTS,
        key=chance.randrange(4) if job == "keyed" else None,
        delay_ms=chance.choice([0, 0, 0, 300]),
    )


def _answering(ledger):
    def answer(request):
        payload, headers = request.json(), request.headers
        attempt = headers["taskflow-run-id"], headers["taskflow-attempt"], payload["tag"]
        ledger.note("start", *attempt)
        time.sleep(payload["seconds"])
        return Answer(200 if ledger.end(*attempt, payload["failures"]) else 500)

    return answer
