"""A workplace for one run: its folder and its workers, and their end."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from userkind.parts.work_folder import PARTS, work_folder
from userkind.parts.workers import on_this_machine
from userkind.parts.workplace import Workplace, digest


@contextmanager
def workplace(
    home: Path | None,
    most: int,
    job: object = None,
    workers: int | None = None,
    scheduler: Any = None,
) -> Iterator[Workplace]:
    """In `home`, a run goes on from what the same `job` left. With none, nothing is kept.

    The workers are Dask's if they are asked for, and else `most` processes or fewer.
    """
    with work_folder(home, digest(job, version("userkind"), pl.__version__)) as sign:
        if workers or scheduler is not None:
            from userkind.parts.cluster import on_dask

            hired = on_dask(sign, workers, scheduler)
        else:
            hired = on_this_machine(sign, most)
        with hired as own:
            yield Workplace(sign.parent / PARTS, own)
