"""JSON Lines from standard input, in any format that a file could have."""

import asyncio
import os
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import polars as pl

from userkind.campaign.live.following import Following
from userkind.campaign.live.patience import MAX_MESSAGE
from userkind.errors import UserkindError
from userkind.plugin import Activity, Profile
from userkind.readers.inputs import Memory
from userkind.readers.layout import Rows
from userkind.readers.one_file import Manner, read_file
from userkind.readers.platforms.watched import Watched
from userkind.readers.records import ADDRESSED, LISTS, RECEIVED
from userkind.readers.summary import log

_COPIED = ("text", "time", "collected", "lang", *ADDRESSED, *RECEIVED)
_CHUNKS = 64  # that may wait, each as large as a pipe's buffer


class Piped:
    """The first records settle whether a table's rows are posts or accounts."""

    def __init__(self, following: Following, columns: Mapping[str, str], rows: Rows | None) -> None:
        self._following, self._columns, self._rows = following, columns, rows
        self._announced = False

    async def run(self) -> None:
        chunks: asyncio.Queue[bytes] = asyncio.Queue(_CHUNKS)
        loop = asyncio.get_running_loop()

        def pump() -> None:
            with suppress(RuntimeError, CancelledError):  # the watch ended first
                while True:
                    chunk = os.read(0, 1 << 16)
                    asyncio.run_coroutine_threadsafe(chunks.put(chunk), loop).result()
                    if not chunk:
                        return

        threading.Thread(target=pump, daemon=True).start()
        rest, ended = b"", False
        while not ended:
            taken = [await chunks.get(), *(chunks.get_nowait() for _ in range(chunks.qsize()))]
            ended = not taken[-1]
            *lines, rest = b"".join([rest, *taken, b"\n" * ended]).split(b"\n")
            if len(rest) > MAX_MESSAGE:
                raise UserkindError(
                    f"A line of stdin is over {MAX_MESSAGE >> 20} MiB. Is it JSON Lines?"
                )
            for platform, activity in await asyncio.to_thread(self._read, lines):
                self._following.offer(activity, platform)

    def _read(self, lines: list[bytes]) -> list[tuple[str, Activity]]:
        stripped = (line.removeprefix(BOM_UTF8).strip() for line in lines)
        filled = list(filter(None, stripped))
        objects = [line for line in filled if line.startswith((b"{", b"["))]
        self._following.events += len(filled)
        for _ in range(len(filled) - len(objects)):
            self._following.skip("the line is not a JSON object.")
        if not objects:
            return []
        try:
            batch = Memory("stdin", b"\n".join(objects))
            records, summary = read_file(batch, Manner(self._columns, self._rows))
        except UserkindError as error:
            self._following.skip(str(error))
            return []
        for problem in summary.problems:
            self._following.skip(problem.partition(": ")[2])
        if not self._announced:
            log.info("%s", summary.headline())
        self._rows, self._announced = summary.rows or self._rows, True  # type: ignore[assignment]
        return list(self._activities(records))

    def _activities(self, records: pl.DataFrame) -> Iterator[tuple[str, Activity]]:
        rows = records.with_columns(post_id=pl.coalesce("post_id", "permalink")).to_dicts()
        originals = {row["record"]: row for row in rows if row["kind"] == "original"}
        for row in rows:
            if not (row["id"] or row["handle"] or row["kind"] == "original"):
                self._following.skip("it has no id or handle.")
            elif row["kind"] != "original":
                activity = _activity(row["kind"], row)
                if row["kind"] == "repost" and (original := originals.get(row["record"])):
                    activity.original = _activity("post", original)
                yield row["platform"] or Watched.platform, activity


def _activity(kind: Any, row: dict[str, Any]) -> Activity:
    author = Profile(**{name: row[name] for name in Profile.__struct_fields__})
    lists = {name: row[name].split() for name in LISTS if row[name]}
    return Activity(kind, author, row["post_id"], **lists, **{name: row[name] for name in _COPIED})
