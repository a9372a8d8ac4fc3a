"""Steps that read their parents."""

from taskflow import App, Context, PermanentError

app = App()


@app.job
async def square(n: int) -> int:
    if n < 0:
        raise PermanentError("negative")
    return n * n


@app.job
async def total(ctx: Context) -> int:
    return sum([parent.result async for parent in ctx.parents if parent.status == "succeeded"])


@app.job
def describe(ctx: Context) -> str:
    """Plain, so it reads from a child process."""
    steps = ",".join(parent.step for parent in ctx.parents)
    return f"{ctx.parents['total'].result_sync(int)} after {steps}"
