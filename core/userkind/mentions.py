"""Whom a post mentions. The patterns serve Python and polars alike."""

import re
from collections.abc import Iterable
from typing import Any

from userkind.fields import NO_VALUE

MENTIONED = "mentioned"  # the field that lists whom an account mentions or reposts

# A handle with any server, after whatever cannot be part of an e-mail or web address.
MENTION = r"(?:^|[^a-zA-Z0-9_@/])[@＠]([a-zA-Z0-9_]+(?:@[\w-]+(?:\.[\w-]+)+|[\w-]*\.bsky\.social)?)"
CUT_SHORT = r"@\w*…$"
NAME = r"""[^\s,;|\[\]'"@][^\s,;|\[\]'"]*"""


def mentions_of(post: Any) -> list[str]:
    """A platform's own list is exact, where the text may lack a handle's server or be cut short."""
    listed = names_in(getattr(post, "mentions", None))
    return listed or [
        name.lower() for name in re.findall(MENTION, re.sub(CUT_SHORT, "", post.text))
    ]


def names_in(listed: Any) -> list[str]:
    """The lower-case handles or ids in a list, or in a text that lists them."""
    items = listed if isinstance(listed, Iterable) and not isinstance(listed, str) else [listed]
    text = " ".join(map(str, items)).lower()
    return [] if text in NO_VALUE else re.findall(NAME, text)
