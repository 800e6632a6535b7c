"""Runs subprocesses as they run for a user, and gives their time and peak memory."""

import os
import resource
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float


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


if __name__ == "__main__":
    start = perf_counter()
    status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
    elapsed = perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(elapsed, peak * (1 if sys.platform == "darwin" else 1024))
    sys.exit(status)
