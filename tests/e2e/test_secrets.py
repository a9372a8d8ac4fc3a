import json

from standardwebhooks import Webhook

from tests.support.mock_http import Answer, echo

VALUE = "correct-battery-staple"
KEY = "whsec_" + "QUJD" * 8


def using_the_token(url):
    return {"url": url + "?t=${secret:token}", "headers": {"X-Token": "${secret:token}"}}


async def everything_stored(sql):
    tables = await sql.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'taskflow'")
    return repr([await sql.fetch(f"SELECT t::text FROM taskflow.{name} t") for (name,) in tables])


async def test_a_secret_reaches_its_endpoint_and_nowhere_else(api, fleet, sql, endpoint):
    replies = [await api.ok("PUT", "secrets/token", {"value": VALUE})]
    await api.ok("PUT", "secrets/key", {"value": KEY})
    server = fleet.server(http_allow="127.0.0.1", log_level="debug")
    url = endpoint.on("/", lambda request: echo(request, 500), b"not HTTP\r\n\r\n", echo)
    config = using_the_token(url) | {"signingSecret": "${secret:key}"}
    job = await api.job("http", config=config, retry={"delayMs": 1})
    run = await api.enqueue(job, payload="${secret:token}")
    replies.append(await api.finished(run))
    replies += [await api.ok("GET", path) for path in ("secrets", "jobs", f"runs/{run}/logs")]

    request = endpoint.requests[2]
    assert (request.target, request.headers["x-token"]) == (f"/?t={VALUE}", VALUE)
    assert Webhook(KEY).verify(request.body, request.headers) == "${secret:token}"
    assert "/?t=********" in replies[1]["attempts"][0]["response"]
    seen = json.dumps(replies) + server.output + await everything_stored(sql)
    assert VALUE not in seen
    assert VALUE.encode().hex() not in seen
    assert (await api.get("secrets/token")).is_client_error


async def test_a_secret_can_be_set_late_changed_and_removed(live_api, endpoint):
    url = endpoint.on("/", Answer())
    config = {"url": url, "headers": {"X-Token": "${secret:changing}"}}
    job = await live_api.job("http", config=config)

    async def error():
        return (await live_api.finished(await live_api.enqueue(job, maxAttempts=1)))["error"]

    assert "there is no secret changing" in await error()
    for value in "first", "second":
        await live_api.ok("PUT", "secrets/changing", {"value": value})
        assert await error() is None
    await live_api.ok("DELETE", "secrets/changing")
    assert "there is no secret changing" in await error()
    assert [request.headers["x-token"] for request in endpoint.requests] == ["first", "second"]


async def test_a_worker_with_the_wrong_key_says_so(api, fleet, endpoint):
    await api.ok("PUT", "secrets/token", {"value": VALUE})
    fleet.server(http_allow="127.0.0.1", secret_key="another key " * 3)
    job = await api.job("http", config=using_the_token(endpoint.url))
    run = await api.finished(await api.enqueue(job, maxAttempts=1))
    assert "another key" in run["error"]
    assert "TASKFLOW_SECRET_KEY" in run["error"]
    assert endpoint.connections == 0


async def test_viewers_see_no_credentials(api):
    literal = {"url": f"http://me:{VALUE}@a.test", "headers": {"X": VALUE}, "signingSecret": KEY}
    callbacks = {"onSuccess": literal, "onCancel": literal["url"]}
    await api.ok("PATCH", "config", {"callbacks": callbacks})
    job = await api.job("http", config=literal, callbacks=callbacks)
    run = await api.enqueue(job, callbacks=callbacks)
    await api.ok("POST", f"runs/{run}/cancel")
    (delivery,) = await api.ids("runs", job="taskflow:callbacks")

    viewer, operator = (
        {"headers": await api.user("viewer")},
        {"headers": await api.user("operator")},
    )
    for path in "config", "jobs", f"jobs/{job}", f"runs/{run}", f"runs/{delivery}":
        assert VALUE in json.dumps(await api.ok("GET", path, **operator))
        seen = json.dumps(await api.ok("GET", path, **viewer))
        assert VALUE not in seen
        assert KEY not in seen
    assert VALUE not in json.dumps(await api.ok("GET", "runs", **viewer))


async def test_only_admins_decide_where_a_secret_goes(api):
    config = using_the_token("http://a.test")
    job, plain = await api.job("http", config=config), await api.job()
    operator = {"headers": await api.user("operator")}
    for request in [
        ("GET", "secrets"),
        ("PUT", "secrets/token", {"value": VALUE}),
        ("DELETE", "secrets/token"),
        ("GET", "config/signing-secret"),
        ("POST", "jobs", {"name": "mine", "handler": "http", "config": config}),
        ("PATCH", f"jobs/{job}", {"config": {"url": "http://b.test"}}),
        ("PATCH", f"jobs/{plain}", {"callbacks": {"onSuccess": config}}),
        ("POST", f"jobs/{plain}/runs", {"callbacks": {"onSuccess": config}}),
        ("PATCH", "config", {"callbacks": {"onSuccess": config}}),
    ]:
        assert await api.refusal(*request, **operator) == (403, None), request
    await api.ok("POST", f"jobs/{job}/runs", {}, **operator)
