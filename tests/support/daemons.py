"""Other people's servers, run as the account that the embedded ones use."""

import contextlib
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from taskflow.infrastructure.embedded.account import server_account
from tests.support.waiting import PATIENCE


class Daemons(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        # As root, pytest's own folders are closed to that account.
        self.folder = Path(tempfile.mkdtemp())
        self.callback(shutil.rmtree, self.folder)
        server_account().take_over(self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o644)
        return path

    def run(self, *command, **options):
        subprocess.run(command, check=True, **options, **server_account().process_options())

    def start(self, *command):
        process = subprocess.Popen(command, **server_account().process_options())
        self.callback(process.wait, PATIENCE)
        self.callback(process.terminate)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [str(listener.getsockname()[1]) for listener in held]
