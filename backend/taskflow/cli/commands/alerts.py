"""Alert rules, and the incidents that they find."""

import sys
from collections.abc import Sequence
from typing import Any, get_args

import click

from taskflow.cli.arguments import DURATION_MS, HEADER, NAME, URL, together
from taskflow.cli.fields import Field, require_changes, with_fields
from taskflow.cli.output import (
    Columns,
    confirm,
    duration,
    json_option,
    limit_option,
    note,
    print_details,
    print_json,
    print_list,
    report,
    yes_option,
)
from taskflow.cli.session import connect, names_of
from taskflow.domain.alerts.incidents import Incident
from taskflow.domain.alerts.rules import AlertRule, Condition, Delivery
from taskflow.domain.runs import FINISHED, RunStatus

_FIELDS = (
    Field("on", "condition", click.Choice(get_args(Condition)), "What to watch for."),
    Field("job", "job", NAME, "Only this job."),
    Field("queue", "queue", NAME, "Only this queue."),
    Field("after", "afterMs", DURATION_MS, "The deadline after a tick, or the longest wait."),
    Field("quiet", "quietMs", DURATION_MS, "How long without trouble ends an incident."),
)
_recipient_options = together(
    click.option("--email", metavar="ADDRESS", multiple=True, help="A recipient; repeatable."),
    click.option("--slack", type=URL, multiple=True, help="An incoming webhook; repeatable."),
    click.option("--webhook", type=URL, multiple=True, help="Gets signed JSON; repeatable."),
    click.option("--header", type=HEADER, multiple=True, help="Sent to each --webhook."),
)
_rule_argument = click.argument("name", shell_complete=names_of("alerts"))

_RULE_COLUMNS: Columns[AlertRule] = {
    "RULE": lambda rule: rule.name,
    "STATUS": lambda rule: _status(rule),
    "ON": lambda rule: rule.condition,
    "JOB": lambda rule: rule.job,
    "QUEUE": lambda rule: rule.queue,
    "AFTER": lambda rule: duration(rule.after_ms),
    "RECIPIENTS": lambda rule: ", ".join(recipient.channel for recipient in rule.recipients),
}
_INCIDENT_COLUMNS: Columns[Incident] = {
    "RULE": lambda incident: incident.rule,
    "STARTED": lambda incident: incident.started_at,
    "RESOLVED": lambda incident: incident.resolved_at,
    "TROUBLE": lambda incident: f"{incident.headline}. {incident.detail}",
}
_DELIVERY_COLUMNS: Columns[Delivery] = {
    "RUN": lambda delivery: delivery.run_id,
    "CHANNEL": lambda delivery: delivery.channel,
    "TO": lambda delivery: delivery.to,
    "STATUS": lambda delivery: delivery.status,
    "ERROR": lambda delivery: delivery.error,
}


def _status(rule: AlertRule) -> str:
    return "paused" if rule.paused else "firing" if rule.firing else "active"


def _recipients(header: Sequence[tuple[str, str]], **channels: Sequence[str]) -> dict[str, Any]:
    if header and not channels["webhook"]:
        raise click.UsageError("--header needs a --webhook.")
    recipients = [
        {"channel": channel, "to": to, "headers": dict(header) if channel == "webhook" else {}}
        for channel, targets in channels.items()
        for to in targets
    ]
    return {"recipients": recipients} if recipients else {}


@click.group()
def alerts() -> None:
    """Hear of trouble by email, Slack or webhook.

    \b
    taskflow alerts create failures --on dead_letters --email ops@example.com
    taskflow alerts create slow --on queue_wait --after 10m --slack '${secret:SLACK}'
    taskflow alerts test failures
    """


@alerts.command("list")
@click.option("--all", "everything", is_flag=True, help="Include those that have ended.")
@limit_option
@json_option
def list_incidents(everything: bool, limit: int | None, as_json: bool) -> None:
    """List the incidents that are firing."""
    found = connect().alerts.incidents(status=None if everything else "firing", limit=limit)
    print_list(found, _INCIDENT_COLUMNS, as_json, "incidents")


@alerts.command()
@json_option
def rules(as_json: bool) -> None:
    """List the rules."""
    print_list(connect().alerts.list(), _RULE_COLUMNS, as_json, "alert rules")


@alerts.command()
@_rule_argument
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a rule and its recipients."""
    rule = connect().alerts.get(name)
    if as_json:
        print_json(rule)
        return
    print_details(
        {heading.capitalize(): value(rule) for heading, value in _RULE_COLUMNS.items()}
        | {
            "Recipients": ", ".join(f"{each.channel} {each.to}" for each in rule.recipients),
            "Quiet": duration(rule.quiet_period_ms or None),
        }
    )


@alerts.command()
@click.argument("name")
@with_fields(_FIELDS)
@_recipient_options
@json_option
def create(name: str, document: dict[str, Any], as_json: bool, **options: Any) -> None:
    """Create a rule."""
    recipients = _recipients(**options)
    if "condition" not in document or not recipients:
        raise click.UsageError("Give --on, and at least one --email, --slack or --webhook.")
    rule = connect().alerts.create({"name": name, **document, **recipients})
    report(rule, as_json, f"Created the rule. Try it with `taskflow alerts test {rule.name}`.")


@alerts.command()
@_rule_argument
@with_fields(_FIELDS, patch=True)
@_recipient_options
@json_option
def update(name: str, document: dict[str, Any], as_json: bool, **options: Any) -> None:
    """Change a rule. Recipients, if any are named, replace all that it had."""
    rule = connect().alerts.update(name, require_changes(document | _recipients(**options)))
    report(rule, as_json, f"Updated the rule {rule.name}.")


@alerts.command()
@_rule_argument
@json_option
def test(name: str, as_json: bool) -> None:
    """Send each recipient a test message. Exits with 1 unless all were delivered."""
    deliveries = connect().alerts.test(name)
    print_list(deliveries, _DELIVERY_COLUMNS, as_json, "recipients")
    if pending := [delivery for delivery in deliveries if delivery.status not in FINISHED]:
        note(f"Not sent yet: `taskflow why {pending[0].run_id}` says why.")
    if any(delivery.status is not RunStatus.SUCCEEDED for delivery in deliveries):
        sys.exit(1)


@alerts.command()
@_rule_argument
def pause(name: str) -> None:
    """Stop watching, and end the rule's incidents."""
    note(f"Paused the rule {connect().alerts.update(name, {'paused': True}).name}.")


@alerts.command()
@_rule_argument
def resume(name: str) -> None:
    """Watch again, from now on."""
    note(f"Resumed the rule {connect().alerts.update(name, {'paused': False}).name}.")


@alerts.command()
@_rule_argument
@yes_option
def remove(name: str, yes: bool) -> None:
    """Remove a rule, and end its incidents."""
    confirm(f"Remove the alert rule {name}?", yes)
    connect().alerts.remove(name)
    note(f"Removed the rule {name}.")
