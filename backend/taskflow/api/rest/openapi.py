"""Makes the OpenAPI document say what the API really does."""

from importlib.metadata import version
from typing import Any, get_origin

import msgspec
from litestar import MediaType
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, Reference, Schema, SecurityScheme
from litestar.plugins import OpenAPISchemaPlugin

from taskflow.api.rest.problems import MEDIA_TYPE
from taskflow.domain.problems import Problem

_REFERENCE = "#/components/schemas/{name}"


class StructSchemas(OpenAPISchemaPlugin):
    """msgspec checks the bodies, so it describes them too: Litestar would drop their limits."""

    def __init__(self) -> None:
        self.components: dict[str, Any] = {}

    @staticmethod
    def is_plugin_supported_type(value: Any) -> bool:
        kind = get_origin(value) or value
        return isinstance(kind, type) and issubclass(kind, msgspec.Struct)

    def to_openapi_schema(self, field_definition: Any, schema_creator: Any) -> Schema:
        return Schema(all_of=[Reference(self.describe(field_definition.annotation))])

    def describe(self, kind: Any) -> str:
        (schema,), components = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
        for name, component in components.items():
            # Only views allow unknown fields, and the server always sends a view whole.
            is_view = "properties" in component and "additionalProperties" not in component
            if is_view and kind is not Problem:
                component["required"] = list(component["properties"])
            self.components[name] = component
        return str(schema["$ref"])

    def requires_anything(self, schema: dict[str, Any]) -> bool:
        names = (part["$ref"].rpartition("/")[2] for part in schema.get("allOf", ()))
        return any(self.components[name]["required"] for name in names)


class _Document(JsonRenderPlugin):
    def __init__(self, structs: StructSchemas) -> None:
        super().__init__(path=["/", "/openapi.json"], media_type=MediaType.JSON)
        self._structs = structs

    def render(self, request: Any, openapi_schema: dict[str, Any]) -> bytes:
        problem = {MEDIA_TYPE: {"schema": {"$ref": self._structs.describe(Problem)}}}
        for path in openapi_schema["paths"].values():
            for operation in path.values():
                # Errors are problem documents, not Litestar's own 400.
                operation["responses"].pop("400", None)
                operation["responses"]["default"] = {"description": "An error.", "content": problem}
                # A missing body is read as an empty object.
                if body := operation.get("requestBody"):
                    schema = body["content"][MediaType.JSON]["schema"]
                    body["required"] = self._structs.requires_anything(schema)
        openapi_schema["components"]["schemas"] |= self._structs.components
        return super().render(request, openapi_schema)


def openapi_config(structs: StructSchemas) -> OpenAPIConfig:
    return OpenAPIConfig(
        title="TaskFlow",
        version=version("taskflow-jobs"),
        use_handler_docstrings=True,
        operation_id_creator=lambda handler, *_: handler.handler_name,
        render_plugins=[_Document(structs)],
        components=Components(
            security_schemes={"bearer": SecurityScheme(type="http", scheme="bearer")}
        ),
    )
