"""The reader contract: one JSON record of a platform in, profiles and activity out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from msgspec import Struct

# A datetime, a date as the platform wrote it, or seconds, milli- or microseconds since 1970.
if TYPE_CHECKING:
    Time = datetime | str | float | None
else:  # msgspec decodes no union of text and dates
    Time = Any


class Profile(Struct, kw_only=True, gc=False, omit_defaults=True):
    """An account as one record shows it. None is "not told", and "" is "known to be empty"."""

    id: str | None = None
    handle: str | None = None
    name: str | None = None
    description: str | None = None
    location: str | None = None
    url: str | None = None
    image: str | None = None
    pronouns: str | None = None
    verified: bool | None = None
    follower_count: int | None = None
    following_count: int | None = None
    post_count: int | None = None
    likes_given: int | None = None


class Activity(Struct, gc=False, omit_defaults=True):
    """What one record says that an account did.

    A `post` or a `repost` makes its author an account of the campaign, and so does a `profile`,
    whose `text` may hold the account's latest post. `context` only adds to what is known of its
    author. A `deletion` withdraws the author's post or repost of that `id`; with no `id`, it
    withdraws the whole account.
    """

    kind: Literal["post", "repost", "profile", "context", "deletion"]
    author: Profile
    id: str | None = None
    text: str | None = None
    time: Time = None
    lang: str | None = None
    hashtags: Sequence[str] = ()
    mentions: Sequence[str] = ()
    reply_to: str | None = None
    quote_of: str | None = None
    reposts_received: int | None = None
    likes_received: int | None = None
    original: Activity | None = None  # the post that a repost passes on
    collected: Time = None  # when the counts and the profile were seen, if not at `time`
    replied_author: str | None = None  # a handle, or else an id
    quoted_author: str | None = None
    platform: str | None = None  # if not the reader's


class Reader(ABC):
    """Turns one platform's JSON records into activity.

    The host opens and splits the file, reports broken records, joins accounts and counts.
    """

    name: ClassVar[str]
    platform: ClassVar[str]
    shape: ClassVar[Any] = dict
    """What `read` is given: a dict, or a dataclass or msgspec Struct that is checked and faster.

    Once a record is recognised, the next ones that fit a typed shape skip `recognises`, so give
    it a required field that no other format has.
    """

    @abstractmethod
    def recognises(self, record: Mapping[str, Any]) -> bool:
        """Whether this JSON object is in the reader's format."""

    @abstractmethod
    def read(self, record: Any) -> Iterable[Activity]:
        """The activity in one record, which may be none. An exception marks the record broken."""


def html_to_text(markup: str) -> str:
    """The words of a post or a bio that a platform gives as HTML."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(["script", "style"])
    for line_end in page.css("br, p, li, blockquote"):
        line_end.insert_after("\n")
    return page.text().strip()
