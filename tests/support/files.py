"""Sample definition files, the ways in which people save them, and ways to damage them."""

import copy

from hypothesis import strategies as st

from taskflow.domain.files.reading import contents_of
from taskflow.domain.files.text import text_of
from taskflow.infrastructure.notation import JsonOrYaml

CRONTAB = """\
# m h dom mon dow command
MAILTO=ops@example.com
05 04\t* * sun\tcd /srv && ./backup.sh # weekly

SHELL=/bin/bash
GREETING = " héllo $USER "
CRON_TZ=America/New_York
  */15 9-17 * * 1-5 echo "$GREETING" $(date +\\%F)
@reboot /usr/bin/warm-up
@daily cat%first%second
"""

YAML = """\
version: 1
queues:
  - name: mail
    maxParallel: 2
jobs:
  - name: café report
    handler: echo
    queue: mail
    retry: &patient {maxAttempts: 5, delayMs: 2000}
    payload: {account: 9007199254740993, country: NO}
    schedule:
      cron: 0 6 * * *
      timezone: Europe/Berlin
      startAt: 2030-01-31T06:00:00Z
  - name: notify
    handler: http
    retry: *patient
    config:
      url: https://example.com/hook
"""

TASKQ = {
    "version": 1,
    "tasks": {
        "web hooks": [
            {
                "name": "ping",
                "url": "https://example.com/ping",
                "headers": {"X-Shop": "é"},
                "data": {"order": 2**64 + 1},
                "options": {
                    "method": "put",
                    "repeat": 0,
                    "every": 60,
                    "startAt": 4102444800,
                    "timeout": 5,
                    "retry": 0,
                    "retry_delay": 1.5,
                    "failure_callback": "https://example.com/failed",
                    "success_callback": "https://example.com/done",
                },
            },
            {"name": "ping", "url": "https://example.com/other"},
        ],
        "shell": [
            {
                "name": "clean",
                "type": "command",
                "command": "find",
                "args": ["cache", "-delete"],
                "dir": "/srv",
                "env": {"LANG": "C"},
                "options": {"repeat": 3, "every": 3600},
            }
        ],
        "idle": [],
    },
}

SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=5,
)

_FRAGMENTS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#%&'*,-/09:<=>?@L[\\]{|}~!\xff"),
    *(b"\xef\xbb\xbf", b"\\ud800", b"\\u0000", b"1e999", b"---\n", b"<<: ", b"*patient", b"!!set "),
    *(b"null", b"${secret:}", b"9" * 5000, b"[" * 200, b"!%ff ", "\u2028²".encode()),
]


def read(content):
    return contents_of(JsonOrYaml().parse(text_of(content)))


@st.composite
def damaged(draw, text):
    content = text.encode()
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        patch = draw(st.sampled_from(_FRAGMENTS) | st.binary(max_size=2))
        content = content[:start] + patch + content[start + draw(st.integers(0, 4)) :]
    return content


@st.composite
def misshapen(draw, document):
    """The document, with any value in the place of one of its own."""
    document = copy.deepcopy(document)
    holder, key = draw(st.sampled_from(list(_places(document))))
    holder[key] = draw(json_values)
    return document


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
