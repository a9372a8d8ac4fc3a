"""The audit log."""

from typing import Any

import click

from taskflow.cli.arguments import NAME, PAST
from taskflow.cli.output import compact_json, json_option, limit_option, print_list
from taskflow.cli.session import connect
from taskflow.domain.audit import AuditEntry


def _change(entry: AuditEntry) -> str:
    return " -> ".join(filter(None, map(compact_json, (entry.before, entry.after))))


@click.command()
@click.argument("words", nargs=-1)
@click.option("--actor", type=NAME, help="An email, or 'key NAME'.")
@click.option("--action", type=NAME, help="Such as job.update, or job for all of its kind.")
@click.option("--subject", type=NAME, help="A name, or a run's ID.")
@click.option("--since", type=PAST, help="A time, or how long ago: 2h.")
@click.option("--until", type=PAST, help="Likewise.")
@limit_option
@json_option
def audit(words: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """Show who changed what, newest first.

    WORDS are looked for in the actor, the action and the subject.

    \b
    taskflow audit nightly pause
    taskflow audit --action secret --since 7d
    """
    print_list(
        connect().audit.list(" ".join(words) or None, **filters),
        {
            "WHEN": lambda entry: entry.at,
            "ACTOR": lambda entry: entry.actor,
            "ACTION": lambda entry: entry.action,
            "SUBJECT": lambda entry: entry.subject,
            "CHANGE": _change,
        },
        as_json,
        "entries",
    )
