import asyncio
import re

import httpx
import jwt
import pytest

from taskflow.infrastructure.security import JwtTokens
from tests.support.rest import PASSWORD, Api, bearer

ADA = {"email": "ada@example.com", "password": PASSWORD}
ROLES = ["viewer", "operator", "admin"]
PUBLIC = {"health", "ready", "get_setup", "register", "login"}
ADMINS_ONLY = (
    "/doctor|/users|/keys|/audit|/alerts/rules|/secrets|/commands|/signing-secret|patch .*/config"
)


async def log_in(api, **changes):
    return bearer((await api.ok("POST", "auth/login", ADA | changes))["token"])


async def test_the_first_registration_needs_the_setup_token_and_closes_the_door(api, services):
    setup = {"setupToken": services.installation.setup_token}
    for wrong in ({}, {"setupToken": "guëss"}):
        assert await api.refusal("POST", "auth/register", ADA | wrong) == (403, None)

    session = await api.ok("POST", "auth/register", ADA | setup)
    me = await api.ok("GET", "me", headers=bearer(session["token"]))
    assert (me["email"], me["role"]) == ("ada@example.com", "admin")
    second = ADA | setup | {"email": "bob@example.com"}
    assert await api.refusal("POST", "auth/register", second) == (403, None)


async def test_thirty_first_registrations_at_once_make_one_admin(api, services):
    setup = {"password": PASSWORD, "setupToken": services.installation.setup_token}
    bodies = [setup | {"email": f"{n}@example.com"} for n in range(30)]
    answers = await asyncio.gather(*(api.post("auth/register", json=body) for body in bodies))
    assert sorted(answer.status_code for answer in answers) == [201] + [403] * 29
    assert len(await api.ids("users")) == 1


async def test_a_login_does_not_tell_who_has_an_account(api, sql):
    await api.ok("POST", "users", ADA)
    assert await log_in(api, email=" Ada@Example.com ")
    wrong = await api.post("auth/login", json=ADA | {"password": "wrong"})
    unknown = await api.post("auth/login", json=ADA | {"email": "bob@example.com"})
    assert (wrong.status_code, wrong.headers["www-authenticate"]) == (401, "Bearer")
    assert unknown.json() == wrong.json()
    assert (await sql.fetchval("SELECT password_hash FROM taskflow.users")).startswith("$argon2")


async def test_guesses_are_throttled_even_in_parallel_until_the_password_is_reset(api):
    await api.ok("POST", "users", ADA)
    guess = ADA | {"password": "wrong"}
    answers = await asyncio.gather(*(api.post("auth/login", json=guess) for _ in range(14)))
    assert sorted(answer.status_code for answer in answers) == [401] * 10 + [429] * 4
    right = await api.post("auth/login", json=ADA)
    assert right.status_code == 429
    assert 0 < int(right.headers["retry-after"]) <= 900

    elsewhere = httpx.ASGITransport(api._transport.app, client=("192.0.2.1", 1))
    async with Api(api.root, "none", transport=elsewhere) as from_home:
        assert await log_in(from_home)
    await api.ok("PATCH", "users/ada@example.com", {"password": "a new password"})
    assert await log_in(api, password="a new password")


async def test_only_failures_count_and_only_for_a_while(api, sql):
    await api.ok("POST", "users", ADA)
    await log_in(api)
    assert await sql.fetchval("SELECT max(hits) FROM taskflow.throttles") == 0
    await sql.execute("UPDATE taskflow.throttles SET hits = 1000, resets_at = now()")
    assert await log_in(api)


async def test_only_a_live_token_of_this_installation_in_the_header_counts(api, services):
    ours = JwtTokens(services.installation.signing_key)
    for token in (
        "nonsense",
        ours.issue("local", 0, -60),
        JwtTokens("another installation's signing key").issue("local", 0, 60),
        jwt.encode({"sub": "local", "ver": 0, "exp": 2**33}, None, "none"),
    ):
        assert await api.refusal("GET", "me", headers=bearer(token)) == (401, None)
    in_url = f"me?token={ours.issue('local', 0, 60)}"
    assert await api.refusal("GET", in_url, headers={"Authorization": ""}) == (401, None)


async def test_changes_to_a_user_apply_to_tokens_already_issued(api):
    await api.ok("POST", "users", ADA | {"role": "operator"})
    job, ada = await api.job(), await log_in(api)
    await api.ok("POST", f"jobs/{job}/runs", headers=ada)

    await api.ok("PATCH", "users/ada@example.com", {"role": "viewer"})
    assert await api.refusal("POST", f"jobs/{job}/runs", headers=ada) == (403, None)

    await api.ok("PATCH", "users/ada@example.com", {"password": "a new password"})
    assert await api.refusal("GET", "me", headers=ada) == (401, None)

    ada = await log_in(api, password="a new password")
    await api.ok("DELETE", "users/ada@example.com")
    await api.ok("POST", "users", ADA)
    assert await api.refusal("GET", "me", headers=ada) == (401, None)


