"""Workflows."""

import sys
from datetime import timedelta
from typing import Any

import click

from taskflow.cli.arguments import DURATION, read_file
from taskflow.cli.output import (
    Columns,
    json_option,
    limit_option,
    note,
    print_details,
    print_json,
    print_list,
    report,
)
from taskflow.cli.session import connect
from taskflow.domain.errors import InvalidInput, RunFailed, Unavailable
from taskflow.domain.files.text import at_line, text_of
from taskflow.domain.workflows import Counts, Step, Workflow, WorkflowStatus, WorkflowSummary

_MAX_FILE_BYTES = 32 * 1024 * 1024


def _progress(counts: Counts) -> str:
    others = {"failed": counts.failed, "cancelled": counts.cancelled, "skipped": counts.skipped}
    parts = [f"{count:,} {fate}" for fate, count in others.items() if count]
    return ", ".join([f"{counts.succeeded:,} of {counts.total:,} succeeded", *parts])


def _waits_for(step: Step) -> str:
    return ", ".join(step.after) + (" (finished)" if step.after and step.when == "finished" else "")


_COLUMNS: Columns[WorkflowSummary] = {
    "ID": lambda workflow: workflow.id,
    "NAME": lambda workflow: workflow.name[:40],
    "STATUS": lambda workflow: workflow.status,
    "CREATED": lambda workflow: workflow.created_at,
    "RUNS": lambda workflow: _progress(workflow.counts),
}
_STEP_COLUMNS: Columns[Step] = {
    "STEP": lambda step: step.name,
    "JOB": lambda step: step.job[:40],
    "STATUS": lambda step: step.status,
    "RUN": lambda step: step.run_id or _progress(step.counts),
    "AFTER": _waits_for,
}

_workflow_argument = click.argument("workflow")


@click.group()
def workflows() -> None:
    """Submit and follow runs that wait for each other.

    \b
    taskflow workflows submit release.yaml --wait
    taskflow workflows show 7
    taskflow workflows retry 7
    """


@workflows.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--key", help="An idempotency key: a repeat returns the first workflow.")
@click.option("--wait", "waits", is_flag=True, help="Exit when it has finished, with 1 on failure.")
@json_option
def submit(file: str, key: str | None, waits: bool, as_json: bool) -> None:
    """Submit a workflow from a YAML or JSON file, and print its ID. - is stdin.

    \b
    name: release
    steps:
      - {job: build}
      - {job: test, after: [build], payloads: [{os: linux}, {os: mac}]}
      - {job: notify, after: [test], when: finished}
    """
    from taskflow.infrastructure.notation import JsonOrYaml

    text, notation = text_of(read_file(file), _MAX_FILE_BYTES), JsonOrYaml()
    document: Any = notation.parse(text)
    if not isinstance(document, dict):
        raise InvalidInput("file", "must hold a workflow's name and steps")
    try:
        made = connect().workflows.submit(document, idempotency_key=key)
    except InvalidInput as error:
        raise at_line(notation.line_of(text, error.field), error) from None
    if not as_json:
        click.echo(made.id)
    if waits:
        _see_through(made.id, None, as_json)
    elif as_json:
        print_json(made)


@workflows.command("list")
@click.option("--status", type=click.Choice([status.value for status in WorkflowStatus]))
@limit_option
@json_option
def list_workflows(status: str | None, limit: int | None, as_json: bool) -> None:
    """List workflows, newest first."""
    print_list(connect().workflows.list(status=status, limit=limit), _COLUMNS, as_json, "workflows")


@workflows.command()
@_workflow_argument
@json_option
def show(workflow: str, as_json: bool) -> None:
    """Show a workflow and its steps."""
    found = connect().workflows.get(workflow)
    print_json(found) if as_json else _print_workflow(found)


@workflows.command()
@_workflow_argument
@click.option("--timeout", type=DURATION, help="Give up after this long, with exit code 124.")
@json_option
def wait(workflow: str, timeout: timedelta | None, as_json: bool) -> None:
    """Wait for a workflow to finish, and exit with 1 unless it succeeded."""
    _see_through(workflow, timeout, as_json)


@workflows.command()
@_workflow_argument
@json_option
def cancel(workflow: str, as_json: bool) -> None:
    """Cancel every unfinished run of a workflow."""
    found = connect().workflows.cancel(workflow)
    verb = "Cancelled" if found.finished_at else "Stopping"
    report(found, as_json, f"{verb} workflow {found.id}.")


@workflows.command()
@_workflow_argument
@json_option
def retry(workflow: str, as_json: bool) -> None:
    """Reopen the runs that failed, were cancelled or were skipped."""
    found = connect().workflows.retry(workflow)
    report(found, as_json, f"Retrying workflow {found.id}.")


@workflows.command()
@_workflow_argument
@click.argument("step")
@click.option("--unsuccessful", is_flag=True, help="Only runs that finished without succeeding.")
def results(workflow: str, step: str, unsuccessful: bool) -> None:
    """Print a step's runs and their results, a JSON object a line."""
    for run in connect().workflows.results(workflow, step, unsuccessful=unsuccessful):
        print_json(run, indent=0)


@workflows.command()
@click.argument("run", envvar="TASKFLOW_RUN_ID")
@click.option("--step", help="Only this parent.")
def parents(run: str, step: str | None) -> None:
    """Print the runs that a run waits for and their results, a JSON object a line.

    Inside a command job, RUN is that job's own run unless given.
    """
    for parent in connect().workflows.parents(run, step):
        print_json(parent, indent=0)


def _print_workflow(workflow: Workflow) -> None:
    print_details(
        {
            "Workflow": workflow.id,
            "Name": workflow.name,
            "Status": workflow.status,
            "Runs": _progress(workflow.counts),
            "Created": workflow.created_at,
            "Finished": workflow.finished_at,
        }
    )
    click.echo()
    print_list(workflow.steps, _STEP_COLUMNS, False, "steps")


def _see_through(workflow: str, timeout: timedelta | None, as_json: bool) -> None:
    client = connect().workflows
    try:
        found = client.wait(workflow, timeout)
    except (KeyboardInterrupt, Unavailable):
        note(f"\nStopped waiting. It goes on: see `taskflow workflows show {workflow}`.")
        raise
    if as_json:
        print_json(found)
    if found.status is WorkflowStatus.SUCCEEDED:
        return
    for step in [step for step in found.steps if step.counts.failed][:10]:
        if run := next(client.results(workflow, step.name, unsuccessful=True), None):
            note(f"error: step {step.name}: {RunFailed(run.id, run.status, run.error)}")
    note(f"Workflow {workflow} ended as {found.status}: {_progress(found.counts)}.")
    sys.exit(1)
