"""Runs as CSV, and a log as a file."""

import csv
import io
import secrets
import sys

import pytest

from taskflow.domain.errors import InvalidInput, NotFound
from taskflow.domain.logs import MAX_LINE
from tests.support import by_hand
from tests.support.shell import Shell


def rows_of(content):
    """A cell that is not quoted is read as a number."""
    assert content.startswith(b"\xef\xbb\xbf")
    text = io.StringIO(content.decode("utf-8-sig"), newline="")
    return list(csv.DictReader(text, quoting=csv.QUOTE_NONNUMERIC))


async def test_an_export_holds_exactly_the_filtered_runs_over_many_pages(api, services):
    for name in ("job", "other"):
        await by_hand.define(services, name)
    ids = await by_hand.enqueue(services, 2100)
    await by_hand.enqueue(services, 3, job="other")
    await api.ok("POST", f"runs/{ids.pop(1500)}/cancel")

    rows = rows_of((await api.get("runs.csv?job=job&status=queued,running")).content)
    assert [row["id"] for row in rows] == ids[::-1]
    assert rows_of((await api.get("runs.csv?queue=absent")).content) == []
    assert await api.refusal("GET", "runs.csv?job=absent") == (404, None)


async def test_text_that_a_spreadsheet_would_interpret_is_marked(api):
    marked, plain = ["=1+1", "+1", "-x", "@a", "0.70", "1e3", "1-2", "TRUE"], ['é,"x"', "2fa"]
    for name in marked + plain:
        await api.enqueue(await api.job(name=name), priority=-5)
    rows = rows_of((await api.get("runs.csv")).content)[::-1]
    assert [row["job"] for row in rows] == [f"'{name}" for name in marked] + plain
    assert {row["priority"] for row in rows} == {-5}


async def test_the_command_line_exports_a_signal_as_a_number(live_api, deployment):
    config = {"command": "sh", "args": ["-c", "kill -9 $$"]}
    job = await live_api.job(
        "command", name=f"={secrets.token_hex(4)}", config=config, retry={"maxAttempts": 1}
    )
    await live_api.finished(await live_api.enqueue(job))
    exported = Shell(deployment.settings.home)(f"runs export --job {job} --since 1h")
    [row] = rows_of(exported.stdout_bytes)
    assert (row["job"], row["exit_code"], row["status"]) == (f"'{job}", -9, "dead_lettered")


async def test_a_log_is_downloaded_whole(live_api, client):
    program = f"print('x' * {2 * MAX_LINE}, *range(2500), sep='\\n')"
    job = await live_api.job("command", config={"command": sys.executable, "args": ["-c", program]})
    run = (await live_api.finished(await live_api.enqueue(job)))["id"]
    log = b"".join(client.runs.download_log(run)).decode()
    assert log.splitlines() == ["x" * 2 * MAX_LINE, *map(str, range(2500))]
    with pytest.raises(NotFound):
        next(client.runs.download_log("999999999"))
    with pytest.raises(InvalidInput):
        next(client.runs.export(status="asleep"))
