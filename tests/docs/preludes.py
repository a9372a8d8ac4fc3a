"""What each page takes for granted."""

PYTHON = """
from collections.abc import Iterator
from taskflow import App, Context, Snooze, Work
app = App()
"""

PYTHON_OF = {
    "flow": """
import os
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from sqlalchemy.pool import NullPool

class Base(DeclarativeBase): ...

class Invoice(Base):
    __tablename__ = "invoices"
    id: Mapped[int] = mapped_column(primary_key=True)

@app.job
async def send_invoice(invoice_id: int) -> None: ...

import asyncpg
engine = create_async_engine(
    "postgresql+asyncpg://",
    async_creator=lambda: asyncpg.connect(os.environ["TASKFLOW_DATABASE_URL"]),
    poolclass=NullPool,
)
async with engine.begin() as connection:
    await connection.run_sync(Base.metadata.create_all)
session, invoice = AsyncSession(engine), Invoice()
""",
    "files": "import os; token = os.environ['TASKFLOW_TOKEN']",
    "python": """
import asyncpg, os, types
DSN, state = os.environ["TASKFLOW_DATABASE_URL"], types.SimpleNamespace()
is_ready, render, report = bool, print, print

def pages_of(report_id):
    return [types.SimpleNamespace(title="Summary")]
""",
    "workflows": """
@app.job
async def fetch(album: int) -> None: ...

@app.job
async def index(album: int) -> None: ...
""",
}

# Pages that wait for the results of their own Python jobs.
WITH_A_WORKER = {"README", "moving", "python", "workflows"}

JOBS = {
    "access": ["send_invoice"],
    "alerts": ["backup"],
    "retention": ["invoice"],
    "clients": ["send_invoice"],
    "dead-letters": ["sync"],
    "runs": ["sync"],
    "grpc": ["greet"],
    "workflows": ["build", "test", "publish", "notify"],
}

FILES = {
    "big.log": "a line\n",
    "orders.csv": "id\n7\n",
    "plan.txt": "a plan\n",
    "token.txt": "a token\n",
    "slack-webhook-url.txt": "https://example.com/slack\n",
}

# The only programs that examples can find: real ones, and stand-ins for the reader's own.
PROGRAMS = ["sh", "curl", "du", "gzip", "ls", "openssl", "sort", "tee"]
STAND_INS = {"make": "echo ok", "pg_dump": "echo dump", "crontab": "echo '0 3 * * * ls'"}

SHOP = """
from taskflow import App, Context
app = App()
order = 7

@app.job(queue="mail")
async def send_invoice(invoice_id: int) -> str:
    return f"sent {invoice_id}"

@app.job
async def refund() -> None: ...

@app.job
async def fetch() -> None: ...

@app.job
async def resize(photo: int) -> None: ...

@app.job
async def report(ctx: Context) -> int:
    return sum([parent.result async for parent in ctx.parents["resize"]])

@app.job
def bill(ctx: Context, invoices: list[int]) -> None:
    for done, invoice in enumerate(invoices, start=1):
        if ctx.cancelled:
            return ctx.log("stopped before %d", invoice)
        ctx.progress(done)

async def checkout(order):
    await send_invoice.with_options(delay="5m", queue="mail").enqueue(invoice_id=order)

async def publish_album(album):
    from taskflow import Work
    flow = app.workflow(f"album {album}")
    resized = flow.add(fetch.step()).then(resize.batch({"photo": n} for n in range(100)))
    resized.then(Work.step("notify", {"album": album}), when="finished")
    await flow.submit()
"""