async def test_changing_ones_password_ends_the_other_sessions(api):
    await api.ok("POST", "users", ADA)
    old = await log_in(api)
    change = {"currentPassword": "wrong", "password": "a new password"}
    assert await api.refusal("POST", "me/password", change, headers=old) == (422, "currentPassword")
    new = await api.ok("POST", "me/password", change | {"currentPassword": PASSWORD}, headers=old)
    assert await api.refusal("GET", "me", headers=old) == (401, None)
    assert await api.ok("GET", "me", headers=bearer(new["token"])) != {}


async def test_the_last_admin_stays_and_an_email_is_used_once(api):
    user = await api.ok("POST", "users", ADA | {"role": "admin"})
    assert set(user) == {"id", "email", "role", "createdAt"}
    assert await api.refusal("DELETE", f"users/{user['id']}") == (409, None)
    assert await api.refusal("PATCH", f"users/{user['id']}", {"role": "viewer"}) == (409, None)
    assert await api.refusal("POST", "users", ADA | {"email": "ADA@example.com"}) == (409, None)


def least_role(method, path):
    if re.search(ADMINS_ONLY, f"{method} {path}"):
        return "admin"
    if path.endswith("/export"):
        return "operator"
    only_reads = method == "get" or path.endswith("/preview")
    return "viewer" if only_reads or "/me" in path else "operator"


async def walk(api, headers, **ids):
    """Calls all that the OpenAPI document lists, so a new operation cannot be forgotten."""
    bodies = {
        "create_queue": {"name": "q"},
        "send_commands": {"runs": [{"args": ["true"]}]},
        "create_alert_rule": {
            "name": "r",
            "condition": "lost_worker",
            "recipients": [{"channel": "email", "to": ADA["email"]}],
        },
        "set_secret": {"value": "v"},
        "create_user": ADA,
        "create_key": {"name": "made"},
        "create_job": {"name": "made", "handler": "noop"},
        "backfill_job": {"from": "2026-01-01T00:00:00Z", "to": "2026-01-02T00:00:00Z"},
        "enqueue_many": {"runs": [{}]},
        "submit_workflow": {"name": "w", "steps": []},
        "change_password": {"currentPassword": "wrong", "password": PASSWORD},
    }
    for template, operations in (await api.document())["paths"].items():
        for method, operation in operations.items():
            name = operation["operationId"]
            assert ("security" not in operation) == (name in PUBLIC), name
            if name in PUBLIC:
                continue
            body = bodies.get(name, {} if "{" in template else {"all": True})
            url = api.root + re.sub("{(.*?)}", lambda part: ids.get(part[1], "404"), template)
            if name == "watch_events":
                url += "?room=none"  # Or it would never end.
            yield name, method, template, await api.request(method, url, json=body, headers=headers)


@pytest.mark.parametrize(
    ("kind", "role"), [(None, None), *(("user", role) for role in ROLES), ("key", "operator")]
)
async def test_each_operation_admits_exactly_the_roles_that_it_should(api, kind, role):
    headers = {"Authorization": ""}
    if kind == "user":
        await api.ok("POST", "users", ADA | {"role": role})
        headers = await log_in(api)
    elif kind == "key":
        headers = await api.key(role)
    async for name, method, template, answer in walk(api, headers):
        is_beyond_keys = kind == "key" and name == "change_password"
        if role is None:
            assert answer.status_code == 401, name
        elif is_beyond_keys or ROLES.index(role) < ROLES.index(least_role(method, template)):
            assert answer.status_code == 403, name
        else:
            assert answer.status_code in (200, 201, 204, 404, 409, 422), name


async def test_no_operation_shows_or_changes_another_job_for_a_limited_key(api):
    own = await api.job()
    other = await api.job(name="not-yours")
    run = await api.enqueue(other)
    workflow = (await api.ok("POST", "workflows", {"name": other, "steps": [{"job": other}]}))["id"]
    ids = {"job": other, "run": run, "workflow": workflow, "step": other, "queue": "default"}
    headers = await api.key("operator", jobs=[own])
    before = await api.ok("GET", "runs"), await api.ok("GET", "audit")

    admitted = set()
    async for name, _, _, answer in walk(api, headers, **ids):
        assert other not in answer.text, name
        if answer.status_code != 403:
            admitted.add(name)
    # These name no job or run, and are narrowed to the key's own.
    assert admitted == {
        *("me", "watch_events", "list_jobs", "list_runs", "export_runs", "list_dead_letters"),
        *("cancel_runs", "retry_runs", "retry_dead_letters", "purge_dead_letters"),
        *("submit_workflow", "list_workflows"),
    }
    assert (await api.ok("GET", "runs"), await api.ok("GET", "audit")) == before
