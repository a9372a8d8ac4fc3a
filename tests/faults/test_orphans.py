"""Nothing outlives its worker, even when what should end it has died first."""

import signal

from tests.chaos.processes import role, send
from tests.faults.rig import gone


async def test_an_executor_ends_with_its_supervisor_when_the_reaper_is_gone(rig):
    worker = rig.worker()
    await rig.start("hold_in_process")
    family = worker.family()
    [reaper] = [child for child in family[0].children() if role(child) == "reaper"]
    reaper.kill()
    await gone(reaper.pid)
    worker.popen.kill()
    try:
        await gone(*(member.pid for member in family))
    finally:
        send(signal.SIGKILL, family)
