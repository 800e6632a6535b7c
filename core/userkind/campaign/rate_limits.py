"""When a server wants to be asked again."""

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

_A_DATE = 10**9  # a larger number counts from 1970, and a smaller one from now


def retry_time(headers: Mapping[str, str]) -> float | None:
    """By HTTP's own header, else Bluesky's or Mastodon's. In seconds since 1970."""
    for name in ("Retry-After", "RateLimit-Reset", "X-RateLimit-Reset"):
        value = headers.get(name, "")
        if value.isdecimal():
            return float(value) + (time.time() if float(value) < _A_DATE else 0)
        for parse in (datetime.fromisoformat, parsedate_to_datetime):
            with suppress(ValueError):
                return parse(value).timestamp()
    return None


def is_spent(headers: Mapping[str, str]) -> bool:
    """Whether the next request would be one too many."""
    return "0" in (headers.get("RateLimit-Remaining"), headers.get("X-RateLimit-Remaining"))
