"""One server for all pages, where every address in an example leads to loopback."""

import shutil
import socket
from typing import NamedTuple

import httpx
import pytest
from aiosmtpd.controller import Controller

from taskflow.infrastructure.instances import local_server
from tests.docs.preludes import PROGRAMS, STAND_INS
from tests.support.fleet import TASKFLOW, Fleet
from tests.support.mock_http import MockHttp
from tests.support.mock_smtp import Mailbox


class Site(NamedTuple):
    fleet: Fleet
    http: httpx.Client
    endpoint: MockHttp
    addresses: dict[str, str]
    environment: dict[str, str]

    def call(self, method, path, body=None):
        answer = self.http.request(method, path, json=body)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def clear(self):
        """Pages use the same names for different things."""
        for kind in ("alerts/rules", "jobs", "queues"):
            for item in self.call("GET", kind)["items"]:
                if not item["name"].startswith(("taskflow", "default")):
                    # A queue with a run that is still ending is refused; `squeeze` is waited for.
                    self.http.delete(f"{kind}/{item['name']}")


def _programs(folder):
    folder.mkdir()
    (folder / "taskflow").symlink_to(TASKFLOW)
    for name in PROGRAMS:
        (folder / name).symlink_to(shutil.which(name))
    for name, script in STAND_INS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (folder / ".curlrc").write_text('fail-with-body\nnoproxy = "*"\n')
    return str(folder)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def smtp():
    """The settings of a loopback mail server."""
    server = Controller(
        Mailbox(), "127.0.0.1", _free_port(), server_hostname="mock", ready_timeout=40
    )
    server.start()
    url = f"smtp://127.0.0.1:{server.port}"
    yield {"smtp_url": url, "smtp_from": "taskflow@example.com", "smtp_starttls": False}
    server.stop()


@pytest.fixture(scope="module")
def site(new_fleet, smtp):
    with new_fleet() as fleet, MockHttp() as endpoint:
        programs = _programs(fleet.folder / "bin")
        grpc_port = _free_port()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PATH", programs)
            fleet.server("--allow-commands", http_allow="127.0.0.1", grpc_port=grpc_port, **smtp)
        url, token = local_server(fleet.settings.home)
        addresses = {
            "localhost:3001": url,
            "https://jobs.example.com": url,
            "127.0.0.1:50051": f"127.0.0.1:{grpc_port}",
            "https://example.com": endpoint.url,
        }
        environment = fleet.settings.as_environment() | {
            "PATH": programs,
            "CURL_HOME": programs,
            "TASKFLOW_TOKEN": token,
        }
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=f"{url}/api/v1/", headers=headers, timeout=40) as http:
            yield Site(fleet, http, endpoint, addresses, environment)
