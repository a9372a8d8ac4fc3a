import subprocess
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import click
import msgspec
import pytest
from click.testing import CliRunner

from taskflow import InvalidInput
from taskflow.cli import output
from taskflow.cli.arguments import read_past, read_when
from taskflow.cli.commands.run import command_for
from taskflow.cli.main import main
from taskflow.domain.limits import Rate, format_rate, read_rate
from tests.support.shell import Shell


@pytest.fixture
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "2030-01-31 07:00",
        " 2030-01-31T07:00:00 ",
        "2030-01-31t06:00z",
        "2030-01-31T01:00-05:00",
        "1896069600",
        "@1896069600",
    ],
)
def test_a_time_is_read_as_people_write_it(in_berlin, text):
    assert read_when(text) == datetime(2030, 1, 31, 6, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("2030-03-31 02:30", "clocks change"),
        ("2030-10-27 02:30", "clocks change"),
        ("90", r"or \+10m"),
        ("10m", r"or \+10m"),
        ("1896069600000", "in seconds"),
        ("01/02/2030", "is not a time"),
        ("0001-01-01", "between the years"),
        ("+999999999999d", "ten years"),
    ],
)
def test_a_doubtful_time_is_refused(in_berlin, text, reason):
    with pytest.raises(InvalidInput, match=reason):
        read_when(text)


def test_offsets_go_forward_for_at_and_back_for_since():
    assert read_when("+1h30m") == timedelta(minutes=90)
    before = datetime.now(UTC)
    assert before <= read_past("2h") + timedelta(hours=2) <= datetime.now(UTC)


@pytest.mark.parametrize(
    ("text", "per_ms"), [("7/s", 1000), ("7/10m", 600_000), ("7/100ms", 100), ("7/d", 86_400_000)]
)
def test_a_rate_is_shown_as_it_is_typed(text, per_ms):
    rate = msgspec.convert(read_rate(text), Rate)
    assert (rate, format_rate(rate)) == (Rate(7, per_ms), text)


@pytest.mark.parametrize("text", ["100", "1.5/s", "/s", "5/", "5/week", "5/..s"])
def test_a_bad_rate_is_refused(text):
    with pytest.raises(InvalidInput):
        read_rate(text)


def test_an_input_line_stays_one_value():
    line = "it's; $(echo no) {} *"
    assert command_for(line, ["gzip", "-k"], False) == ["gzip", "-k", line]
    assert command_for(line, ["cp", "{}", "{}.old"], False) == ["cp", line, f"{line}.old"]
    script = " ".join(command_for(line, ['printf %s "$1"'], True))
    assert subprocess.check_output(["/bin/sh", "-c", script], text=True) == line


def command_paths(command=main, path=()):
    yield path
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_paths(command.get_command(context, name), (*path, name))


def test_every_command_has_help_and_every_listing_takes_json():
    for path in command_paths():
        shown = CliRunner().invoke(main, [*path, "--help"])
        assert shown.exit_code == 0, path
        assert "--json" in shown.output or not {"list", "show"} & set(path), path


def test_every_command_that_removes_something_asks_first(monkeypatch, tmp_path):
    monkeypatch.setattr(output, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    shell, verbs = Shell(tmp_path), {"remove", "revoke", "purge", "clear"}
    removals = [f"{' '.join(path)} 1" for path in command_paths() if verbs.intersection(path)]
    assert "users remove 1" in removals
    for line in removals:
        assert "Aborted" in shell(line, stdin="n\n", code=1).stderr
        assert "no server is running" in shell(f"{line} --yes", code=5).stderr
