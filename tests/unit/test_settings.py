import pytest

from taskflow import InvalidInput
from taskflow.settings import load_settings


@pytest.fixture
def from_file(tmp_path):
    def load(text, encoding="utf-8", **flags):
        path = tmp_path / "settings.yaml"
        path.write_bytes(text.encode(encoding))
        return load_settings(path, **flags)

    return load


def test_the_defaults_are_local_and_hold_no_secret():
    settings = load_settings()
    assert (settings.host, settings.port, settings.token) == ("127.0.0.1", 3001, None)
    assert (settings.concurrency, settings.queues, settings.lease) == (10, [], 15)


def test_flags_beat_the_environment_which_beats_the_file(from_file, monkeypatch):
    monkeypatch.setenv("TASKFLOW_CONCURRENCY", "2")
    monkeypatch.setenv("TASKFLOW_PROCESSES", "2")
    settings = from_file("port: 1\nconcurrency: 1\nprocesses: 1", processes="3", port=None)
    assert (settings.port, settings.concurrency, settings.processes) == (1, 2, 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_people_save_it(from_file, encoding):
    text = "lease: 2m\r\nqueues: a, b\r\nlog_level: DEBUG\r\nlog_file: ''\r\nhostname: büro\r\n"
    settings = from_file(text, encoding)
    assert (settings.lease, settings.queues, settings.hostname) == (120, ["a", "b"], "büro")
    assert (settings.log_level, settings.log_file) == ("debug", None)


def test_a_bare_word_means_what_its_setting_takes(from_file, monkeypatch):
    monkeypatch.setenv("TASKFLOW_SMTP_STARTTLS", "Off")
    settings = from_file(
        "hostname: no\nqueues: [on, 2030-01-31]\nallow_commands: no\npgbouncer: yes"
    )
    assert (settings.hostname, settings.queues) == ("no", ["on", "2030-01-31"])
    assert (settings.allow_commands, settings.smtp_starttls) == (False, False)
    assert settings.pgbouncer is True


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("concurency: 2", "concurency: is not a setting; did you mean concurrency"),
        ("port: 70000", "port: expected `int` <= 65535"),
        ("lease: soon", "lease: 'soon' is not a duration"),
        ("queues: [a b]", "queues: must be up to 100 letters"),
        ("home: ~no-such-user/data", "home: starts with the home of a user"),
        ("redis_url: redis", "redis_url: must be a URL that starts with redis://"),
        ("port: 1\nport: 2", "line 2: the key 'port' appears twice"),
        ("port: 1\nqueues: !!set ab", "settings.yaml, line 2: the tag .* is not supported"),
        ("pgbouncer: maybe", "pgbouncer: expected `bool`"),
        ("port: 03001", "port: expected `int`"),
        ("- port", "must hold `name: value` lines"),
    ],
)
def test_a_mistake_is_named(from_file, text, message):
    with pytest.raises(InvalidInput, match=message):
        from_file(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"absent\.yaml: No such file"):
        load_settings(tmp_path / "absent.yaml")


def test_a_misspelt_variable_is_refused_and_an_unrelated_one_is_not(monkeypatch):
    monkeypatch.setenv("TASKFLOW_SERVICE_PORT_HTTP", "80")
    assert load_settings().port == 3001
    monkeypatch.setenv("TASKFLOW_DATABSE_URL", "postgres://db/app")
    with pytest.raises(InvalidInput, match="did you mean TASKFLOW_DATABASE_URL"):
        load_settings()


@pytest.mark.parametrize(
    "url",
    [
        "postgres://ada:hunter2@db.example.com:5432/app?sslmode=require",
        "postgresql+asyncpg://ada:hunter2@[::1]:5432/app",
        "postgresql://ada:hunter2@one:5432,two:5433/app",
        "postgresql:///app?host=/run/postgresql",
    ],
)
def test_urls_are_taken_as_providers_print_them_and_never_shown(url):
    settings = load_settings(database_url=url)
    assert settings.database_url == url
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize("url", ["postgres://a:hunter2#x@db/app", "mysql://a:hunter2@db/app"])
def test_a_broken_url_is_refused_without_its_password(url):
    with pytest.raises(InvalidInput, match="--database-url") as refusal:
        load_settings(database_url=url)
    assert "hunter2" not in str(refusal.value)


def test_a_child_process_loads_the_same_settings(from_file, monkeypatch):
    settings = from_file("queues: [a, b]\npgbouncer: true\ndrain_time: 250ms\nlog_file: out.log")
    for name, value in settings.as_environment().items():
        monkeypatch.setenv(name, value)
    assert load_settings() == settings
