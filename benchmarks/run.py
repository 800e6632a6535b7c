"""Prints userkind's speed beside its peers', all measured in this run, as Markdown tables.

DATA_FOLDER must hold these public data sets, which are not part of the project:

  crowdflower/accounts.csv.gz  labelled accounts: handle, description, location, text,
                               post_count, likes_given, user_type, and a fold from 0 to 4
  humanizr/accounts.csv.gz     profiles with display names and counts

Run it on Linux or macOS, with a Python that has userkind and its extra "train". docs/speed.md gives
the method, and the commands that install the peers.
"""

import argparse
import os
import platform
import shutil
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import comparison
import interfaces
from processes import Workspace
from workload import CROWDFLOWER, HUMANIZR


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--autogluon", metavar="PYTHON", help="a Python that has autogluon.tabular")
    parser.add_argument("--m3", metavar="PYTHON", help="a Python that has m3inference")
    if len(sys.argv) == 1:
        parser.exit(2, parser.format_help())
    given = parser.parse_args()
    if missing := [name for name in (CROWDFLOWER, HUMANIZR) if not (given.data / name).is_file()]:
        parser.error(f"{given.data} lacks {', '.join(missing)}. See --help.")
    for python in filter(None, (given.autogluon, given.m3)):
        if not shutil.which(python):
            parser.error(f"{python} is not a program. Name the python of the peer's environment.")
    return given


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    libraries = ("userkind", "onnxruntime", "numpy", "polars")
    return (
        f"{next(names, platform.processor())}, {cores} cores, {memory / 2**30:.0f} GiB, "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}, "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}."
    )


def main() -> None:
    given = arguments()
    print(machine())
    with TemporaryDirectory(prefix="userkind-benchmark-") as folder:
        workspace = Workspace(Path(folder))
        print("\n### Beside the peers\n")
        print(comparison.report(given.data, workspace, autogluon=given.autogluon, m3=given.m3))
        print("\n### The shipped model in memory\n")
        print(interfaces.in_memory(given.data))


if __name__ == "__main__":
    main()
