"""Whatever a parser is given, it answers with a usable value or with `InvalidInput`.

Crontabs, definition files and TaskQ exports are damaged in the same way beside their other tests.
"""

import json
import shlex
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskflow import InvalidInput
from taskflow.cli.arguments import read_past, read_when
from taskflow.domain.documents import convert
from taskflow.domain.durations import to_ms
from taskflow.domain.files.text import text_of
from taskflow.domain.limits import Rate, format_rate, read_rate
from taskflow.domain.payloads import check_value, decode_document
from taskflow.domain.schedules import ScheduleDefinition
from taskflow.domain.templates import Template
from taskflow.domain.ticks import Timeline
from taskflow.domain.workflows import WorkflowRequest, in_order
from taskflow.infrastructure.notation import JsonOrYaml
from taskflow.settings import load_settings
from tests.support.files import damaged, misshapen

NOW = datetime(2030, 1, 31, 6, tzinfo=UTC)
WORKFLOW = """\
name: release
steps:
  - {job: build, payload: {tag: v1}, runAt: 2030-01-31T06:00:00Z}
  - {job: test, after: [build], payloads: [{os: linux}, {os: mac}], priority: 5}
  - {job: notify, name: tell, after: [test, build], when: finished, delayMs: 1000}
"""
SETTINGS = """\
port: 3001
lease: 2m
queues: [mail, reports]
log_file: ~/taskflow.log
redis_url: redis://cache:6379/0
trusted_proxies: 10.0.0.0/8
"""
many = settings(max_examples=200)


def mistyped(*samples):
    """Bytes that are not UTF-8 arrive as they do in a program's arguments."""
    contents = st.one_of([damaged(sample) for sample in samples])
    return contents.map(lambda content: content.decode(errors="surrogateescape"))


def strung(*pieces, most=6):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=most).map("".join)


@st.composite
def odd_crons(draw):
    fields = ["*"] * draw(st.sampled_from([5, 6]))
    terms = strung(*"*,-/#LW01257", "31", "60", "sun", "FRI", "feb", "*/", "5L", "1#5", most=4)
    for _ in range(draw(st.integers(1, 2))):
        fields[draw(st.integers(-5, -1))] = draw(terms)
    return " ".join(fields)


@many
@given(
    odd_crons() | mistyped("*/15 9-17 1,15 jan-jun mon-sun", "30 0 2 L * 5#2", "@daily"),
    st.sampled_from(["UTC", "Europe/Berlin", "Australia/Lord_Howe"]),
)
def test_a_cron_expression_is_refused_or_can_be_described_and_followed(cron, timezone):
    schedule = ScheduleDefinition(cron=cron, timezone=timezone)
    try:
        schedule.check()
    except InvalidInput:
        return
    first, second = Timeline(schedule, NOW).upcoming(NOW, 2)
    assert NOW < first < second
    assert schedule.in_words().endswith(f"({timezone})")


@many
@given(strung("cp ", " ", "{}", "{...}", *"{}'\"\\#x\n", most=8) | mistyped("cp '{}.a' {} {...}"))
def test_a_template_is_refused_or_keeps_each_value_whole(text):
    try:
        template = Template(text)
    except InvalidInput:
        return
    for count in range(5):
        values = [f"<{n} '{{}}; {{...}}>" for n in range(count)]
        with suppress(InvalidInput):
            program, *arguments = template.fill(values)
            assert program == shlex.split(text)[0]
            assert all(sum(word.count(value) for word in arguments) == 1 for value in values)


@many
@given(mistyped("1d 2h30m", "1.5s", "90") | st.floats() | st.integers() | st.timedeltas())
def test_a_duration_is_refused_or_is_whole_milliseconds(duration):
    with suppress(InvalidInput):
        ms = to_ms(duration)
        assert isinstance(ms, int)
        assert ms >= 0


@many
@given(mistyped("100/s", "20 / 1.5m") | strung("5/", *"/.019smhd ", "ms"))
def test_a_rate_is_refused_or_can_be_shown(text):
    try:
        rate = convert(read_rate(text), Rate)
    except InvalidInput:
        return
    assert format_rate(rate).startswith(f"{rate.count}/")


@many
@given(
    mistyped("2030-01-31 06:00", "2030-W05-4T06:00:00.5+01:00", "@1896069600.5", "+1h30m", "-2d")
    | st.datetimes().map(str),
    st.sampled_from([read_when, read_past]),
)
def test_a_time_is_refused_or_is_in_utc(text, read):
    with suppress(InvalidInput):
        when = read(text)
        assert when >= timedelta() if isinstance(when, timedelta) else when.tzinfo is UTC


@many
@given(
    damaged(WORKFLOW)
    | misshapen(JsonOrYaml().parse(WORKFLOW)).map(lambda document: json.dumps(document).encode())
)
def test_a_workflow_file_is_refused_or_has_each_step_after_its_parents(content):
    try:
        document = JsonOrYaml().parse(text_of(content))
        check_value(document, "")
        request = decode_document(msgspec.json.encode(document), WorkflowRequest)
        steps = in_order(request.name, request.checked())
    except InvalidInput as error:
        JsonOrYaml().line_of(content.decode(errors="replace"), error.field)
        return
    for index, step in enumerate(steps):
        assert set(step.after) <= {earlier.name for earlier in steps[:index]}


@many
@given(damaged(SETTINGS))
def test_a_settings_file_is_loaded_or_refused_by_its_name(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_bytes(content)
    try:
        load_settings(path)
    except InvalidInput as error:
        refusal = error.field
    else:
        return
    assert refusal.startswith(str(path))


@pytest.mark.parametrize("unit", ["9", "1s", "1.", "1a", "* ", "1,"])
@pytest.mark.parametrize(
    "read",
    [to_ms, read_rate, read_when, read_past, lambda text: ScheduleDefinition(cron=text).check()],
)
def test_a_long_near_miss_is_refused_in_a_short_message(read, unit):
    """A pattern that backtracked would not get through these."""
    with pytest.raises(InvalidInput) as refusal:
        read(unit * 100_000 + "!")
    assert len(str(refusal.value)) < 300
