import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.manifest import written_manifest
from taskflow.infrastructure.notation import JsonOrYaml
from tests.support.files import SAVINGS, TASKQ, YAML, damaged, misshapen, read

notation = JsonOrYaml()
JSON = json.dumps(notation.parse(YAML), indent=2, ensure_ascii=False) + "\n"
TRAPS = [
    *("no", "NO", "on", "y", "null", "~", "", "true", "1e3", "1E+3", "1_000", "0755", "089", "0o7"),
    *("0x1F", "12:30", "2030-01-31", "2030-01-31T06:00:00Z", ".inf", ".NaN", "+1", "1.", "<<", "="),
    *("*/5 * * * *", "@daily", "a: b", "a #b", " a ", "a\r\nb \n", "\x1b[2J", "\x85", "😀", "---"),
]


@pytest.mark.parametrize(
    "word", ["no", "On", "0755", "0x1F", "12:30", "2030-01-31", "1_000", ".inf", "+49301234", "="]
)
def test_a_bare_word_that_json_would_not_read_stays_text(word):
    assert notation.parse(f"{word}: {word}") == {word: word}


def test_what_json_would_read_is_read_so():
    parsed = notation.parse(f"[1e3, -0.5, {2**80 + 1}, true, null, '1', !!str 2, {{3: }}]")
    assert json.dumps(parsed) == f'[1000.0, -0.5, {2**80 + 1}, true, null, "1", "2", {{"3": null}}]'


_storable = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(_storable)
@example({trap: trap for trap in TRAPS})
@example([2**53 + 1, -(10**40), 1e22, 1e-7, 1.0])
def test_what_is_written_reads_back_the_same(value):
    document = {"payload": value}
    as_yaml, as_json = (notation.write(document, form).decode() for form in ("yaml", "json"))
    for parsed in (notation.parse(as_yaml), notation.parse(as_json), yaml.safe_load(as_yaml)):
        assert json.dumps(parsed) == json.dumps(document)


def test_anchors_and_merges_work():
    parsed = notation.parse("---\na: &a {x: 1, y: 1}\nb: {y: 2, <<: [*a, {x: 3, z: 3}]}\n---\n")
    assert parsed["b"] == {"x": 1, "y": 2, "z": 3}


def test_json_may_hold_what_yaml_may_not():
    assert notation.parse(json.dumps({"k" * 2000: "😀"}, indent="\t")) == {"k" * 2000: "😀"}


_EXPLOSION = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (_EXPLOSION, "line 7: aliases repeat more than 16 MiB"),
        ("a: &a [*a]", "line 1: .*names no anchor"),
        ("a: 1\na: 2", "line 2: the key 'a' appears twice"),
        ('{"a": 1,\n"a": 2}', "line 2: the key 'a' appears twice"),
        ("a: 1\n---\nb: 2", "line 2: starts a second document"),
        ("a:\n  cron: */5 * * * *", r"line 2: .*starts with \* in quotes"),
        ("a:\n\tb: 1", "line 2: is not valid YAML: .*not tabs"),
        ("cron: @daily", "line 1: .*@daily in quotes"),
        ("é: 1\nb: \x07", "line 2: control characters"),
        ("a: !!python/name:os.getcwd", "line 1: the tag"),
        ("a: " + "[" * 200, "line 1: is nested more than"),
        ("a: " + "[" * 100_000, "line 1: .* nest"),
        ('{"a": ' + "[" * 100_000, "file: is nested more than"),
        ('{"a": 1\n"b": 2}', "line 2: is not valid JSON at column 1"),
        ("a: " + "9" * 5000, "line 1: .*too many digits"),
        ('{"jobs": [{"payload": NaN}]}', r"jobs\[0\].payload: is nan"),
        ("", "file: must hold"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(text, error):
    with pytest.raises(InvalidInput, match=f"^{error}"):
        read(text.encode())


@pytest.mark.parametrize(
    ("text", "field", "line"),
    [
        (YAML, "jobs[0].schedule.timezone", 13),
        (YAML, "jobs[1].handlers", 15),
        (YAML, "file", None),
        (JSON, "queues[0].maxParallel", 6),
    ],
    ids=["nested", "missing", "nowhere", "json"],
)
def test_a_field_is_traced_to_its_line(text, field, line):
    assert notation.line_of(text, field) == line


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_a_file_reads_the_same_however_it_was_saved(save):
    assert read(save(YAML)) == read(save(JSON)) == read(YAML.encode())


def _is_read_or_refused(content):
    """What is read must be a valid file of our own."""
    try:
        manifest = read(content).manifest
    except InvalidInput as error:
        notation.line_of(content.decode(errors="replace"), error.field)
    else:
        assert read(notation.write(written_manifest(manifest), "yaml")).manifest == manifest


@settings(max_examples=600)
@given(damaged(YAML) | damaged(JSON) | damaged(json.dumps(TASKQ)))
def test_a_damaged_file_is_read_or_refused(content):
    _is_read_or_refused(content)


@settings(max_examples=600)
@given(misshapen(json.loads(JSON)) | misshapen({"status": True, "data": TASKQ}))
def test_a_misshapen_file_is_read_or_refused(document):
    _is_read_or_refused(json.dumps(document).encode())
