import json

from standardwebhooks import Webhook

from tests.support.mock_http import Answer
from tests.support.mock_smtp import mail_server
from tests.support.rest import over_the_network
from tests.support.shell import Shell
from tests.support.waiting import eventually


async def test_4000_failures_make_one_message_and_one_recovery_on_each_channel(
    fleet, endpoint, sql
):
    async with mail_server() as mail:
        smtp = {"smtp_url": f"smtp://{mail.address}", "smtp_from": "tf@example.com"}
        fleet.server("--concurrency", "500", http_allow="127.0.0.1", smtp_starttls=False, **smtp)
        async with over_the_network(fleet) as api:
            await api.ok("PUT", "secrets/SLACK", {"value": endpoint.on("/slack")})
            hook = endpoint.on("/hook", Answer(503), Answer())
            recipients = [
                {"channel": "email", "to": "ops@example.com"},
                {"channel": "slack", "to": "${secret:SLACK}"},
                {"channel": "webhook", "to": hook},
            ]
            rule = {"name": "failures", "condition": "dead_letters", "recipients": recipients}
            await api.ok("POST", "alerts/rules", rule)
            job = await api.job("fail", retry={"maxAttempts": 1})
            runs = [{"payload": {"message": f"order {n} failed"}} for n in range(4000)]
            await api.ok("POST", f"jobs/{job}/runs/bulk", {"runs": runs})

            async def all_counted():
                await sql.execute("UPDATE taskflow.alert_rules SET due_at = now()")
                return await sql.fetchval("SELECT sum(count) = 4000 FROM taskflow.incidents")

            await eventually(all_counted)
            await endpoint.received(3)
            await api.ok("PATCH", "alerts/rules/failures", {"quietMs": 1000})
            await endpoint.received(5)
            await eventually(lambda: len(mail.messages) == 2)
            assert len(await api.ids("runs", queue="taskflow")) == 6
            secret = (await api.ok("GET", "config/signing-secret"))["signingSecret"]

    recovery = f"[RESOLVED] failures - {job}: 4,000 dead letters"
    hooks = [request for request in endpoint.requests if request.target == "/hook"]
    refused, firing, resolved = (Webhook(secret).verify(r.body, r.headers) for r in hooks)
    assert refused == firing
    assert (firing["type"], resolved["title"]) == ("alert.firing", recovery)
    assert firing["incidents"][0]["id"] == resolved["incidents"][0]["id"]
    assert firing["text"].endswith("order * failed")
    slack = [request.json()["text"] for request in endpoint.requests if request.target == "/slack"]
    assert slack == [f"{each['title']}\n{each['text']}" for each in (firing, resolved)]
    assert [message["Subject"] for message in mail.messages] == [firing["title"], recovery]


def test_a_rule_is_kept_and_tested_from_the_command_line(deployment, endpoint):
    taskflow = Shell(deployment.settings.home)
    taskflow("secrets set PAGER", stdin="the pager's key")
    hook = f"--webhook {endpoint.on('/')} --header 'X-Key: ${{secret:PAGER}}'"
    taskflow(f"alerts create slow --on queue_wait --after 1d {hook}")
    assert "succeeded" in taskflow("alerts test slow").stdout
    [request] = endpoint.requests
    assert (request.headers["x-key"], request.json()["type"]) == ("the pager's key", "alert.test")

    taskflow(f"alerts update slow --email a@example.com --slack {endpoint.on('/', Answer(500))}")
    email, slack = json.loads(taskflow("alerts test slow --json", code=1).stdout)
    assert "TASKFLOW_SMTP_URL" in email["error"]
    assert (slack["status"], slack["error"][:8]) == ("dead_lettered", "HTTP 500")

    taskflow("alerts pause slow")
    assert "paused" in taskflow("alerts rules").stdout
    taskflow("alerts resume slow")
    assert "email a@example.com" in taskflow("alerts show slow").stdout
    assert "slow" not in [incident["rule"] for incident in taskflow.json("alerts list --all")]
    taskflow("alerts remove slow")
    taskflow("alerts show slow", code=3)
    taskflow("secrets remove PAGER")
