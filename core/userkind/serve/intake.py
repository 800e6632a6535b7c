"""From a request's body to accounts that name no file and no address."""

from __future__ import annotations

import os
from base64 import b64decode
from collections.abc import Iterable
from typing import Any

import msgspec
from fastapi import HTTPException

from userkind import discovery
from userkind.accounts import Accounts, is_missing
from userkind.errors import UserkindError, listing
from userkind.fields import ANY_DATA_URL, FIELDS, field_name
from userkind.in_memory import as_accounts
from userkind.inference import Model
from userkind.plugin import Backbone, Extractor
from userkind.plugin.extractor import types_in
from userkind.serve import limits

Items = list[dict[str, Any]]

_NESTED = frozenset({dict, list})


def items_of(body: bytes) -> Items:
    may_be_many = len(body) > limits.MAX_CONTAINERS  # which spares most bodies the count
    if may_be_many and body.count(b"{") + body.count(b"[") > limits.MAX_CONTAINERS:
        raise limits.too_large(f"{limits.MAX_CONTAINERS:,} JSON objects and lists")
    try:
        given = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=dict | list[dict])  # type: ignore[type-arg]
    except msgspec.ValidationError as error:
        raise UserkindError(f"The body is an account or a list of them. {error}.") from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        hint = " Half of an emoji's \\u escape does this too." * (b"\\ud" in body.lower())
        raise HTTPException(400, f"The body is not JSON in UTF-8: {error}.{hint}") from None
    items: Items = given if isinstance(given, list) else [given]
    if len(items) > limits.MAX_ACCOUNTS:
        raise limits.too_large(f"{limits.MAX_ACCOUNTS:,} accounts")
    return items


class Intake:
    """What one model takes."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._readers = [reader() for reader in discovery.readers()]
        self._own = model.fields - {*FIELDS}  # those of plugins, which may have any shape
        self._own |= {"time"} if "posts" in model.fields else set()
        self._files = {f for e in model.extractors.values() for f in _file_fields(e)}

    def plain(self, items: Items) -> Items | None:
        """The items with only the fields that count; or None if they are a platform's records."""
        names = set[str]().union(*items)
        known = {name for name in names if name in self._own or field_name(name)}
        if known != names or any(map(_is_nested, items)):
            if any(map(self._is_platforms, items)) or (not known and any(map(_is_nested, items))):
                return None
            items = [{name: item[name] for name in item if name in known} for item in items]
            self._check_flat(items)
        if names and not known:
            raise UserkindError(
                f"None of these is a field: {listing((name[:40] for name in sorted(names)), 10)}. "
                f"The model reads: {listing(sorted(self._model.fields))}."
            )
        if len(known) > limits.MAX_FIELDS:
            raise limits.too_large(f"{limits.MAX_FIELDS} different fields")
        return items

    def accounts(self, items: Items, plain: bool) -> Accounts:
        """A platform's records give pictures as addresses, and those count as missing."""
        given: Any = items
        if not plain:
            from userkind.readers.messages import read_apart

            if len(given := read_apart(items)) > limits.MAX_ACCOUNTS:
                raise limits.too_large(f"{limits.MAX_ACCOUNTS:,} accounts")
        accounts = as_accounts(given, self._model.fields, self._model.max_posts)
        for field in self._files:
            values = enumerate(accounts.values(field))
            accounts.columns[field] = [_bytes(field, *pair) if plain else None for pair in values]
        return accounts

    def _is_platforms(self, item: dict[str, Any]) -> bool:
        return any(reader.recognises(item) for reader in self._readers)

    def _check_flat(self, items: Items) -> None:
        for place, item in enumerate(items):
            for name, value in item.items():
                listed = name in self._own or field_name(name) == "posts"
                if type(value) in _NESTED and not listed:
                    raise UserkindError(
                        f"Item {place}: {name} takes one value, not a list or object."
                    )


def _is_nested(item: dict[str, Any]) -> bool:
    return not _NESTED.isdisjoint(map(type, item.values()))


def _file_fields(extractor: Extractor) -> Iterable[str]:
    """Those of its fields in which it might take a text for a path."""
    for name, field in extractor.Input.model_fields.items():
        kinds = [kind for kind in types_in(field.annotation) if isinstance(kind, type)]
        opens = isinstance(extractor, Backbone) and field.annotation is Any
        if name == "image" or opens or any(issubclass(k, bytes | os.PathLike) for k in kinds):
            yield name


def _bytes(field: str, place: int, value: Any) -> bytes | None:
    if is_missing(value):
        return None
    try:
        opening = ANY_DATA_URL.match(value)
        return b64decode(value[opening.end() if opening else 0 :], validate=True)
    except (TypeError, ValueError):
        raise UserkindError(
            f"Item {place}: {field} takes a file's bytes in base64, and no path or address."
        ) from None
