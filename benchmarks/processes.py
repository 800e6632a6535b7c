"""Runs subprocesses as they run for a user, and gives their time and peak memory."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Thread
from time import perf_counter, sleep
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float  # of all its processes together
    disk_bytes: float


class Workspace:
    """A temporary folder, for the files of a run and the bytecode of its subprocesses."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # pip compiles what it installs, so no process should be timed while compiling.
        self._environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(self, *command: str | Path) -> Cost:
        # A child's peak memory starts at its parent's, so a small process stands in between.
        done = subprocess.run(
            [sys.executable, __file__, *command],
            env=self._environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{done.stderr[-2_000:]}\nThis failed: {' '.join(map(str, command))}")
        return Cost(*map(float, done.stdout.split()))


def announce(step: str) -> None:
    print(f"Measuring: {step}", file=sys.stderr)


def _resident() -> int:
    """Libraries that the processes share count once for each."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _watch(peaks: list[int]) -> None:
    before = shutil.disk_usage(tempfile.gettempdir()).used
    while True:
        sleep(0.2)
        now = _resident(), shutil.disk_usage(tempfile.gettempdir()).used - before
        peaks[:] = map(max, peaks, now)


if __name__ == "__main__":
    peaks = [0, 0]
    Thread(target=_watch, args=[peaks], daemon=True).start()
    start = perf_counter()
    status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
    elapsed = perf_counter() - start
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(elapsed, max(peaks[0], largest * (1 if sys.platform == "darwin" else 1024)), peaks[1])
    sys.exit(status)
