import dataclasses
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskflow.domain.attempts import Outcome, ending_from, failure_from
from taskflow.domain.errors import InvalidInput, TooLarge
from taskflow.domain.payloads import (
    MAX_DEPTH,
    MAX_PAYLOAD_BYTES,
    check_payload,
    encode_payload,
    encode_result,
)

storable = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
any_text = st.text(st.characters() | st.sampled_from("\0\ud800\udfff"))


def documents(text):
    leaves = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | text
    return st.recursive(
        leaves, lambda inner: st.lists(inner) | st.dictionaries(text, inner), max_leaves=8
    )


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


@dataclasses.dataclass
class Reading:
    value: object


@given(documents(storable))
def test_storable_json_is_kept_exactly(value):
    assert json.loads(encode_payload(value)) == value
    assert check_payload(json.dumps(value).encode()) == json.dumps(value)


@given(documents(any_text))
def test_any_result_is_made_storable(value):
    stored = json.dumps(json.loads(encode_result(value)), ensure_ascii=False).encode()
    assert b"\\u0000" not in stored.replace(b"\\\\", b"")


@pytest.mark.parametrize("bad", ["a\0b", "\ud800", float("nan"), float("-inf")], ids=ascii)
def test_a_value_that_cannot_be_stored_is_refused_by_its_path(bad):
    with pytest.raises(InvalidInput) as refusal:
        encode_payload({"rows": [1, Reading(bad)]})
    assert refusal.value.field == "payload.rows[1].value"


@pytest.mark.parametrize("bad", [object(), msgspec.Raw(b'"\xff"')], ids=["object", "bytes"])
def test_what_is_not_json_is_refused(bad):
    with pytest.raises(InvalidInput, match=r"^payload: "):
        encode_payload({"a": bad})


def test_text_that_only_looks_like_an_escape_passes():
    assert json.loads(check_payload(encode_payload("\\u0000").encode())) == "\\u0000"


def test_the_size_limit_is_exact():
    assert len(encode_payload("x" * (MAX_PAYLOAD_BYTES - 2))) == MAX_PAYLOAD_BYTES
    with pytest.raises(TooLarge, match="1 MiB"):
        encode_payload("x" * (MAX_PAYLOAD_BYTES - 1))


def test_the_depth_limit_is_exact_and_stops_cycles():
    assert check_payload(encode_payload(nested(MAX_DEPTH)).encode()).count("[") == MAX_DEPTH
    cycle = []
    cycle += [cycle, cycle]
    for deep in (nested(MAX_DEPTH + 1), nested(5000), cycle):
        with pytest.raises(InvalidInput, match="payload: is nested more than 100"):
            encode_payload(deep)


def test_a_result_has_its_bad_characters_replaced():
    result = encode_result({"k\0": Reading(["\udc80", float("nan")])})
    assert json.loads(result) == {"k\ufffd": {"value": ["\ufffd", None]}}


@pytest.mark.parametrize("returned", [object(), "x" * MAX_PAYLOAD_BYTES], ids=["object", "huge"])
def test_an_unusable_result_fails_the_run_without_repeating_the_work(returned):
    ending = ending_from(returned)
    assert (ending.outcome, ending.permanent) == (Outcome.FAILED, True)
    assert ending.report.error.startswith("result: ")


def test_an_exception_is_reported_whatever_its_text():
    class Mute(Exception):
        def __str__(self):
            raise RuntimeError

    assert failure_from(Mute()).report.error.startswith("Mute: ")
    report = failure_from(ValueError("\0" + "x" * 1_000_000 + "\ud800")).report
    assert report.error.startswith("ValueError: \ufffdx")
    assert report.traceback.endswith("x\ufffd\n")
    assert len(report.error) + len(report.traceback) < 40_000
