import asyncio
from concurrent.futures import ThreadPoolExecutor

import asyncpg


def with_database(url, name):
    return url.replace("/taskflow?", f"/{name}?")


def query(url, statement, *arguments):
    """Blocking, and usable whether or not an event loop is running."""

    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetch(statement, *arguments)
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, fetch()).result()


def finished_rows_read(node):
    """How many rows of `finished_runs` a node of an analysed plan and those below it read."""
    own = 0
    if node.get("Relation Name") == "finished_runs":
        own = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
    return own + sum(map(finished_rows_read, node.get("Plans", ())))
