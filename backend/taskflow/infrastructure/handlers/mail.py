"""The handler that delivers alerts by email."""

from datetime import UTC, datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr
from urllib.parse import unquote, urlsplit

import msgspec

from taskflow.application.ports.handlers import LocalAttempt
from taskflow.domain.alerts.notices import Email
from taskflow.domain.attempts import Ending, Outcome, ended

# Not every server takes 8-bit text.
_POLICY = SMTP.clone(cte_type="7bit")


class EmailHandler:
    def __init__(
        self, url: str | None, sender: str | None, starttls: bool, installation_id: str
    ) -> None:
        self._server = urlsplit(url or "")
        self._sender = sender or ""
        self._starttls = starttls
        self._installation_id = installation_id

    async def __call__(self, attempt: LocalAttempt) -> Ending | None:
        # Loaded here, so that a worker which sends none stays small.
        import aiosmtplib

        server, to = self._server, attempt.config["to"]
        if not server.hostname or "@" not in self._sender:
            advice = "set TASKFLOW_SMTP_URL, and TASKFLOW_SMTP_FROM to an address"
            return ended(Outcome.FAILED, f"this worker cannot send email: {advice}")
        email = msgspec.json.decode(attempt.claim.payload, type=Email)
        is_wrapped = server.scheme == "smtps"
        try:
            await aiosmtplib.send(
                self._message(email, to, attempt.claim.run_id),
                recipients=[to],
                hostname=server.hostname,
                port=server.port,
                username=server.username and unquote(server.username),
                password=server.password and unquote(server.password),
                use_tls=is_wrapped,
                # Never "if offered": whoever is in between could withdraw the offer.
                start_tls=self._starttls and not is_wrapped,
            )
        except aiosmtplib.SMTPRecipientsRefused as refused:
            return _refusal(refused.recipients[0].code, refused.recipients[0].message)
        except aiosmtplib.SMTPResponseException as error:
            return _refusal(error.code, error.message)
        except (aiosmtplib.SMTPException, OSError) as error:
            return ended(Outcome.FAILED, f"SMTP: {error}")
        return None

    def _message(self, email: Email, to: str, run_id: int) -> EmailMessage:
        domain = parseaddr(self._sender)[1].rpartition("@")[2]
        message = EmailMessage(_POLICY)
        message["From"] = self._sender
        message["To"] = to
        # "=?" would open an encoded word, and that can hold anything, a line break included.
        message["Subject"] = email.subject.replace("=?", "=\N{ZERO WIDTH SPACE}?")
        message["Date"] = format_datetime(datetime.now(UTC))
        # The same for each attempt, so that a mailbox can drop a repeat.
        message["Message-ID"] = f"<{self._installation_id}.{run_id}@{domain}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(email.text)
        return message


def _refusal(code: int, text: str) -> Ending:
    return ended(Outcome.FAILED, f"SMTP {code}: {text}", permanent=code >= 500)
