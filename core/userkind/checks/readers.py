"""What a reader must do. Each docstring is the advice that a failure gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from userkind.plugin import Reader

_COMMON = ("id", "name", "text", "user", "author", "account", "data", "record", "url", "type")
_ODD: tuple[Any, ...] = (None, 0, "", "x", [], [None], {}, {"id": None})


def subject(cls: type[Reader], *_: object) -> Reader:
    return cls()


def names_its_platform(reader: Reader) -> None:
    """Set `platform` to a lower-case name. Accounts join only within a platform."""
    if not reader.platform or reader.platform != reader.platform.lower():
        raise ValueError(f"Its platform is {reader.platform!r}")


def leaves_plain_accounts(reader: Reader) -> None:
    """Let `recognises` look for a key that only your format has."""
    account = {"id": "1", "handle": "ada", "name": "Ada", "description": "Poet", "text": "Hello"}
    for record in {}, account:
        if reader.recognises(record):
            raise ValueError(f"It claims {record}, which is a row of a table")


def odd_input(reader: Reader) -> None:
    """`recognises` sees every format's records, so check a value's type before you look inside."""
    for value in _ODD:
        for record in dict.fromkeys(_COMMON, value), *({key: value} for key in _COMMON):
            reader.recognises(record)


CHECKS: list[Callable[[Reader], str | None]] = [
    names_its_platform,
    leaves_plain_accounts,
    odd_input,
]
