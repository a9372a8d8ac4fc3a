import json
import ssl
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import trustme

from taskflow.infrastructure.handlers.mail import EmailHandler
from tests.support.mock_smtp import LOGIN, mail_server

# aiosmtpd warns of its own use of this.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def certificate(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))


async def send(url, subject="hello", starttls=True):
    claim = SimpleNamespace(run_id=7, payload=json.dumps({"subject": subject, "text": "é\n.\nend"}))
    attempt = SimpleNamespace(config={"to": "ada@example.com"}, claim=claim)
    return await EmailHandler(url, "TaskFlow <tf@example.com>", starttls, "abc")(attempt)


async def test_the_login_and_the_message_follow_starttls(certificate, trusted):
    async with mail_server(starttls=certificate) as mail:
        assert await send(f"smtp://ops%40example.com:p%2Fss%20word@{mail.address}") is None
        refused = await send(f"smtp://ops:wrong@{mail.address}")
    [message] = mail.messages
    assert mail.logins[0] == LOGIN
    assert (message["To"], message["Message-ID"]) == ("ada@example.com", "<abc.7@example.com>")
    assert message.get_content().splitlines() == ["é", ".", "end"]
    assert abs(message["Date"].datetime - datetime.now(UTC)).days == 0
    assert (refused.permanent, refused.report.error[:8]) == (True, "SMTP 535")


async def test_smtps_is_encrypted_from_the_start(certificate, trusted):
    async with mail_server(tls=certificate) as mail:
        assert await send(f"smtps://{mail.address}") is None
    assert len(mail.messages) == 1


@pytest.mark.parametrize(("offers_tls", "cause"), [(True, "certificate"), (False, "STARTTLS")])
async def test_nothing_is_sent_without_verified_tls(certificate, offers_tls, cause):
    async with mail_server(starttls=certificate if offers_tls else None) as mail:
        ending = await send(f"smtp://ops:password@{mail.address}")
    assert cause in ending.report.error
    assert (mail.messages, mail.logins) == ([], [])


async def test_a_subject_stays_text():
    subject = "größe =?utf-8?q?x=0D=0ABcc:_eve@example.com?="
    async with mail_server() as mail:
        await send(f"smtp://{mail.address}", subject, starttls=False)
    [message] = mail.messages
    assert message["Subject"].replace("\N{ZERO WIDTH SPACE}", "") == subject
    assert message["Bcc"] is None


@pytest.mark.parametrize(("code", "permanent"), [(451, False), (550, True)])
async def test_only_a_passing_refusal_is_tried_again(code, permanent):
    async with mail_server() as mail:
        mail.refusal = f"{code} no"
        ending = await send(f"smtp://{mail.address}", starttls=False)
    assert (ending.report.error, ending.permanent) == (f"SMTP {code}: no", permanent)


async def test_a_worker_with_no_mail_server_says_what_to_set():
    assert "TASKFLOW_SMTP_URL" in (await send(None)).report.error
