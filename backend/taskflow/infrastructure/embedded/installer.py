"""The program that `downloads.py` runs: progress goes to stdout, a failure's cause to stderr."""

import asyncio
import os
import sys
import textwrap
import threading
from pathlib import Path

import rattler
from rattler.install import InstallerReporter

MEGABYTE = 1_000_000
# For one whole request: long enough for a slow line, and still an end to a stalled one.
REQUEST_SECONDS = 300


class Progress(InstallerReporter):
    """Prints a line for each tenth of the download, which suits a log as well as a terminal."""

    def __init__(self, total: int) -> None:
        self._total = max(total, 1)
        self._received: dict[int, int] = {}
        self._tenths = 0
        self._mutex = threading.Lock()

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        with self._mutex:
            self._received[download_idx] = progress
            received = sum(self._received.values())
            if (tenths := received * 10 // self._total) > self._tenths:
                self._tenths = tenths
                print(f"{received / MEGABYTE:.0f} of {self._total / MEGABYTE:.0f} MB", flush=True)


async def install(channel: str, spec: str, scratch: Path, prefix: Path) -> None:
    """Install under `scratch` a folder that will work once it is renamed to `prefix`."""
    client = rattler.Client.default_client(timeout=REQUEST_SECONDS)
    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=scratch / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    # The reporter's other methods do nothing, which mypy takes for abstract.
    progress = Progress(sum(record.size or 0 for record in records))  # type: ignore[abstract]
    await rattler.install(
        records,
        target_prefix=scratch / prefix.name,
        alternative_target_prefix=prefix,
        cache_dir=scratch / "packages",
        client=client,
        execute_link_scripts=False,
        reporter=progress,
    )


def summarise(error: str) -> str:
    """What failed and the root cause, without the long chain that rattler puts between them."""
    first, *causes = error.split("Caused by:")
    return ": ".join(textwrap.shorten(part, 200) for part in [first, *causes[-1:]])


def main(channel: str, spec: str, scratch: str, prefix: str) -> int:
    try:
        asyncio.run(install(channel, spec, Path(scratch), Path(prefix)))
    except Exception as error:  # rattler's errors have no common base.
        print(summarise(str(error)), file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # Skip the interpreter's shutdown, during which rattler's threads may still call into it.
    os._exit(main(*sys.argv[1:]))
