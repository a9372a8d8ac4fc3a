"""Every fenced block of the manual runs, or is listed with the reason why it cannot."""

import ast
import asyncio
import re
import subprocess
import sys

import pytest

from taskflow.infrastructure.notation.yaml_reader import YamlReader
from tests.docs import preludes, shell_lines
from tests.docs.exceptions import NOT_RUN, is_excepted
from tests.docs.pages import PAGES, blocks
from tests.docs.reader import BASH, Reader, compiled
from tests.support.fleet import ROOT


def runnable(page):
    return [block for block in blocks(page) if not is_excepted(page, block)]


def source(page, language):
    return "\n".join(block.text for block in runnable(page) if block.language == language)


@pytest.fixture
def reader(site, tmp_path, monkeypatch):
    for name, value in site.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    with asyncio.Runner() as runner:
        opened = Reader(site, tmp_path, runner)
        monkeypatch.setitem(sys.modules, "jobs", opened.module)
        for name, text in preludes.FILES.items():
            (tmp_path / name).write_text(opened.localised(text))
        yield opened
        opened.module.app.close_sync()  # As the end of a script would.
    site.clear()


@pytest.mark.parametrize("page", [page for page in PAGES if page != "testing" and runnable(page)])
def test_a_pages_examples_run_in_order(page, reader, request):
    for job in preludes.JOBS.get(page, ()):
        reader.shell(f"jobs create {job} --handler noop")
    prelude = preludes.PYTHON + preludes.PYTHON_OF.get(page, "")
    if page in preludes.WITH_A_WORKER:
        request.addfinalizer(reader.start_worker(prelude, source(page, "python")).stop)
    reader.python(prelude)
    for block in runnable(page):
        print(block.text)  # The last one shown is the one that failed.
        reader.follow(block)


def test_the_examples_of_tests_pass(tmp_path):
    assert {block.language for block in runnable("testing")} == {"python", "toml"}
    tests = source("testing", "python")
    (tmp_path / "pyproject.toml").write_text(source("testing", "toml"))
    (tmp_path / "shop.py").write_text(preludes.SHOP)
    (tmp_path / "test_shop.py").write_text(f"from shop import *\n{tests}")
    command = [sys.executable, "-m", "pytest", "--asyncio-mode=auto", "-p", "no:schemathesis"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f" {tests.count('def test_')} passed" in done.stdout, done.stdout + done.stderr
    assert done.returncode == 0


@pytest.mark.parametrize("page", NOT_RUN)
def test_each_exception_names_one_block(page):
    for piece in NOT_RUN[page]:
        assert sum(piece in block.text for block in blocks(page)) == 1, piece


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page) != blocks(page)])
def test_what_cannot_run_still_parses(page):
    for language, text in (block for block in blocks(page) if is_excepted(page, block)):
        if language == "console":
            check_script("\n".join(re.findall(r"^\$ (.*)", text, re.MULTILINE)))
        elif language == "sh":
            check_script(text)
        elif language == "yaml":
            assert YamlReader(text).read()
        elif language == "python":
            imports = [node for node in ast.parse(text).body if isinstance(node, ast.ImportFrom)]
            exec(compiled(ast.Module(imports, [])), {})


def check_script(script):
    subprocess.run([BASH, "-n"], input=script, text=True, check=True)
    for line in shell_lines.lines(script):
        for arguments in shell_lines.taskflow_arguments(line):
            shell_lines.parse(arguments)
    for target in re.findall(r"^make ([\w.-]+)", script, re.MULTILINE):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
