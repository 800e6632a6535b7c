"""Keyed hashes in place of ids and handles. Without the key, nobody can try a list of handles."""

import hmac
import logging
import os
import re
import secrets
import tempfile
from collections.abc import Iterable
from contextlib import suppress

from userkind.accounts import Accounts
from userkind.errors import UserkindError, listing
from userkind.fields import field_name

KEY_VARIABLE = "USERKIND_KEY"
_SHORTEST_KEY = 16
_HARMLESS = (None, "platform", "verified")
_TELLING = {"id", "userid", "tweetid", "did", "cid", "url", "uri", "link", "permalink", "email"}
_TELLING |= {"name", "names", "username", "handle", "handles", "mentions", "text", "created"}
_TELLING |= {"timestamp", "geo", "coords", "coordinates", "lat", "lng", "latitude", "longitude"}


def key_of(given: bool | str) -> str:
    """The key given, else that in the environment, else one that is made for this user."""
    key = given if isinstance(given, str) else os.environ.get(KEY_VARIABLE) or _own_key()
    if len(key.encode()) < _SHORTEST_KEY:
        raise UserkindError(f"A key for pseudonyms needs {_SHORTEST_KEY} characters or more.")
    return key


class Pseudonyms:
    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def of(self, field: str, values: Iterable[str | None]) -> list[str | None]:
        """The same for a handle in any case. Its letter keeps it from passing for a number."""
        texts = (
            value and f"{field}:{value.lower() if field == 'handle' else value}" for value in values
        )
        return [
            text
            and field[0]
            + hmac.digest(self._key, text.encode(errors="replace"), "sha256")[:10].hex()
            for text in texts
        ]


def check_kept(accounts: Accounts, columns: Iterable[str]) -> None:
    """Refuse the columns that would tell who is behind a pseudonym, by name or by content."""
    own = [*zip(accounts.texts("handle"), accounts.texts("id"), strict=True)]

    def is_telling(column: str) -> bool:
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower())
        if field_name(column) not in _HARMLESS or not _TELLING.isdisjoint(words):
            return True
        cells = zip(accounts.texts(column), own, strict=True)
        return any(len(n) > 4 and n.lower() in cell.lower() for cell, names in cells for n in names)

    if telling := [name for name in columns if name not in ("id", "handle") and is_telling(name)]:
        raise UserkindError(f"Keeping {listing(telling)} would undo the pseudonyms. Leave it out.")


def _own_key() -> str:
    from platformdirs import user_config_path

    file = user_config_path("userkind", ensure_exists=True) / "key"
    if not file.exists():
        # Only its owner can read a temporary file, and a link is made whole or not at all.
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(secrets.token_hex(32), file=draft, flush=True)
            file.hardlink_to(draft.name)
    logging.getLogger("userkind").info("The pseudonyms' key is in %s. Keep it to yourself.", file)
    return file.read_text("utf-8").strip()
