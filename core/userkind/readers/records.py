"""The one flat frame that every format is read into.

Each row is of a `kind`: one of `Activity`'s, or `original`, the post that a repost passes on.
A table's own columns follow the record's, with `KEPT` before their names.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
from msgspec import Struct, structs

from userkind.fields import COUNT_FIELDS, TEXT_FIELDS
from userkind.plugin import Activity, Profile

KEPT = "+"
ANY, DONE = "kind", "posts and reposts"  # as `FileSummary.filled` counts records
UNSETTLED = "unsettled"  # dates as they were written, until the whole file has shown their order
RECEIVED = ("reposts_received", "likes_received")
LISTS = ("hashtags", "mentions")  # as words with spaces between, which polars builds much faster
TIMES = ("time", "collected")
ADDRESSED = ("reply_to", "quote_of", "replied_author", "quoted_author")
POST_TEXTS = ("post_id", "permalink", "text", "lang", *ADDRESSED, "repost_of", *LISTS)

SCHEMA = pl.Schema(
    {
        "line": pl.Int64(),
        "kind": pl.String(),
        **dict.fromkeys((*TEXT_FIELDS, *POST_TEXTS), pl.String()),
        "verified": pl.Boolean(),
        **dict.fromkeys((*COUNT_FIELDS, *RECEIVED), pl.Int64()),
        **dict.fromkeys(TIMES, pl.String()),
    }
)

_BATCH = 1_000
_ACTIVITY = ("kind", "text", "lang", *ADDRESSED, *RECEIVED)


def is_kind(*kinds: str) -> pl.Expr:
    return pl.col("kind").is_in(kinds)


def stacked(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Frames one below the other, with nulls for the record columns that they lack."""
    return pl.concat([pl.DataFrame(schema=SCHEMA), *frames], how="diagonal_relaxed")


def numbered(records: pl.DataFrame, file: int, start: int) -> pl.DataFrame:
    """With their `file`, and their `order` among all records, of which `start` came before."""
    order = pl.int_range(start, start + pl.len(), dtype=pl.Int64)
    return records.with_columns(pl.col("record") + start, file=file, order=order)


class ActivityBatches:
    """Gathers what readers yield, turning it into columns a batch at a time."""

    def __init__(self) -> None:
        self._frames: list[pl.DataFrame] = []
        self._rows: list[tuple[int, str, Activity]] = []

    def add(self, line: int, platform: str, activity: Activity) -> None:
        self._rows.append((line, platform, activity))
        if original := activity.original:
            # The original's counts are as they stood when the repost was made or collected.
            original.kind = "original"  # type: ignore[assignment]
            original.collected = activity.collected or activity.time
            self._rows.append((line, platform, original))
        if len(self._rows) >= _BATCH:
            self._flush()

    def frame(self) -> pl.DataFrame:
        self._flush()
        return stacked(self._frames).rechunk()

    def _flush(self) -> None:
        if self._rows:
            self._frames.append(_columns(*zip(*self._rows, strict=True)))
            self._rows = []


def _columns(
    lines: Sequence[int], platforms: Sequence[str], activities: Sequence[Activity]
) -> pl.DataFrame:
    done = _transposed(activities, Activity)
    columns = {
        "line": lines,
        "platform": platforms,
        "post_id": done["id"],
        "repost_of": [original and original.id for original in done["original"]],
        **_transposed(done["author"], Profile),
        **{name: done[name] for name in _ACTIVITY},
        **{name: [time and str(time) for time in done[name]] for name in TIMES},
        **{name: list(map(" ".join, done[name])) for name in LISTS},
    }
    return pl.DataFrame(
        [pl.Series(name, values, SCHEMA[name], strict=False) for name, values in columns.items()]
    )


def _transposed(items: Sequence[Struct], kind: type[Struct]) -> dict[str, Sequence[Any]]:
    return dict(zip(kind.__struct_fields__, zip(*map(structs.astuple, items)), strict=False))  # noqa: B905
