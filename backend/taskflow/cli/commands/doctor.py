"""Finds what is wrong with an installation, whether or not its server is up."""

import sys
from collections.abc import Iterator

import click

from taskflow.cli.output import counted, json_option, note, plain, print_json
from taskflow.cli.session import config_option, connect, current_settings
from taskflow.domain.diagnosis import Finding, diagnosis_of, failure
from taskflow.domain.errors import Unavailable
from taskflow.infrastructure.health_reports import health_of_workers
from taskflow.settings import Settings

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}
_SEVERITY_WIDTH, _CHECK_WIDTH = 9, 14


@click.command()
@config_option
@json_option
def doctor(as_json: bool) -> None:
    """Check the installation, and say what to do.

    It asks the server or, if that is down, Postgres and Redis themselves. It exits with 1 if
    it finds a problem; warnings leave it at 0.
    """
    settings = current_settings()
    diagnosis = diagnosis_of([*_examine(settings), *_of_local_workers(settings)])
    if as_json:
        print_json(diagnosis)
    else:
        _print(diagnosis.findings)
    sys.exit(0 if diagnosis.healthy else 1)


def _examine(settings: Settings) -> list[Finding]:
    try:
        client = connect()
        findings = client.doctor().findings
    except Unavailable as error:
        return [_server_down(settings, error), *_without_server(settings)]
    return [Finding("server", "ok", f"The server answers at {client.url}."), *findings]


def _server_down(settings: Settings, error: Unavailable) -> Finding:
    if settings.url:
        remedy = "Check TASKFLOW_URL and the server's log, or run `taskflow doctor` on its machine."
        return failure("server", str(error), remedy)
    # Workers and the SDK need no server, and this may be a worker's machine.
    remedy = "Until a server answers, there is no REST API or dashboard."
    return failure("server", str(error), remedy, "warning")


def _without_server(settings: Settings) -> list[Finding]:
    if settings.url and not settings.database_url:
        return []  # This home's embedded servers are another installation.
    import asyncio

    from taskflow.bootstrap.monitoring import examine_stores

    return asyncio.run(examine_stores(settings))


def _of_local_workers(settings: Settings) -> Iterator[Finding]:
    for worker in () if settings.url else health_of_workers(settings.home):
        for problem in worker.problems:
            remedy = "See `taskflow worker logs`. If that names no cause, restart the worker."
            yield failure("workers", f"the worker with PID {worker.pid}: {problem}", remedy)


def _print(findings: list[Finding]) -> None:
    for finding in findings:
        mark = click.style(finding.severity.ljust(_SEVERITY_WIDTH), fg=_COLOURS[finding.severity])
        click.echo(f"{mark}{finding.check.ljust(_CHECK_WIDTH)}{plain(finding.message)}")
        if finding.remedy:
            click.echo(" " * (_SEVERITY_WIDTH + _CHECK_WIDTH) + plain(finding.remedy))
    severities = [finding.severity for finding in findings]
    note(", ".join(counted(severities.count(s), s) for s in ("problem", "warning")) + ".")
