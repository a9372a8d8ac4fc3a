"""Commands that are sent to a queue, with no job defined for them."""

from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import msgspec

from taskflow.domain.documents import without_nones
from taskflow.domain.jobs import DEFAULT_QUEUE
from taskflow.domain.runs import Run, RunIds
from taskflow.sdk.client.transport import Resource, segment
from taskflow.sdk.options import Options, run_options


class CommandOptions(Options, total=False):
    shell: bool | None
    dir: str | None
    caller_dir: str | None
    env: dict[str, str] | None
    stdin: str | None


_OWN_FIELDS = {
    "shell": "shell",
    "dir": "dir",
    "caller_dir": "callerDir",
    "env": "env",
    "stdin": "stdin",
}


class Commands(Resource):
    """`args` is a program and its arguments, or the values for the queue's template."""

    def run(
        self,
        args: Sequence[str],
        *,
        idempotency_key: str | None = None,
        **options: Unpack[CommandOptions],
    ) -> Run:
        path, shared = _request(dict(options))
        return self._http.post(path, Run, shared | {"args": args}, idempotency_key)

    def run_many(
        self,
        commands: Iterable[Sequence[str]],
        *,
        idempotency_key: str | None = None,
        **options: Unpack[CommandOptions],
    ) -> list[str]:
        """Up to 10,000 runs, all or none. Returns their IDs."""
        path, shared = _request(dict(options))
        body = {"runs": [shared | {"args": args} for args in commands]}
        return self._http.post(f"{path}/bulk", RunIds, body, idempotency_key).ids


def _request(options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    path = f"queues/{segment(options.pop('queue', None) or DEFAULT_QUEUE)}/commands"
    own = {field: options.pop(name, None) for name, field in _OWN_FIELDS.items()}
    return path, msgspec.to_builtins(run_options(**options)) | without_nones(own)
