"""Imported only by multiprocessing's fork server, whose end would take every child with it."""

import signal

# A service manager may send SIGTERM to all of a worker's processes, and that must mean a drain.
# Unlike SIG_IGN, a handler is not passed on to the programs that children start.
signal.signal(signal.SIGTERM, lambda *_: None)
