"""Prints the OpenAPI document. It needs no database."""

import asyncio
import json
from typing import Any, cast

import httpx

from taskflow.api.rest.app import create_app


async def document() -> Any:
    transport = httpx.ASGITransport(cast(Any, create_app(cast(Any, None))))
    async with httpx.AsyncClient(transport=transport, base_url="http://taskflow") as client:
        return (await client.get("/schema")).raise_for_status().json()


if __name__ == "__main__":
    print(json.dumps(asyncio.run(document()), indent=2, sort_keys=True))
