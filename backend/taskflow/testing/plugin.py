"""The pytest plugin. Every test run loads it, so it imports nothing until a fixture is used."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from taskflow import App
    from taskflow.testing import Captured, Stack
    from taskflow.testing.installations import Installations


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("taskflow_app", "The App that TaskFlow's fixtures use, as module:attribute")


@pytest.fixture
def taskflow_app(pytestconfig: pytest.Config) -> str:
    """Where the App is, as module:attribute. Override it for tests of another app."""
    reference: str = pytestconfig.getini("taskflow_app")
    if not reference:
        pytest.fail('set taskflow_app = "module:attribute" in the pytest settings', pytrace=False)
    return reference


@pytest.fixture
def taskflow_enqueued(_taskflow_loaded: "App") -> Iterator["Captured"]:
    """The runs that the test enqueues. It needs no servers, and nothing runs."""
    from taskflow.testing import capture

    with capture(_taskflow_loaded) as captured:
        yield captured


@pytest.fixture
def taskflow_stack(
    taskflow_app: str,
    _taskflow_loaded: "App",
    _taskflow_installations: "Installations",
    tmp_path_factory: pytest.TempPathFactory,
    pytestconfig: pytest.Config,
) -> Iterator["Stack"]:
    """An empty TaskFlow on real servers. `drain()` has a real worker run what was enqueued."""
    from taskflow.testing import Stack

    with _taskflow_installations.fresh(tmp_path_factory.mktemp("taskflow")) as settings:
        stack = Stack(_taskflow_loaded, taskflow_app, settings, pytestconfig.rootpath)
        with stack.serving():
            yield stack
        print(stack.worker_output, end="")


@pytest.fixture
def _taskflow_loaded(
    taskflow_app: str, pytestconfig: pytest.Config, monkeypatch: pytest.MonkeyPatch
) -> "App":
    from taskflow.sdk.loading import load_app

    monkeypatch.setattr(sys, "path", [*sys.path])  # Loading adds to it.
    with contextlib.chdir(pytestconfig.rootpath):
        return load_app(taskflow_app)


@pytest.fixture(scope="session")
def _taskflow_installations(tmp_path_factory: pytest.TempPathFactory) -> Iterator["Installations"]:
    from taskflow.infrastructure.embedded.servers import EmbeddedServers
    from taskflow.testing.installations import Installations

    with EmbeddedServers(tmp_path_factory.mktemp("taskflow-servers")) as servers:
        yield Installations(servers)
