from hypothesis import given
from hypothesis import strategies as st

from taskflow.domain import logs
from taskflow.domain.logs import HEAD_SIZE, MAX_LINE, TAIL_SIZE, AttemptLog


def lines_of(writes):
    lines = []
    log = AttemptLog(1, 1, lines.append)
    for write in writes:
        log.write(*write)
    log.close()
    return lines


@given(st.lists(st.tuples(st.sampled_from(["stdout", "stderr"]), st.text("ab\n"))))
def test_lines_do_not_depend_on_how_writes_are_cut_or_interleaved(writes):
    lines = lines_of(writes)
    assert [line.line for line in lines] == list(range(1, len(lines) + 1))
    for stream in ("stdout", "stderr"):
        whole = "".join(text for to, text in writes if to == stream)
        assert [line.message for line in lines if line.stream == stream] == whole.splitlines()


def test_a_finished_line_is_passed_on_at_once_and_made_storable():
    lines = []
    AttemptLog(1, 1, lines.append).write("log", "a\0\ud800\r\nunfinished", "warning")
    assert [(line.message, line.level) for line in lines] == [("a\ufffd\ufffd", "warning")]


def test_a_long_line_is_split_and_loses_nothing():
    lines = lines_of([("stdout", "x" * (2 * MAX_LINE + 1) + "\n")])
    assert [len(line.message) for line in lines] == [MAX_LINE, MAX_LINE, 1]


def test_a_flood_keeps_its_head_and_tail_and_says_how_much_is_missing():
    writes = [("stdout", text) for text in ("first\n", *["x" * 1_000_000] * 30, "last")]
    lines = lines_of(writes)
    [notice] = [line.message for line in lines if line.stream == "system"]
    kept = "".join(line.message for line in lines if line.stream == "stdout")
    assert (kept[:6], kept[-5:]) == ("firstx", "xlast")
    assert len(kept) <= HEAD_SIZE + TAIL_SIZE + MAX_LINE
    assert f"[{30_000_009 - len(kept):,} characters cut" in notice


def test_a_flood_of_empty_lines_is_bounded_too(monkeypatch):
    monkeypatch.setattr(logs, "HEAD_SIZE", 2400)
    monkeypatch.setattr(logs, "TAIL_SIZE", 50)
    assert len(lines_of([("stdout", "\n")] * 10_000)) == 100 + 1 + 50
