"""What is slow to compute, kept on disk between runs. Deleting the folder loses only time."""

import logging
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TypeVar

from userkind.errors import UserkindError
from userkind.files import written_whole

T = TypeVar("T")

MAX_ON_DISK, MAX_IN_MEMORY = 4 << 30, 1 << 30  # bytes of features, and as many of files
_OWN_NAME = re.compile(r"[0-9a-f]{64}\.\w+")

log = logging.getLogger("userkind")


def folder() -> Path | None:
    """USERKIND_CACHE, or else the system's place for caches. None if that variable is "off"."""
    from platformdirs import user_cache_path

    given = os.environ.get("USERKIND_CACHE")
    return None if given == "off" else Path(given) if given else user_cache_path("userkind")


def read(name: str) -> bytes | None:
    """A file that `write` kept."""
    try:
        return (home / name).read_bytes() if (home := folder()) else None
    except OSError:
        return None


def write(name: str, content: bytes) -> None:
    """Keep a file that is named by a digest. The oldest beside it make room."""
    if home := folder():
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with written_whole(home / name) as draft:
                draft.write_bytes(content)
            _prune((home / name).parent)
        except (OSError, UserkindError) as error:
            log.warning("The cache in %s cannot be written: %s", home, error)


def remove(name: str) -> None:
    if home := folder():
        with suppress(OSError):
            (home / name).unlink()


def _prune(files: Path) -> None:
    room = MAX_ON_DISK
    for file in sorted(files.iterdir(), key=lambda file: -file.stat().st_mtime):
        if (room := room - file.stat().st_size) < 0 and _OWN_NAME.fullmatch(file.name):
            file.unlink()


class FeatureCache:
    """Vectors by a digest of all that decides them. The oldest make room for new ones.

    If its file cannot be used, it goes on in memory.
    """

    def __init__(self, home: Path | None) -> None:
        self._home = home
        self._lock = Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, value FROM features WHERE key = ?"
        return self._do(lambda db: dict(row for k in keys for row in db.execute(query, (k,))))

    def put(self, items: Mapping[bytes, bytes]) -> None:
        def insert(db: sqlite3.Connection) -> None:
            db.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", items.items())
            pages, free, size = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_count", "freelist_count", "page_size")
            )
            if (pages - free) * size > (MAX_ON_DISK if self._home else MAX_IN_MEMORY):
                tenth = "SELECT (9 * min(rowid) + max(rowid)) / 10 FROM features"
                db.execute(f"DELETE FROM features WHERE rowid <= ({tenth})")

        self._do(insert)

    def _do(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            try:
                with self._open() as db:
                    return work(db)
            except (sqlite3.Error, OSError) as error:
                log.warning(
                    "The cache in %s is not used: %s. If it is damaged, delete it.",
                    self._home,
                    error,
                )
                self._home = self._connection = None
                with self._open() as db:
                    return work(db)

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            file: Path | str = ":memory:"
            if self._home:
                self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
                (file := self._home / "features.sqlite").touch(mode=0o600)
            self._connection = sqlite3.connect(file, timeout=30, check_same_thread=False)
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)"
            )
        return self._connection


_stand_in: ContextVar[FeatureCache | None] = ContextVar("features", default=None)


@contextmanager
def forgotten() -> Iterator[None]:
    """Inside, no feature that was computed before is known."""
    token = _stand_in.set(FeatureCache(None))
    try:
        yield
    finally:
        _stand_in.reset(token)


def features() -> FeatureCache:
    return _stand_in.get() or _features(folder(), os.getpid())  # a connection must not cross a fork


@cache
def _features(home: Path | None, process: int) -> FeatureCache:
    return FeatureCache(home)
