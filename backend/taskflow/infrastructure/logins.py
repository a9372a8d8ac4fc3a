"""The tokens that `taskflow login` keeps in the home, each for one URL only."""

import hashlib
from pathlib import Path

from taskflow.infrastructure.embedded.home import prepare_home
from taskflow.infrastructure.private_files import write_private


def saved_token(home: Path, url: str) -> str | None:
    try:
        return _path(home, url).read_text()
    except OSError:
        return None


def save_token(home: Path, url: str, token: str) -> None:
    prepare_home(home)
    path = _path(home, url)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    write_private(path, token.encode())


def forget_token(home: Path, url: str) -> None:
    _path(home, url).unlink(missing_ok=True)


def _path(home: Path, url: str) -> Path:
    return home / "logins" / hashlib.sha256(url.rstrip("/").encode()).hexdigest()
