"""Account and Post, and the columnar batch that carries many accounts."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from userkind.errors import UserkindError, listing
from userkind.fields import (
    NO_VALUE,
    OTHERS_WORDS,
    POST_OR_ACCOUNT,
    field_name,
    field_of,
    parse_count,
    plain,
    posts_in,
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
        return np.array(values, dtype=np.float32)

    def timelines(self) -> list[list[Post]]:
        """Each account's own posts, newest first. `text` is short for one post."""
        pairs = zip(self.values("posts"), self.texts("text"), strict=True)
        return [own or ([Post(text=text)] if text else []) for own, text in pairs]

    def with_history(self, fields: Collection[str], max_posts: int) -> Accounts:
        """With `posts` and `mentioned` if they are among `fields`: few models need the work."""
        return self if MENTIONED in self.columns else _with_mentioned(self, fields)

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


def as_accounts(data: Any, fields: Collection[str] = (), max_posts: int = 1) -> Accounts:
    """One account for each item of a list, or each row of a pandas or polars frame.

    `fields` and `max_posts` are what will be read of them.
    """
    if isinstance(data, Accounts):
        return data.with_history(fields, max_posts)
    # Whom an account reposts is found before the reposted words are dropped.
    given = _with_mentioned(_named(*_columns(data)), fields)
    if "posts" in given.columns:
        _take_posts(given)
    if "text" in given.columns:
        given.columns["text"] = list(map(_own_words, given.texts("text")))
    return given


def _columns(data: Any) -> tuple[dict[str, Column], int]:
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise UserkindError(
            f"Expected a list of accounts or a frame, not {type(data).__name__}. "
            "To use a file, pass userkind.read(path)."
        )
    is_pandas_row = hasattr(data, "isna") and hasattr(data, "to_frame")
    if is_pandas_row or isinstance(data, Mapping | BaseModel):
        data = [dict(data)]
    if hasattr(data, "get_columns"):
        return {series.name: series for series in data.get_columns()}, len(data)
    if hasattr(data, "isna"):
        frame: Any = data
        columns = {str(k): v.astype(object).where(v.notna(), None) for k, v in frame.items()}
        return {name: column.tolist() for name, column in columns.items()}, len(frame)
    records = [item if type(item) is dict else _as_record(item) for item in data]
    keys = sorted(set().union(*records), key=str)
    return {str(key): [r.get(key) for r in records] for key in keys}, len(records)


def _named(columns: dict[str, Column], size: int) -> Accounts:
    """Add each account field under its plain name, from whichever columns hold it."""
    if "posts" not in columns and any(type(cell) is list for cell in columns.get("tweets", ())):
        columns["posts"] = columns.pop("tweets")  # which is otherwise a count
    given = Accounts(columns, size)
    for field, headers, of_post in _aliases(tuple(columns)):
        candidates = [given.columns[header] for header in headers]
        for place in of_post:
            pairs = zip(candidates[place], columns["text"], strict=True)
            candidates[place] = [None if text else value for value, text in pairs]
        columns[field] = candidates[0] if len(candidates) == 1 else _first_present(candidates)
    if "posts" in columns:
        columns["posts"] = list(map(_as_posts, given.values("posts")))
    return Accounts(columns, size)


@lru_cache(maxsize=256)
def _aliases(headers: tuple[str, ...]) -> list[tuple[str, list[str], list[int]]]:
    """Each field that goes by another name, `text` first.

    With it come its headers, best first, and the places of those that beside a text are the post's.
    """
    rivals: dict[str, list[str]] = {}
    for (field, _), header in sorted((hit, h) for h in headers if (hit := field_of(h))):
        rivals.setdefault(field, []).append(header)
    ambiguous = POST_OR_ACCOUNT if "text" in rivals else frozenset()
    return [
        (
            field,
            names,
            [n for n, name in enumerate(names) if name != field and plain(name) in ambiguous],
        )
        for field, names in sorted(rivals.items(), key=lambda item: item[0] != "text")
        if names != [field]
    ]


def _own_words(text: str) -> str:
    # The search is slow enough to be worth ruling out first.
    return _OTHERS_WORDS.sub("", text) if "T @" in text or "«" in text else text


def _take_posts(given: Accounts) -> None:
    """Sort own `posts` newest first, and let the newest stand in for an absent `text`."""
    posts = given.columns["posts"] = [_newest_first(own or []) for own in given.values("posts")]
    newest = [own[0].text if own else None for own in posts]
    given.columns["text"] = _first_present([given.columns.get("text", newest), newest])


def _as_posts(value: Any) -> list[Post] | None:
    if isinstance(value, str):  # a number is a count of posts
        value = None if _COUNT.fullmatch(value) or value.lower() in NO_VALUE else posts_in(value)
    if not isinstance(value, Iterable):
        return None
    items = (
        [value] if isinstance(value, Mapping | Post) else (p for p in value if not is_missing(p))
    )
    try:
        return [Post(text=p) if isinstance(p, str) else Post.model_validate(p) for p in items]
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise UserkindError(
            f"posts must be a list of texts, or of posts with a text and a time. {reason}."
        ) from None


def _newest_first(posts: list[Post]) -> list[Post]:
    pairs = ((post, _own_words(post.text)) for post in posts)
    own = [
        p if p.text == text else p.model_copy(update={"text": text}) for p, text in pairs if text
    ]
    return sorted(own, key=lambda post: -post.time.timestamp() if post.time else 0)


def _with_mentioned(given: Accounts, fields: Collection[str]) -> Accounts:
    if MENTIONED not in fields:
        return given
    found = [[name for post in own for name in mentions_of(post)] for own in given.timelines()]
    return given.mentioning(found)


def _first_present(columns: Sequence[Column]) -> list[Any]:
    rows = zip(*columns, strict=True)
    return [next((v for v in row if not is_missing(v)), None) for row in rows]


def _as_record(item: Any) -> Mapping[str, Any]:
    if isinstance(item, BaseModel | Mapping):
        return dict(item)
    raise UserkindError(
        f"An account is a dict or an Account, not {type(item).__name__}. "
        'For a handle alone, pass {"handle": ...}.'
    )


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


_OTHERS_WORDS = re.compile(OTHERS_WORDS)
_COUNT = re.compile(r"[\d.,]+[kKmM]?")
_NUMERIC = frozenset({int, float, bool, type(None)})


def _as_number(name: str, place: int, value: Any) -> float | None:
    try:
        if isinstance(value, str):
            return parse_count(value)
        return None if is_missing(value) else float(value)
    except (TypeError, ValueError):
        raise UserkindError(
            f'Item {place}: {name} is "{value}", not a number. Fix it, or leave it empty.'
        ) from None
