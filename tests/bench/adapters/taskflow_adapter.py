"""TaskFlow through its public SDK, with every setting at its default."""

from contextlib import asynccontextmanager

from stamps import stamp

from taskflow import App

app = App()


@app.job()
async def noop(n: int) -> None:
    stamp(n)


@asynccontextmanager
async def client(callers):
    async with app:
        yield lambda n: noop.enqueue(n=n), lambda ns: noop.enqueue_many([{"n": n} for n in ns])
