"""TaskFlow through its public SDK, with every setting at its default."""

from contextlib import asynccontextmanager

from stamps import stamp

from taskflow import App, Context

app = App()


@app.job()
async def noop(n: int) -> None:
    stamp(n)


@app.job()
def plain(n: int) -> None:
    pass


@app.job()
async def carry(text: str) -> None:
    pass


@app.job()
async def talk(n: int) -> None:
    for line in range(10):
        print("line", line, "of run", n)


@app.job(retry_delay=0)
async def stumble(ctx: Context, n: int) -> None:
    if ctx.attempt == 1:
        raise ValueError(n)


@asynccontextmanager
async def client(callers):
    async with app:
        yield lambda n: noop.enqueue(n=n), lambda ns: noop.enqueue_many([{"n": n} for n in ns])
