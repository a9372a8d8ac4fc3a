"""What recipients are told, in each channel's own form."""

import html
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from taskflow.domain.alerts.incidents import Incident
from taskflow.domain.alerts.rules import AlertRule, Channel
from taskflow.domain.documents import Document
from taskflow.domain.durations import format_ms

# People read the first few. A program gets what fits well inside a payload.
_MOST_LINES = 10
_MOST_INCIDENTS = 200


class Email(Document):
    subject: str
    text: str


class Notice(NamedTuple):
    kind: Literal["firing", "resolved", "test"]
    rule: AlertRule
    at: datetime
    incidents: Sequence[Incident] = ()
    remark: str = ""

    @property
    def title(self) -> str:
        title = f"[{self.kind.upper()}] {self.rule.name}"
        if self.incidents:
            others = len(self.incidents) - 1
            title += f" - {self.incidents[0].headline}{f', and {others:,} more' if others else ''}"
        return _one_line(title)

    @property
    def text(self) -> str:
        lines = [f"- {each.headline}. {each.detail}" for each in self.incidents[:_MOST_LINES]]
        if len(self.incidents) > _MOST_LINES:
            lines.append("`taskflow alerts list --all` shows the rest.")
        return "\n".join(map(_one_line, filter(None, [self.remark, *lines])))

    def payload_for(self, channel: Channel) -> Any:
        if channel == "email":
            return Email(self.title, self.text)
        if channel == "slack":
            # Slack reads <...> as a mention or a link even with its markup turned off.
            text = html.escape(f"{self.title}\n{self.text}", quote=False)
            return {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        return {
            "type": f"alert.{self.kind}",
            "timestamp": self.at,
            "rule": self.rule.name,
            "condition": self.rule.condition,
            "title": self.title,
            "text": self.text,
            "total": len(self.incidents),
            "incidents": list(self.incidents[:_MOST_INCIDENTS]),
        }


def recovery_remark(rule: AlertRule) -> str:
    """Says what is known, which may be less than that all is well."""
    quiet = format_ms(rule.quiet_period_ms)
    return {
        "dead_letters": f"There has been no new dead letter for {quiet}.",
        "missed_ticks": f"No tick has been missed for {quiet}.",
        "no_success": "A run has succeeded since, or the schedule was paused or removed.",
        "lost_worker": "The worker is back, was replaced, or has been gone for a day.",
        "queue_wait": f"Waits have been within the limit for {quiet}, or the queue is paused.",
    }[rule.condition]


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
