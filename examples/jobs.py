"""The app that `make run` loads."""

import asyncio
import hashlib

from taskflow import App, Context, PermanentError

app = App()


@app.job
async def greet(name: str = "world") -> str:
    """Say hello."""
    print(f"Greeting {name}")
    return f"Hello, {name}!"


@app.job(max_attempts=5, retry_delay="1s")
async def flaky(ctx: Context) -> str:
    """Fail twice, then succeed."""
    await asyncio.sleep(0.2)
    if ctx.attempt < 3:
        raise ConnectionError("the pretend service is down")
    return f"It worked on attempt {ctx.attempt}."


@app.job(queue="heavy", timeout="10m")
def checksum(text: str, rounds: int = 100_000) -> str:
    """Keep a core busy. A plain function runs in a process of its own."""
    if not text:
        raise PermanentError("there is nothing to hash, and a retry would not change that")
    return hashlib.pbkdf2_hmac("sha256", text.encode(), b"example", rounds).hex()
