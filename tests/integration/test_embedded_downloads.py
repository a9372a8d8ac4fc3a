"""The download cache, filled by the real installer from a channel on disk."""

import hashlib
import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from taskflow.infrastructure.embedded import downloads

PLACEHOLDER = "/placeholder/for/the/prefix"


@pytest.fixture(autouse=True)
def channel(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """One package, whose program holds the path that it was installed for."""
    record = {"name": "server", "version": "1", "build": "0", "build_number": 0, "depends": []}
    files = {
        "bin/server": PLACEHOLDER,
        "info/index.json": json.dumps(record),
        "info/files": "bin/server\n",
        "info/has_prefix": f"{PLACEHOLDER} text bin/server\n",
    }
    package = tmp_path / "channel/noarch/server-1-0.tar.bz2"
    package.parent.mkdir(parents=True)
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    digest = hashlib.sha256(package.read_bytes()).hexdigest()
    index = {"packages": {package.name: record | {"subdir": "noarch", "sha256": digest}}}
    package.with_name("repodata.json").write_text(json.dumps(index))
    monkeypatch.setattr(downloads, "CHANNEL", (tmp_path / "channel").as_uri())
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")


def download(report: downloads.Report) -> Path:
    return downloads.download("server", folder="server", title="Server", setting="X", report=report)


def test_concurrent_starts_download_once(tmp_path: Path) -> None:
    reports: list[str] = []
    with ThreadPoolExecutor(3) as pool:
        folders = set(pool.map(download, [reports.append] * 3))
    assert folders == {tmp_path / "cache/server/bin"}
    assert sum(line.startswith("Downloading") for line in reports) == 1


def test_an_interrupted_download_leaves_no_trace_in_the_next(tmp_path: Path) -> None:
    abandoned = tmp_path / "cache/partial/server/bin"
    abandoned.mkdir(parents=True)
    (abandoned / "half-written").touch()

    folder = download(print)

    assert [file.name for file in folder.iterdir()] == ["server"]
    assert (folder / "server").read_text() == str(tmp_path / "cache/server")
    assert [entry.name for entry in (tmp_path / "cache").iterdir()] == ["server"]
