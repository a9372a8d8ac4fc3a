import secrets

from tests.support.shell import Shell


def test_a_key_is_made_used_revoked_and_found_in_the_audit_log(deployment):
    admin, program = Shell(deployment.settings.home), Shell(deployment.settings.home)
    name = f"shop-{secrets.token_hex(4)}"
    admin(f"jobs create {name} --handler echo")
    token = admin(f"keys create {name} --role operator --job {name} --expires 90d").stdout.strip()
    program.environment["TASKFLOW_TOKEN"] = token

    assert "hello" in program(f"enqueue {name} --payload '\"hello\"' --wait").stdout
    [run] = program.json("runs list")
    program(f"logs {run['id']} -f")
    program(f"runs show {run['id']}")
    program(f"jobs pause {name}")
    assert "limited to jobs" in program("queues list", code=4).stderr
    [key] = [key for key in admin.json("keys list") if key["name"] == name]
    assert key["jobs"] == [name]
    assert key["createdAt"] <= key["lastUsedAt"] < key["expiresAt"]

    admin(f"keys revoke {name}")
    assert "revoked" in program("runs list", code=4).stderr
    actions = [entry["action"] for entry in admin.json(f"audit {name} --since 1h")]
    assert actions == ["key.revoke", "job.pause", "key.create", "job.create"]
    assert '{"paused": false} -> {"paused": true}' in admin(f"audit --actor 'key {name}'").stdout
