"""Account and Post, and the columnar batch that carries many accounts."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from userkind.errors import UserkindError, listing
from userkind.fields import (
    field_name,
    parse_count,
    plain,
)
from userkind.mentions import MENTIONED, mentions_of, names_in

if TYPE_CHECKING:
    import polars as pl

    Column = list[Any] | pl.Series


class Post(BaseModel):
    """One of an account's own posts."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    id: str | None = None
    text: str = Field(default="", validation_alias=AliasChoices("text", "full_text", "content"))
    time: datetime | None = None
    lang: str | None = None

    @field_validator("time")
    @classmethod
    def _with_zone(cls, time: datetime | None) -> datetime | None:
        """As in a file, a time with no zone is in UTC, and not in that of this machine."""
        return time.replace(tzinfo=UTC) if time and not time.tzinfo else time


class Account(BaseModel):
    """One account. Every field may be missing, and fields of your own are kept."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    id: str | None = None
    platform: str | None = None
    handle: str | None = None
    name: str | None = None
    description: str | None = None
    location: str | None = None
    url: str | None = None
    image: str | bytes | None = None
    verified: bool | None = None
    follower_count: int | None = None
    following_count: int | None = None
    post_count: int | None = None
    likes_given: int | None = None
    text: str | None = None
    posts: list[Post | str] | None = None


class Accounts:
    """Accounts in order, as columns: lists or polars series, with None for a missing value.

    Account fields go by their plain names. `text` is the newest own post, and `posts` holds a
    list for each account, newest first. Any other column keeps the name that it came with.
    """

    def __init__(self, columns: Mapping[str, Column], size: int) -> None:
        self.columns = dict(columns)
        self._size = size

    def __len__(self) -> int:
        return self._size

    def values(self, name: str) -> list[Any]:
        """A column as Python values; all None if there is no such column."""
        column = self.columns.get(name)
        if column is None:
            return [None] * self._size
        return column if isinstance(column, list) else column.to_list()

    def texts(self, name: str) -> list[str]:
        """A column as text, in which a missing value is empty."""
        return [v if type(v) is str else _as_text(v) for v in self.values(name)]

    def numbers(self, name: str) -> NDArray[np.float32]:
        """A column as numbers, in which a missing value is NaN."""
        column = self.columns.get(name)
        if column is not None and not isinstance(column, list) and column.dtype.is_numeric():
            return column.to_numpy().astype(np.float32)
        values = self.values(name)
        if not _NUMERIC.issuperset(map(type, values)):
            values = [_as_number(name, place, value) for place, value in enumerate(values)]
        try:
            with np.errstate(over="raise"):
                return np.array(values, dtype=np.float32)
        except (OverflowError, FloatingPointError):
            raise UserkindError(f"A value of {name} is too large to be a number.") from None

    def timelines(self) -> list[list[Post]]:
        """Each account's own posts, newest first. `text` is short for one post."""
        pairs = zip(self.values("posts"), self.texts("text"), strict=True)
        return [own or ([Post(text=text)] if text else []) for own, text in pairs]

    def with_history(self, fields: Collection[str], max_posts: int) -> Accounts:
        """With `posts` and `mentioned` if they are among `fields`: few models need the work."""
        return self.with_mentions() if MENTIONED in {*fields} - {*self.columns} else self

    def with_mentions(self) -> Accounts:
        timelines = self.timelines()
        return self.mentioning([n for post in own for n in mentions_of(post)] for own in timelines)

    def mentioning(self, found: Iterable[list[str]]) -> Accounts:
        """With these names as `mentioned`, beside any that the user listed there."""
        header = next((name for name in self.columns if plain(name) == MENTIONED), MENTIONED)
        pairs = zip(found, self.values(header), strict=True)
        mentioned = [sorted({*own, *names_in(listed)}) for own, listed in pairs]
        return Accounts(self.columns | {MENTIONED: mentioned}, self._size)

    def header(self, name: str) -> str:
        """The column that a user means by `name`, whatever its case and punctuation."""
        alike = [header for header in self.columns if plain(header) == plain(name)]
        if name in alike:
            return name
        if len(alike) == 1:
            return alike[0]
        if not alike and (field := field_name(name)) and field in self.columns:
            return field
        held = [header for header in self.columns if not all(map(is_missing, self.values(header)))]
        raise UserkindError(f'There is no column "{name}". The columns are: {listing(held)}.')

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> Accounts:
        """The accounts at these positions."""
        picked = np.asarray(rows, dtype=np.intp).tolist()
        columns = {
            name: [column[i] for i in picked] if isinstance(column, list) else column.gather(picked)
            for name, column in self.columns.items()
        }
        return Accounts(columns, len(picked))

    def slice(self, start: int, stop: int) -> Accounts:
        """The accounts from `start` up to `stop`."""
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        return Accounts(columns, min(stop, self._size) - start)

    def without(self, names: Iterable[str]) -> Accounts:
        """The same accounts with these columns hidden."""
        hidden = set(names)
        return Accounts({k: v for k, v in self.columns.items() if k not in hidden}, self._size)


def is_missing(value: Any) -> bool:
    """Whether a value is None, empty, NaN, or pandas' NA or NaT."""
    if value is None or isinstance(value, str | bytes | list):
        return not value
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return type(value).__name__ in ("NAType", "NaTType")


def _as_text(value: Any) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, Mapping):
        raise UserkindError(
            f"A field holds a record ({listing(value, 3)}) where text belongs. "
            "For a platform's own records, pass userkind.read(records)."
        )
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


_NUMERIC = frozenset({int, float, bool, type(None)})


def _as_number(name: str, place: int, value: Any) -> float | None:
    try:
        if isinstance(value, str):
            return parse_count(value)
        return None if is_missing(value) else float(value)
    except (TypeError, ValueError, OverflowError):
        raise UserkindError(
            f'Item {place}: {name} is "{value}", not a number. Fix it, or leave it empty.'
        ) from None
