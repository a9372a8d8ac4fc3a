"""Makes the OpenAPI document say what the API really does."""

from importlib.metadata import version
from typing import Any

from litestar import MediaType
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import (
    Components,
    OpenAPIType,
    Schema,
    SecurityScheme,
)
from litestar.plugins import OpenAPISchemaPlugin
from msgspec import Raw

from taskflow.api.rest.problems import MEDIA_TYPE

_TEXT = Schema(type=OpenAPIType.STRING)
_PROBLEM = Schema(
    type=OpenAPIType.OBJECT,
    required=["type", "title", "status", "detail"],
    properties={
        "type": _TEXT,
        "title": _TEXT,
        "status": Schema(type=OpenAPIType.INTEGER),
        "detail": _TEXT,
        "field": _TEXT,
    },
)


class AnyJson(OpenAPISchemaPlugin):
    @staticmethod
    def is_plugin_supported_type(value: Any) -> bool:
        return value is Raw

    def to_openapi_schema(self, field_definition: Any, schema_creator: Any) -> Schema:
        return Schema(description="Any JSON value.")


class _Document(JsonRenderPlugin):
    def render(self, request: Any, openapi_schema: dict[str, Any]) -> bytes:
        """Errors are problem documents, not Litestar's own 400."""
        problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for path in openapi_schema["paths"].values():
            for operation in path.values():
                operation["responses"].pop("400", None)
                operation["responses"]["default"] = {"description": "An error.", "content": problem}
        return super().render(request, openapi_schema)


def openapi_config() -> OpenAPIConfig:
    return OpenAPIConfig(
        title="TaskFlow",
        version=version("taskflow-jobs"),
        use_handler_docstrings=True,
        operation_id_creator=lambda handler, *_: handler.handler_name,
        render_plugins=[_Document(path=["/", "/openapi.json"], media_type=MediaType.JSON)],
        components=Components(
            schemas={"Problem": _PROBLEM},
            security_schemes={"bearer": SecurityScheme(type="http", scheme="bearer")},
        ),
    )
