"""The `api` fixture also checks every answer of every other test against the document."""

import json
import re

from jsonschema import Draft202012Validator


async def test_the_document_is_public_and_whole(api):
    document = await api.ok("GET", f"{api.root}/schema", headers={"Authorization": ""})
    schemas = document["components"]["schemas"]
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
    assert set(re.findall(r'"#/components/schemas/(.*?)"', json.dumps(document))) == set(schemas)

    names = []
    for path, operations in document["paths"].items():
        for operation in operations.values():
            names.append(operation["operationId"])
            in_path = {p["name"] for p in operation.get("parameters", ()) if p["in"] == "path"}
            assert in_path == set(re.findall("{(.*?)}", path))
    assert len(names) == len(set(names))


async def test_the_document_and_the_api_agree_on_what_a_request_may_hold(api):
    document, job = await api.document(), await api.job()
    operation = document["paths"]["/api/v1/jobs/{job}/runs"]["post"]
    assert "Idempotency-Key" in [parameter["name"] for parameter in operation["parameters"]]
    assert not operation["requestBody"]["required"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    validator = Draft202012Validator(schema | {"components": document["components"]})
    for body in (
        *({}, {"payload": [1]}, {"priority": 100}, {"queue": "mail"}, {"delayMs": None}),
        *({"priority": 101}, {"queue": "a b"}, {"maxAttempts": 0}, {"delay_ms": 1}),
    ):
        answer = await api.post(f"jobs/{job}/runs", json=body)
        assert validator.is_valid(body) == answer.is_success, body


async def test_the_probes_need_no_credential(api):
    anonymous = {"headers": {"Authorization": ""}}
    assert await api.ok("GET", f"{api.root}/health", **anonymous) == {"status": "ok"}
    assert await api.ok("GET", f"{api.root}/ready", **anonymous) == {
        "postgres": True,
        "redis": True,
    }
