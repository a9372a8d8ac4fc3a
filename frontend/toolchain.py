"""`toolchain.py SCRIPT` runs a script of package.json, having fetched whatever it needs."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

FRONTEND = Path(__file__).resolve().parent
BACKEND = FRONTEND.parent / "backend"
OUTPUT = BACKEND / "taskflow/api/static"
LOCK_FILE = FRONTEND / "package-lock.json"


def build() -> None:
    sources = [FRONTEND / "index.html", FRONTEND / "vite.config.ts", LOCK_FILE]
    for folder in ("public", "src"):
        sources += (FRONTEND / folder).rglob("*.*")
    sources = [path for path in sources if path.is_file() and path.name != "routeTree.gen.ts"]
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Test processes ask at the same moment.
        _when_changed(sources, OUTPUT / ".sources", lambda: run("build"))


def run(script: str) -> None:
    environment = os.environ | {"PATH": _path_with_node()}

    def npm(*arguments: str) -> None:
        subprocess.run(["npm", *arguments], cwd=FRONTEND, env=environment, check=True)

    _when_changed([LOCK_FILE], FRONTEND / "node_modules/.sources", lambda: npm("ci"))
    npm("run", "--silent", script)


def _when_changed(sources: list[Path], stamp: Path, action: Callable[[], None]) -> None:
    """By content, since a file's time says nothing of a removed file or an unpacked archive."""
    digest = hashlib.sha256()
    for path in sorted(sources):
        digest.update(bytes(path.relative_to(FRONTEND)) + b"\0" + path.read_bytes())
    if not stamp.exists() or stamp.read_text() != digest.hexdigest():
        action()
        stamp.write_text(digest.hexdigest())


def _path_with_node() -> str:
    if shutil.which("node") and shutil.which("npm"):
        printed = subprocess.check_output(["node", "--version"], text=True)
        version = tuple(map(int, re.findall(r"\d+", printed)))
        if (20, 19) <= version < (21,) or version >= (22, 12):  # What Vite runs on.
            return os.environ["PATH"]
    # While a wheel is being built, neither this process nor the installer has the package.
    sys.path.insert(0, str(BACKEND))
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    from taskflow.domain.errors import StartupError
    from taskflow.infrastructure.embedded.downloads import download

    try:
        node = download("nodejs 22.*", folder="node-22", title="Node", setting="PATH", report=print)
    except StartupError as error:
        sys.exit(str(error))
    return f"{node}{os.pathsep}{os.environ['PATH']}"


if __name__ == "__main__":
    try:
        build() if sys.argv[1] == "build" else run(sys.argv[1])
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
