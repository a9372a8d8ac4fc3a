"""`taskflow.testing`, from projects of their own."""

import shutil
import subprocess
import sys

from tests.support.fleet import ROOT


def pytest_in(folder):
    command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={folder / 'tmp'}"]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout


def test_the_example_projects_tests_pass(tmp_path):
    output = pytest_in(shutil.copytree(ROOT / "examples/shop", tmp_path / "shop"))
    assert output.splitlines()[-1].startswith("8 passed"), output


def test_the_plugin_loads_nothing_until_it_is_used(tmp_path):
    (tmp_path / "test_other.py").write_text("""
import sys

def test_unused():
    loaded = {name for name in sys.modules if name.startswith(("taskflow", "msgspec"))}
    assert loaded == {"taskflow", "taskflow.testing", "taskflow.testing.plugin"}

def test_used_without_an_app(taskflow_enqueued):
    pass
""")
    output = pytest_in(tmp_path)
    assert output.splitlines()[-1].startswith("1 passed, 1 error"), output
    assert 'set taskflow_app = "module:attribute"' in output
