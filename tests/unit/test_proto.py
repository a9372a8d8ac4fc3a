"""Holds the generated code to the .proto, and the .proto to the domain."""

from typing import get_args

import pytest

from taskflow.api.grpc.v1 import taskflow_pb2 as pb
from taskflow.domain.attempts import Attempt, Outcome
from taskflow.domain.callbacks import Callbacks
from taskflow.domain.events import Event, name_of
from taskflow.domain.http_calls import Endpoint
from taskflow.domain.limits import Rate
from taskflow.domain.logs import LogLine
from taskflow.domain.progress import Progress
from taskflow.domain.queues import QueueStats
from taskflow.domain.runs import Run, RunRequest, RunStatus
from tests.support.protoc import SOURCES, generate

STRUCTS = (Run, RunRequest, Attempt, LogLine, Progress, Callbacks, Endpoint, Rate)
EVENTS = pb.Event.DESCRIPTOR.fields_by_name
PAIRS = [
    *((struct, getattr(pb, struct.__name__).DESCRIPTOR) for struct in STRUCTS),
    (QueueStats, pb.Queue.DESCRIPTOR),
]


def test_the_generated_code_is_current(tmp_path):
    generate(tmp_path)
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.py*")]
    assert len(files) == 3
    for file in files:
        is_current = (SOURCES / file).read_text() == (tmp_path / file).read_text()
        assert is_current, f"{file} is stale: run make proto"


@pytest.mark.parametrize(("struct", "message"), PAIRS)
def test_a_message_has_the_fields_of_its_struct(struct, message):
    assert set(message.fields_by_name) == set(struct.__struct_fields__)


@pytest.mark.parametrize("event", get_args(Event))
def test_every_event_has_a_message(event):
    message = EVENTS[name_of(event).replace(".", "_")].message_type
    assert set(message.fields_by_name) == set(event.__struct_fields__)


def test_the_enums_have_every_value():
    assert {f"RUN_STATUS_{status.name}" for status in RunStatus} == set(pb.RunStatus.keys()[1:])
    assert {f"OUTCOME_{outcome.name}" for outcome in Outcome} == set(pb.Outcome.keys()[1:])
