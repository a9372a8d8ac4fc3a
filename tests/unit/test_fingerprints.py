import pytest

from taskflow.domain.attempts import Report, failure_from
from taskflow.domain.dead_letters import signature_of


def group_of(error=None, job_id=1, **report):
    return signature_of(Report(error=error, **report)).fingerprint(job_id)


def raised(source, path="/srv/app/billing.py"):
    try:
        exec(compile(source, path, "exec"), {})
    except Exception as error:
        return signature_of(failure_from(error).report)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("invoice 17 is 3.5 days late", "invoice 90210 is -1 days late"),
        ("no user 0b9e7c1a-58f0-4b53-9d0e-3c1f2a7e6d44", "no user deadbeefcafe"),
        ("no customer cus_NffrFeUfNVxHib", "no customer cus_9s6XKzkNRiz8i3"),
        ("cannot reach 10.0.0.1:5432", "cannot reach db.example.com"),
        ("cannot reach [::1]:80", "cannot reach [fe80::a]:443"),
        ("GET https://a.test/x?y=z failed", "GET http://b.test/ failed"),
        ("ada@example.com bounced", "bob@localhost bounced"),
        ("can't find 'Ada' in \"north\"", "can't find \"O'Neil\" in 'the \\'south\\''"),
        ("<Conn at 0x7f3a> lost [1, 2, 3]", "<Conn at 0x55d1> lost [4]"),
        ("duplicate key\nDETAIL: Ada", "duplicate key\nDETAIL: Bob"),
    ],
)
def test_what_varies_between_runs_is_ignored(one, other):
    assert group_of(one) == group_of(other)


def test_the_job_the_words_and_the_code_are_kept():
    groups = [
        group_of("can't read, won't retry"),
        group_of("can't write, won't retry"),
        group_of("can't write, won't retry", job_id=2),
        *(group_of(f"HTTP {status}", http_status=status) for status in (598, 599)),
        *(group_of(f"exited with code {code}", exit_code=code) for code in (1, 2)),
        *(group_of("was killed", signal=signal) for signal in ("34", "35")),
        group_of(None),
    ]
    assert len(set(groups)) == len(groups)


def test_an_exception_keeps_its_type_and_place_but_not_its_line_number_or_folder():
    source = "def charge(): {}['a']\ncharge()"
    first = raised(source)
    assert (first.pattern, first.location) == ("KeyError: *", "charge in billing.py")
    assert raised("\n\n" + source.replace("'a'", "'b'"), "/releases/2/billing.py") == first
    assert raised(source.replace("charge", "refund")) != first
    s3, ec2 = (
        raised(f"class {n}(Exception): ...\nraise {n}('x')") for n in ("S3Error", "EC2Error")
    )
    assert s3 != ec2


def test_two_lines_of_one_function_are_told_apart():
    def look_up(first):
        try:
            if first:
                return {}["a"]
            return {}["b"]
        except KeyError as error:
            return signature_of(failure_from(error).report)

    assert look_up(True) != look_up(False)
