"""Definitions as files."""

from dataclasses import dataclass
from typing import Annotated

from litestar import MediaType, Response, get, post
from litestar.openapi.spec import (
    OpenAPIMediaType,
    OpenAPIResponse,
    Operation,
    Reference,
    RequestBody,
)
from litestar.params import QueryParameter

from taskflow.api.rest.request import Call
from taskflow.domain.files.changes import Applied
from taskflow.domain.files.manifest import Manifest
from taskflow.domain.files.text import MAX_FILE_BYTES, Format

_MEDIA_TYPES = {"json": MediaType.JSON.value, "yaml": "application/yaml"}
_FILE = {
    media_type: OpenAPIMediaType(Reference("#/components/schemas/Manifest"))
    for media_type in _MEDIA_TYPES.values()
}


@dataclass
class _GivesFile(Operation):
    def __post_init__(self) -> None:
        self.responses = {"200": OpenAPIResponse("The file.", content=_FILE)}


@dataclass
class _TakesFile(Operation):
    def __post_init__(self) -> None:
        self.request_body = RequestBody(_FILE)


@get("/export", operation_class=_GivesFile)
async def export_definitions(
    request: Call, form: Annotated[Format, QueryParameter(name="format")] = "json"
) -> Response[Manifest]:
    """Every job, schedule and queue, without the values of secrets."""
    return Response(
        await request.use.exporting.export(request.user, form),  # type: ignore[arg-type]
        media_type=_MEDIA_TYPES[form],
        headers={"Content-Disposition": f'attachment; filename="taskflow.{form}"'},
    )


@post("/import", status_code=200, operation_class=_TakesFile, request_max_body_size=MAX_FILE_BYTES)
async def import_definitions(
    request: Call,
    dry_run: Annotated[bool, QueryParameter(name="dryRun")] = False,
    start_paused: Annotated[
        bool, QueryParameter(name="startPaused", description="Pause the jobs that it creates.")
    ] = False,
) -> Applied:
    """Apply a file, all or nothing: an export, in JSON or YAML, or one of TaskQ's.

    The body is the file as it is, under any `Content-Type`.
    """
    return await request.use.applying.apply(
        request.user, await request.body(), dry_run=dry_run, start_paused=start_paused
    )


handlers = [export_definitions, import_definitions]
