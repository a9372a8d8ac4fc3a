"""Definitions as files."""

from typing import Any

import msgspec

from taskflow.domain.files.changes import Applied
from taskflow.domain.files.manifest import Manifest
from taskflow.domain.files.text import Format, check_size
from taskflow.domain.payloads import check_value
from taskflow.sdk.client.transport import Resource


class Files(Resource):
    def export(self, form: Format = "yaml") -> str:
        """Every job, schedule and queue, without the values of secrets."""
        return self._http.get("export", bytes, format=form).decode()

    def apply(
        self,
        file: bytes | str | Manifest | dict[str, Any],
        *,
        dry_run: bool = False,
        start_paused: bool = False,
    ) -> Applied:
        """All or nothing. `file` is what a file holds, not its path."""
        if not isinstance(file, bytes):
            check_value(file, "")
            file = file.encode() if isinstance(file, str) else msgspec.json.encode(file)
        # The server would hang up in the middle of the upload.
        check_size(file)
        query = {"dryRun": dry_run, "startPaused": start_paused}
        return self._http.send("POST", "import", Applied, msgspec.Raw(file), query=query)
