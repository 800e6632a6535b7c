"""Lists, dicts and frames as `Accounts`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from userkind.accounts import Accounts, Post, is_missing
from userkind.errors import UserkindError
from userkind.fields import (
    OTHERS_WORDS,
    POST_OR_ACCOUNT,
    field_of,
    items_in,
    parse_count,
    plain,
)
from userkind.mentions import MENTIONED

if TYPE_CHECKING:
    from userkind.accounts import Column

_OTHERS_WORDS = re.compile(OTHERS_WORDS)


def as_accounts(data: Any, fields: Collection[str] = (), max_posts: int = 1) -> Accounts:
    """One account for each item of a list, or each row of a pandas or polars frame.

    `fields` and `max_posts` are what will be read of them.
    """
    if isinstance(data, Accounts):
        return data.with_history(fields, max_posts)
    # Whom an account reposts is found before the reposted words are dropped.
    given = _named(*_columns(data))
    given = given.with_mentions() if MENTIONED in fields else given
    if "posts" in fields and "time" in given.columns:  # a row is then one dated post
        rows = zip(given.values("posts"), given.texts("text"), given.values("time"), strict=True)
        given.columns["posts"] = [
            own or _as_posts({"text": text, "time": None if is_missing(time) else time})
            for own, text, time in rows
        ]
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
    if isinstance(value, str):
        value = None if _is_count(value) else items_in(value)
    if isinstance(value, Mapping | Post):
        value = [value]
    if not isinstance(value, Iterable):
        return None
    items = (post for post in value if not is_missing(post))
    try:
        return [Post(text=p) if isinstance(p, str) else Post.model_validate(p) for p in items]
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise UserkindError(
            f"posts must be a list of texts, or of posts with a text and a time. {reason}."
        ) from None


def _is_count(cell: str) -> bool:
    """A column called "posts" may hold their number, or a mark for no value."""
    try:
        parse_count(cell)
    except ValueError:
        return False
    return True


def _newest_first(posts: list[Post]) -> list[Post]:
    pairs = ((post, _own_words(post.text)) for post in posts)
    own = [
        p if p.text == text else p.model_copy(update={"text": text}) for p, text in pairs if text
    ]
    return sorted(own, key=lambda post: -post.time.timestamp() if post.time else 0)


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
