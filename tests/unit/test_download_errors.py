import pytest

from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded import downloads
from taskflow.infrastructure.embedded.installer import summarise


def test_the_root_cause_survives_a_long_chain():
    chain = ["Request failed", *["error sending request"] * 30, "dns error:\n  no such host"]
    assert summarise("\nCaused by: ".join(chain)) == "Request failed: dns error: no such host"


def test_an_error_without_causes_is_kept():
    assert summarise("No space left on device") == "No space left on device"


def test_a_failed_download_gets_one_line_with_a_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "CHANNEL", (tmp_path / "no-channel").as_uri())
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")
    with pytest.raises(StartupError, match=r"\ACould not download Server \(.+\): .+ set URL\.\Z"):
        downloads.download("server", folder="server", title="Server", setting="URL", report=print)
    assert not (tmp_path / "cache/server").exists()
