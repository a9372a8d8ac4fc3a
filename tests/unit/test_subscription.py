import pytest

from taskflow.application.ports.events import Bulletin, RunChange
from taskflow.application.subscription import BURST, MAX_WAITING, Subscription
from taskflow.domain.errors import InvalidInput
from taskflow.domain.events import MAX_ROOMS, QueueUpdated, Resync, RunLogged, RunUpdated
from taskflow.domain.runs import RunStatus
from taskflow.domain.users import LOCAL_ADMIN


def subscribed(*rooms):
    subscription = Subscription(LOCAL_ADMIN)
    for room in rooms:
        subscription.join(room)
    return subscription


def change(status, ids, attempt=1, job=1, queue="q", reopening=False):
    return Bulletin([RunChange(job, queue, RunStatus(status), attempt, ids, reopening)])


@pytest.mark.parametrize(
    ("rooms", "runs"),
    [
        ([], []),
        (["all", "job:1", "run:1"], ["1", "2", "3"]),
        (["job:1"], ["1", "2"]),
        (["queue:mail"], ["3"]),
        (["run:002"], ["2"]),
    ],
)
async def test_rooms_choose_the_runs_and_repeat_none(rooms, runs):
    subscription = subscribed(*rooms)
    subscription.offer(change("running", [1, 2]))
    subscription.offer(change("running", [3], job=2, queue="mail"))
    assert [event.id for event in await subscription.take(0)] == runs


async def test_only_a_runs_own_room_hears_of_its_log():
    subscription = subscribed("all", "run:7")
    subscription.offer(Bulletin(logs={7: (1, 20), 8: (1, 5)}))
    assert await subscription.take(0) == [RunLogged("7", 1, 20)]


async def test_a_flood_is_cut_short_but_spares_a_run_that_was_asked_for():
    subscription = subscribed("all", "run:49999")
    subscription.offer(change("succeeded", range(50_000)))
    *sample, own, resync = await subscription.take(0)
    assert (len(sample), own.id, resync) == (BURST, "49999", Resync())

    subscription.offer(change("succeeded", range(50_000, 100_000)))
    while Resync() not in (events := await subscription.take(30)):
        assert events


async def test_a_subscriber_that_takes_nothing_keeps_little_but_the_end_of_its_run():
    subscription = subscribed("all", "run:7")
    subscription.offer(change("running", [7]))
    subscription.offer(change("succeeded", [7]))
    for number in range(20 * MAX_WAITING):
        subscription.offer(Bulletin(notices=[QueueUpdated(str(number))]))
    events = await subscription.take(0)
    assert len(events) <= MAX_WAITING + 1
    assert (events[0], events[-1]) == (RunUpdated("7", "1", "q", "succeeded"), Resync())


async def test_a_late_event_never_takes_a_run_back_but_reopening_does():
    subscription = subscribed("run:7")
    for bulletin in (
        change("dead_lettered", [7]),
        change("queued", [7], attempt=0),
        change("running", [7]),
        change("retrying", [7], reopening=True),
        change("queued", [7]),
        change("succeeded", [7], attempt=2),
        change("retrying", [7], reopening=True),
    ):
        subscription.offer(bulletin)
    statuses = [event.status for event in await subscription.take(0)]
    assert statuses == ["dead_lettered", "retrying", "queued", "succeeded"]


@pytest.mark.parametrize("room", ["", "run", "run:x", "job:mail", "queue:", "queue:a b", "all:1"])
def test_a_room_that_can_never_have_events_is_refused(room):
    with pytest.raises(InvalidInput, match=r"^room: must be"):
        subscribed(room)


def test_rooms_are_bounded_and_leaving_one_makes_space():
    subscription = subscribed(*(f"run:{n}" for n in range(MAX_ROOMS)), "run:0")
    with pytest.raises(InvalidInput, match="at most 100 rooms"):
        subscription.join("all")
    subscription.leave("run:0")
    subscription.join("all")
