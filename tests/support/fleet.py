"""Starts `taskflow` processes as a user would, and leaves none behind."""

import contextlib
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil

from taskflow import Client
from taskflow.infrastructure.instances import local_server
from tests.support.waiting import PATIENCE, until

TASKFLOW = str(Path(sys.executable).parent / "taskflow")
ROOT = Path(__file__).parents[2]


class Process:
    def __init__(self, arguments, environment, folder, log):
        self._log = log
        with log.open("wb") as output:
            self.popen = subprocess.Popen(
                [TASKFLOW, *arguments],
                env=environment,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait_for_output(self, pattern):
        def found():
            has_exited = self.popen.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not has_exited, f"it exited, having printed:\n{self.output}"
            return match

        return until(found)

    def family(self):
        """Itself and its living descendants."""
        if self.popen.poll() is not None:
            return []
        own = psutil.Process(self.pid)
        return [own, *own.children(recursive=True)]

    def signal_family(self, number):
        for member in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                member.send_signal(number)

    def stop(self):
        self.popen.terminate()
        return self.popen.wait(PATIENCE)


class Fleet:
    def __init__(self, settings, folder):
        self.settings = settings
        self.folder = folder
        self.processes = []
        self._numbers = itertools.count()
        self._cleanup = contextlib.ExitStack()

    def environment(self, **settings):
        """Apps are imported from the test's folder or, as `tests.…`, from the project."""
        chosen = {f"TASKFLOW_{name.upper()}": str(value) for name, value in settings.items()}
        return {**os.environ, "PYTHONPATH": str(ROOT), **self.settings.as_environment(), **chosen}

    def spawn(self, *arguments, **settings):
        log = self.folder / f"{arguments[0]}-{next(self._numbers)}.log"
        process = Process(arguments, self.environment(**settings), self.folder, log)
        self.processes.append(process)
        return process

    def worker(self, *arguments, **settings):
        process = self.spawn("worker", *arguments, **settings)
        process.wait_for_output("the worker is ready")
        return process

    def server(self, *arguments, **settings):
        """Its `url` is where it listens."""
        process = self.spawn("start", *arguments, **settings)
        process.url = process.wait_for_output(r"listening on (\S+)\n")[1]
        return process

    def client(self):
        """As the local admin."""
        return self._cleanup.enter_context(Client(*local_server(self.settings.home)))

    def cli(self, *arguments, stdin="", **settings):
        return subprocess.run(
            [TASKFLOW, *arguments],
            env=self.environment(**settings),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()
        for process in self.processes:
            process.signal_family(9)
            process.popen.wait()
            print(f"--- taskflow {process.popen.args[1]} ({process.pid})\n{process.output[-6000:]}")
