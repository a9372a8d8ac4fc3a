"""Single enqueues over REST, beside a route that does nothing."""

import subprocess
import sys

from tests.bench.load import post_rate
from tests.bench.processes import running
from tests.bench.stack import stack
from tests.bench.targets import Row
from tests.bench.trial import ADAPTERS

CONNECTIONS = 64
BODY = b'{"payload":{"n":0}}'
EMPTY = "an empty Litestar route"

ROWS = [
    Row(
        f"REST enqueue with an API key, {CONNECTIONS} connections",
        "rest",
        "/s",
        "at least",
        0.5,
        EMPTY,
    ),
    Row("The same, each with a new Idempotency-Key", "idempotent", "/s", baseline=EMPTY),
]


def measure(trials):
    with running([sys.executable, ADAPTERS / "empty_route.py"], stdout=subprocess.PIPE) as empty:
        figures = {EMPTY: post_rate(f"{empty.stdout.readline().strip()}/empty", BODY, CONNECTIONS)}
    with stack(trials) as ours:
        ours.define("noop")
        key = ours.client.keys.create("bench", role="operator")
        url, headers = f"{ours.url}/api/v1/jobs/noop/runs", [f"Authorization: Bearer {key.token}"]
        figures["rest"] = post_rate(url, BODY, CONNECTIONS, headers)
        figures["idempotent"] = post_rate(url, BODY, CONNECTIONS, [*headers, "Idempotency-Key: {}"])
    return figures
