#!/bin/sh
# installed.sh ENVIRONMENT: the TaskFlow installed there runs a job and serves the dashboard.
set -eu
bin=$(cd "$1/bin" && pwd)
cd "$(mktemp -d)"
unset PYTHONPATH $(env | grep -o '^TASKFLOW_[A-Z_]*')
export TASKFLOW_HOME="$PWD/home"
trap '"$bin/taskflow" stop; rm -rf "$PWD"' EXIT

cat > jobs.py <<'END'
from taskflow import App

app = App()


@app.job
def add(a: int, b: int) -> int:
    return a + b
END

"$bin/taskflow" start --app jobs:app --port 0 --detach
"$bin/python" - <<'END'
import re
import sys
from pathlib import Path

import httpx
import taskflow
from jobs import add
from taskflow.infrastructure.instances import local_server

assert Path(taskflow.__file__).is_relative_to(sys.prefix), taskflow.__file__
assert add.enqueue_sync(2, 3).result_sync(timeout=40) == 5

with httpx.Client(base_url=local_server(Path("home"))[0], trust_env=False) as server:
    assets = re.findall(r'"(/assets/.*?)"', server.get("/").raise_for_status().text)
    assert any(asset.endswith(".js") for asset in assets), assets
    for asset in assets:
        server.get(asset).raise_for_status()
print("It ran a job and served the dashboard.")
END
