"""The SDK inside the kinds of program that people write."""

import os
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

from tests.support.fleet import ROOT
from tests.support.waiting import PATIENCE


def python(code, environment=None):
    """What the program printed. It must end cleanly, with no warning."""
    finished = subprocess.run(
        [sys.executable, "-W", "error::ResourceWarning", "-c", textwrap.dedent(code)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert (finished.returncode, finished.stderr) == (0, "")
    return finished.stdout.split()


def test_threads_share_the_blocking_calls(jobs):
    with ThreadPoolExecutor(8) as threads:
        results = threads.map(lambda n: jobs.add.enqueue_sync(n).result_sync(PATIENCE), range(40))
        assert list(results) == list(range(1, 41))
    [run] = jobs.add.with_options(delay="1h").enqueue_many_sync([{"a": 1}])
    assert run.cancel_sync().status == run.info_sync().status == "cancelled"
    run.retry_sync()
    assert run.result_sync(PATIENCE) == 2


def test_parent_and_child_both_go_on_after_a_fork(deployment):
    code = """
        import os, sys, warnings
        from tests.support.sample_app import add

        warnings.simplefilter("ignore", DeprecationWarning)  # Forking with threads is the point.
        before = add.enqueue_sync(0)
        for n in (10, 20):
            if os.fork() == 0:
                print(before.result_sync(), add.enqueue_sync(n).result_sync())
                sys.exit()
            assert os.wait()[1] == 0
        print(add.enqueue_sync(30).result_sync())
    """
    assert python(code, deployment.environment()) == ["1", "11", "1", "21", "31"]


def test_a_script_may_use_several_loops_and_exit_without_closing(deployment, client):
    code = """
        import asyncio
        from tests.support.sample_app import add

        run = asyncio.run(add.enqueue(1))
        assert asyncio.run(run.result()) == 2
        print(asyncio.run(add.enqueue(2)).id, add.enqueue_sync(3).id)
    """
    runs = python(code, deployment.environment())
    assert [bytes(client.runs.wait(run, PATIENCE).result) for run in runs] == [b"3", b"4"]


def test_a_blocking_program_closes_its_app_and_may_use_it_again(deployment):
    code = """
        import gc, psutil
        from taskflow import App

        def sockets():
            return {each.fd for each in psutil.Process().net_connections("all")}

        def work():
            app = App()
            job = app.job(name="closing", queue="closing")(lambda: None)
            with app:
                run = job.enqueue_sync()
                while_open = sockets()
            closed = sockets()
            run.cancel_sync()
            app.close_sync()
            print(closed < while_open, sockets() == closed)

        work()
        gc.collect()
    """
    assert python(code, deployment.environment()) == ["True", "True"]


def test_with_nothing_running_it_says_what_to_start(tmp_path):
    code = """
        from taskflow import App, Unavailable

        try:
            App().job(name="job")(lambda: None).enqueue_sync()
        except Unavailable as error:
            print(error)
    """
    printed = python(code, os.environ | {"TASKFLOW_HOME": str(tmp_path)})
    assert "run `taskflow start`" in " ".join(printed)


def test_declaring_jobs_loads_no_server_code():
    code = """
        import sys
        from taskflow import App, Context, PermanentError

        App().job(name="job")(lambda: None)
        print(*sys.modules)
    """
    server = (
        r"(litestar|uvicorn|sqlalchemy|alembic|asyncpg|arq|redis|httpx|jwt|passlib|click"
        r"|taskflow\.(api|runtime|infrastructure\.(?!tracing)\w+|bootstrap|cli))\b"
    )
    assert [module for module in python(code) if re.match(server, module)] == []


def test_mypy_checks_arguments_options_and_results(tmp_path):
    code = textwrap.dedent("""\
        from typing import assert_type
        from taskflow import App, Context

        app = App()

        @app.job(queue="mail")
        async def send(invoice: int) -> str:
            return ""

        @app.job
        def report(ctx: Context, day: str) -> int:
            return 0

        async def main() -> None:
            assert_type(await send(1), str)
            assert_type(await (await send.enqueue(invoice=1)).result(), str)
            assert_type(report.with_options(delay="5m").enqueue_sync("mon").result_sync(), int)
            await send.enqueue(invoice="1")  # wrong
            await send.enqueue()  # wrong
            await send.with_options(priority=1).enqueue(1, other=2)  # wrong
            report.enqueue_sync(day=1)  # wrong
            send.with_options(priority="high")  # wrong
    """)
    (tmp_path / "user.py").write_text(code)
    cache = ROOT / ".mypy_cache" / "user"
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={cache}", "user.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    wrong = {n for n, line in enumerate(code.splitlines(), 1) if line.endswith("# wrong")}
    refused = {int(n) for n in re.findall(r"user\.py:(\d+): error", checked.stdout)}
    assert refused == wrong, checked.stdout
