import select
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from taskflow.runtime.child import _Sender, _Stopped
from taskflow.runtime.frames import FrameReader

MORE_THAN_A_SOCKET_HOLDS = "x" * 4_000_000


def test_a_stop_waits_for_the_end_of_a_frame():
    ours, theirs = socket.socketpair()
    send = _Sender(theirs)

    def interrupt_then_read():
        select.select([ours], [], [])
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        with ours.makefile("rb") as incoming:
            return [FrameReader(str).read(incoming) for _ in range(2)]

    previous = signal.signal(signal.SIGUSR1, lambda *_: send.stop_between_frames())
    try:
        with ours, ThreadPoolExecutor() as threads, theirs:
            received = threads.submit(interrupt_then_read)
            with pytest.raises(_Stopped):
                send(MORE_THAN_A_SOCKET_HOLDS)
            send("last words")
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert received.result() == [MORE_THAN_A_SOCKET_HOLDS, "last words"]
