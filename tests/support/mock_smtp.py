"""A loopback mail server that keeps what it receives."""

import asyncio
import contextlib
import email
import email.policy

from aiosmtpd.smtp import SMTP, AuthResult

LOGIN = (b"ops@example.com", b"p/ss word")


class Mailbox:
    def __init__(self):
        self.messages = []
        self.logins = []
        self.refusal = None

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        return "250 OK"

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(tuple(login))
        return AuthResult(success=tuple(login) == LOGIN, handled=False)


@contextlib.asynccontextmanager
async def mail_server(starttls=None, tls=None):
    """Each is an SSL context: offered after the greeting, or used from the start."""
    mailbox = Mailbox()

    def session():
        return SMTP(
            mailbox, hostname="mock", tls_context=starttls, authenticator=mailbox.authenticate
        )

    server = await asyncio.get_running_loop().create_server(session, "127.0.0.1", 0, ssl=tls)
    mailbox.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    with contextlib.closing(server):
        yield mailbox
