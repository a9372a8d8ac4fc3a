"""Asking why, and replaying a group, with a real worker."""

import secrets

from tests.support.waiting import until


def test_the_sdk_and_the_command_line_say_why(jobs, taskflow):
    run = jobs.add.with_options(delay="1h", host="elsewhere").enqueue_sync(1)
    assert [reason.kind for reason in run.why_sync().reasons] == ["not_due", "no_host"]
    told = taskflow(f"why {run.id}").stdout
    assert "- No live worker is on the host 'elsewhere'.\n  Start a worker there." in told
    run.cancel_sync()
    assert taskflow.json(f"why {run.id}")["reasons"][0]["kind"] == "finished"


def test_a_replay_halts_until_the_cause_is_fixed(taskflow, client, tmp_path):
    queue, fixed = f"q{secrets.token_hex(4)}", tmp_path / "fixed"
    for _ in range(6):
        taskflow(f"run -q {queue} -- test -e {fixed}")

    def group_with(count):
        return next((g.id for g in client.dlq.groups(queue=queue) if g.count == count), None)

    group = until(lambda: group_with(6))
    assert "exited with code 1" in taskflow(f"dlq groups -q {queue}").stdout
    halted = taskflow(f"dlq replay {group} --canary 1", code=1)
    assert "halted: the error came back in run" in halted.stderr
    until(lambda: group_with(6))
    attempts = [run["attempt"] for run in taskflow.json(f"dlq list --group {group}")]
    assert attempts == [1, 1, 1, 1, 1, 2]

    fixed.touch()
    slow = taskflow(f"dlq replay {group} --rate 1/h --detach").stdout.strip()
    until(lambda: client.dlq.get_replay(slow).succeeded)
    assert "is stopped: 1 of 6 succeeded" in taskflow(f"dlq stop {slow}").stderr
    done = taskflow(f"dlq replay {group} --canary 2 --rate 50/s")
    assert "finished: 5 of 5 succeeded" in done.stderr
    statuses = [replay["status"] for replay in taskflow.json(f"dlq replays --group {group}")]
    assert statuses == ["finished", "stopped", "halted"]
    taskflow(f"dlq replay {group}", code=3)
