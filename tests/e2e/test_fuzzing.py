"""Schemathesis on every operation that the server describes. `make fuzz` is the long run."""

import asyncio
import contextlib
import json
import os
import shlex
import sys
from pathlib import Path

from taskflow.domain.attempts import Outcome
from taskflow.infrastructure.instances import local_server
from tests.support import by_hand
from tests.support.fleet import ROOT
from tests.support.rest import PASSWORD

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
SHORT = "--phases fuzzing --max-examples 2"


async def something_of_everything(services, api):
    """Values for path parameters and fields, by name."""
    await by_hand.define(services, retry={"maxAttempts": 1})
    runs = await by_hand.enqueue(services, 4)
    claims = await by_hand.claim(services, await by_hand.enlist(services), runs[:3])
    await by_hand.settle(services, claims[:1])
    await by_hand.settle(services, claims[1:2], Outcome.FAILED)
    scheduled = await api.job()
    await api.ok("PUT", f"jobs/{scheduled}/schedule", {"cron": "0 0 1 1 *"})
    await api.ok("POST", "users", {"email": "a@b.test", "password": PASSWORD, "role": "viewer"})
    await api.ok("POST", "workflows", {"name": "flow", "steps": [{"name": "a", "job": "job"}]})
    return {
        "group": [group["id"] for group in (await api.ok("GET", "dlq/groups"))["items"]],
        "email": ["a@b.test", "c@d.test"],
        "handler": ["noop", "echo", "http", "command"],
        "job": ["job", scheduled],
        "queue": ["default"],
        "run": [str(run) for run in runs],
        "step": ["a"],
        "user": await api.ids("users"),
        "worker": await api.ids("workers"),
        "workflow": await api.ids("workflows"),
    }


async def test_no_request_gets_a_5xx_or_an_answer_outside_the_schema(fleet, services, api):
    # With no worker, none of the commands and URLs that it makes up is ever run or called.
    fleet.server("--no-worker")
    url, token = local_server(fleet.settings.home)
    existing = await something_of_everything(services, api)
    streams = [
        f"--exclude-operation-id={operation['operationId']}"
        for path in (await api.document())["paths"].values()
        for operation in path.values()
        if "text/event-stream" in json.dumps(operation["responses"])
    ]
    command = [
        *(SCHEMATHESIS, "run", f"{url}/schema", f"--header=Authorization: Bearer {token}"),
        *(f"--checks={','.join(CHECKS)}", *streams, "--suppress-health-check=all"),
        *("--seed=1", "--generation-database=none", "--no-shrink", "--max-redirects=0"),
        *shlex.split(os.environ.get("FUZZ_OPTIONS", SHORT)),
    ]
    environment = os.environ | {
        "SCHEMATHESIS_HOOKS": str(ROOT / "tests/support/fuzz_hooks.py"),
        "FUZZ_EXISTING": json.dumps(existing),
        "NO_PROXY": "127.0.0.1",
    }

    fuzzer = await asyncio.create_subprocess_exec(*command, env=environment, cwd=fleet.folder)
    try:
        assert await fuzzer.wait() == 0
    finally:
        with contextlib.suppress(ProcessLookupError):
            fuzzer.kill()
