from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.crontab import read_crontab
from taskflow.domain.ticks import Timeline
from tests.support.files import CRONTAB, SAVINGS, damaged


def read(text, **options):
    content = text.encode() if isinstance(text, str) else text
    return read_crontab(content, **{"host": "box", "timezone": "Europe/Berlin", **options})


def only_job(text, **options):
    (job,) = read(text, **options).jobs.values()
    return job


def test_each_line_becomes_a_scheduled_command_on_this_host():
    jobs, skipped = read(CRONTAB)
    assert {line: (job.schedule.cron, job.schedule.timezone) for line, job in jobs.items()} == {
        3: ("05 04 * * sun", "Europe/Berlin"),
        8: ("*/15 9-17 * * 1-5", "America/New_York"),
        10: ("@daily", "America/New_York"),
    }
    assert {(job.handler, job.host) for job in jobs.values()} == {("command", "box")}
    assert jobs[3].config == {
        "command": "cd /srv && ./backup.sh # weekly",
        "shell": True,
        "dir": "~",
    }
    assert jobs[8].config == {
        "command": 'echo "$GREETING" $(date +%F)',
        "shell": "/bin/bash",
        "dir": "~",
        "env": {"SHELL": "/bin/bash", "GREETING": " héllo $USER "},
    }
    assert jobs[3].name.startswith("cron-backup.sh-")
    assert [(part.line, part.text) for part in skipped] == [
        (2, "MAILTO=ops@example.com"),
        (9, "@reboot /usr/bin/warm-up"),
    ]


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_it_reads_the_same_however_it_was_saved(save):
    assert read(save(CRONTAB)) == read(CRONTAB)


@pytest.mark.parametrize(
    ("text", "command", "stdin"),
    [
        ("mail joe%Hi,%%Bye", "mail joe", "Hi,\n\nBye\n"),
        (r"cat%100\% sure%", "cat", "100% sure\n"),
        (r"date +\%F\n", r"date +%F\n", None),
        (r"echo \\%in", "echo \\\\", "in\n"),
        ("true%", "true", None),
        ("A=1  run\t'a  b'", "A=1  run\t'a  b'", None),
    ],
)
def test_a_percent_sign_starts_the_input(text, command, stdin):
    config = only_job(f"* * * * * {text}").config
    assert (config["command"], config.get("stdin")) == (command, stdin)


@pytest.mark.parametrize(
    ("line", "env"),
    [
        ("A = b c # d", {"A": "b c # d"}),
        ("'A B'=\"'x'\"", {"A B": "'x'"}),
        ("A=", {"A": ""}),
        ('A="', {"A": '"'}),
        ("PATH=$HOME/bin:$PATH", {"PATH": "$HOME/bin:$PATH"}),
        ("A=50%=half", {"A": "50%=half"}),
    ],
)
def test_a_variable_is_kept_as_written(line, env):
    assert only_job(f"{line}\n@hourly true\nA=later").config["env"] == env


def test_home_is_where_a_command_runs_and_an_empty_zone_is_the_default():
    job = only_job("HOME=/srv\nCRON_TZ=Asia/Tokyo\nCRON_TZ=\n@hourly true")
    assert (job.config["dir"], job.schedule.timezone) == ("/srv", "Europe/Berlin")


def test_a_command_that_reads_mailto_still_gets_it():
    assert only_job("MAILTO=joe\n@daily mail $MAILTO").config["env"] == {"MAILTO": "joe"}


def test_a_system_crontab_reports_its_users():
    jobs, skipped = read("17 *\t* * *\troot\tcd / && run-parts x\n@daily www-data y", system=True)
    assert [job.config["command"] for job in jobs.values()] == ["cd / && run-parts x", "y"]
    assert [(part.line, part.reason.partition(":")[0]) for part in skipped] == [
        (1, "the user root"),
        (2, "the user www-data"),
    ]
    with pytest.raises(InvalidInput, match="line 1: '/bin/job' is not a user"):
        read("@daily /bin/job now", system=True)


def test_a_line_that_is_switched_off_by_its_date_is_reported():
    jobs, skipped = read("0 0 30 2 * never")
    assert (jobs, [part.line for part in skipped]) == ({}, [1])


def test_names_survive_edits_around_a_command_and_tell_lines_apart():
    before = [job.name for job in read("@daily a\n@hourly a\n@daily a%input").jobs.values()]
    after = read("@daily new\n# moved\n1 2 * * * a\n@hourly a\n@daily a%input").jobs.values()
    assert len(set(before)) == 3
    assert [job.name for job in after][1:] == before
    assert only_job("@daily a", host="other").name not in before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"61 * * * * x", "bad minute field"),
        (b"0 0 32 2 * x", "bad day-of-month field"),
        (b"* * * * /bin/job now", "bad day-of-week field"),
        (b"* * * * *", "five time fields"),
        (b"export A=1", "NAME=value"),
        (b"@fortnightly x", "@yearly"),
        (b"@daily %input", "no command"),
        (b"CRON_TZ=Mars/Olympus", "not an IANA zone"),
        (b"@daily caf\xe9", "not UTF-8"),
        (b"@daily a\0b", "NUL"),
    ],
)
def test_an_error_names_the_line_and_the_cause(line, cause):
    with pytest.raises(InvalidInput, match=f"^line 3: .*{cause}"):
        read(b"# first\n@daily fine\n" + line)


def test_a_crontab_past_its_limits_is_refused():
    with pytest.raises(InvalidInput, match="larger than 1 MiB"):
        read("#" * 2**20 + "\n")
    with pytest.raises(InvalidInput, match=r"line 201: .* 200 variables"):
        read("".join(f"V{n}=1\n" for n in range(201)))


@settings(max_examples=400)
@given(damaged(CRONTAB), st.booleans())
def test_a_damaged_crontab_is_read_or_refused(content, system):
    try:
        jobs = read(content, system=system).jobs.values()
    except InvalidInput as error:
        refusal = error.field
    else:
        assert len({job.name for job in jobs}) == len(jobs)
        return
    assert refusal.startswith("line ")


@pytest.mark.parametrize(
    ("weekdays", "expected"),
    [
        ("mon-sun", "1234567"),
        ("Sat-Sun", "67"),
        ("2,05-00", "2567"),
        ("sun-sun", "7"),
        ("0-0", "7"),
    ],
)
def test_a_range_of_weekdays_may_end_on_sunday(weekdays, expected):
    (job,) = read_crontab(f"0 9 * * {weekdays} x".encode(), host="h", timezone="UTC").jobs.values()
    monday = datetime(2030, 1, 7, tzinfo=UTC)
    ticks = Timeline(job.schedule, monday).between(monday, monday + timedelta(days=7), 10)
    assert "".join(str(tick.isoweekday()) for tick in ticks) == expected
