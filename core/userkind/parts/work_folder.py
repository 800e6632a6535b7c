"""The folder of a run's parts. It outlasts an interruption, and nothing else."""

import logging
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from userkind import cache
from userkind.errors import UserkindError
from userkind.files import PathLike
from userkind.parts.workers import Interrupted

PARTS = "parts"  # beside the lock
KEPT_DAYS = 7
_OWN_NAME = re.compile(r"userkind-[0-9a-f]{24}-\d+")

log = logging.getLogger("userkind")


def home_of(work_dir: PathLike | None) -> Path | None:
    """Where runs are kept: in `work_dir`, else in the cache. None if there is no such place."""
    if work_dir is not None:
        (home := Path(work_dir).resolve()).mkdir(parents=True, exist_ok=True)
        return home
    if own := cache.folder():
        with suppress(OSError):
            own.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home := own.resolve() / "large").mkdir(exist_ok=True)
            return home if os.access(home, os.W_OK) else None
    return None


@contextmanager
def work_folder(home: Path | None, digest: str) -> Iterator[Path]:
    """A folder that only its owner can read, with whatever the same run left unfinished.

    It gives a file in the folder, which is there as long as the run lasts.
    """
    if home is None:
        with tempfile.TemporaryDirectory(prefix="userkind-") as temporary:
            (sign := Path(temporary) / "lock").touch()
            yield sign
        return
    _prune(home)
    folder, lock = _claim(home, digest)
    if (folder / PARTS).exists():
        log.info("Going on from the finished parts in %s.", folder)
    try:
        yield Path(lock.lock_file)
    except BaseException as error:
        # Bad input would fail again. A full disk or a closed pipe may not.
        is_final = isinstance(error, UserkindError) and not (
            isinstance(error, Interrupted) or isinstance(error.__cause__, OSError)
        )
        if is_final or isinstance(error, BrokenPipeError):
            _delete(folder)
        else:
            log.warning("The finished parts are in %s. Run the same again to go on.", folder)
        raise
    else:
        _delete(folder)
    finally:
        lock.release()


def _claim(home: Path, digest: str) -> tuple[Path, FileLock]:
    """Two runs at once on the same input get a folder each."""
    for number in count():
        folder = home / f"userkind-{digest}-{number}"
        folder.mkdir(mode=0o700, exist_ok=True)
        with suppress(Timeout, PermissionError):
            folder.chmod(0o700)  # which fails if it is somebody else's
            lock = FileLock(folder / "lock", blocking=False)
            lock.acquire()
            os.utime(folder)
            return folder, lock
    raise AssertionError


def _delete(folder: Path) -> None:
    with suppress(OSError):  # half of them must never pass for a run to go on from
        (folder / PARTS).rename(folder / f"deleted {time.time_ns()}")
    shutil.rmtree(folder, ignore_errors=True)


def _prune(home: Path) -> None:
    """They hold people's data, and much of it."""
    for folder in home.iterdir():
        with suppress(OSError, Timeout):
            is_old = time.time() - folder.stat().st_mtime > KEPT_DAYS * 86_400
            if is_old and _OWN_NAME.fullmatch(folder.name):
                with FileLock(folder / "lock", blocking=False):
                    _delete(folder)
