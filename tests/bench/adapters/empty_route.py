"""A Litestar app with one route that does nothing, served as TaskFlow's is. Prints its URL."""

import asyncio

import uvloop
from litestar import Litestar, post

from taskflow.api.server import listen, serving, url_of


@post("/empty")
async def empty() -> None:
    pass


async def serve():
    listener = listen("127.0.0.1", 0)
    async with serving(Litestar([empty], logging_config=None), listener):
        print(url_of(listener), flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve())
