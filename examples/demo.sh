#!/bin/sh
# A success, a retry, a dead letter and its replay, in a throwaway home.
set -eu

# Settings of your own would point this at your real servers.
for name in $(env | sed -n 's/^\(TASKFLOW_[A-Z0-9_]*\)=.*/\1/p'); do unset "$name"; done

project=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
chmod 755 "$folder" # Under root, the embedded servers run as another user.
export TASKFLOW_HOME="$folder/home" PYTHONPATH="$project"
trap 'taskflow stop; rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM
cd "$folder"

heading() { printf '\n== %s\n' "$1"; }
show() {
    printf '$ %s\n' "$1"
    eval "$1"
}

heading "Start Postgres, Redis, the API and a worker"
show "taskflow start --detach --port 0 --app examples.jobs:app"

heading "A success"
show "taskflow run --wait -- echo Hello from a command"

heading "A retry: this Python job fails twice"
show "taskflow enqueue flaky --key retry --wait"
show "taskflow runs show --key retry"

heading "A dead letter: the file is not there"
show "taskflow run --key report --wait -- cat report.txt" || echo "(exit code $?)"
show "taskflow dlq list"

heading "Its replay, once the cause is fixed"
show "echo All is well > report.txt"
show "taskflow dlq retry --all"
show "taskflow wait --key report"
show "taskflow logs --key report"

heading "Where things stand"
show "taskflow status"
echo
