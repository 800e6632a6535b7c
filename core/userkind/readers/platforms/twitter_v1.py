"""Twitter's API v1.1, as twarc, Tweepy and the raw stream save it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from userkind.plugin import Activity, Profile, Reader


class _Tag(Struct):
    text: str = ""


class _Mention(Struct):
    screen_name: str = ""


class _Entities(Struct):
    hashtags: list[_Tag] = []
    user_mentions: list[_Mention] = []


class _LongText(Struct):
    full_text: str | None = None
    entities: _Entities | None = None


class _Numbered(Struct, kw_only=True):
    id_str: str | int | None = None
    id: str | int | float | None = None

    def exact_id(self) -> str | None:
        # JavaScript tools round the number, and some then write it as a float.
        exact = self.id_str or self.id
        return None if exact is None or isinstance(exact, float) else str(exact)


class User(_Numbered, kw_only=True):
    screen_name: str | None = None
    name: str | None = None
    description: str | None = None
    location: str | None = None
    url: str | None = None
    profile_image_url_https: str | None = None
    profile_image_url: str | None = None
    verified: bool | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    favourites_count: int | None = None

    def profile(self) -> Profile:
        # In a whole profile, null means that the owner left the field empty.
        empty = None if self.statuses_count is None else ""
        return Profile(
            id=self.exact_id(),
            handle=self.screen_name,
            name=self.name,
            description=self.description or empty,
            location=self.location or empty,
            url=self.url or empty,
            image=self.profile_image_url_https or self.profile_image_url,
            verified=self.verified,
            follower_count=self.followers_count,
            following_count=self.friends_count,
            post_count=self.statuses_count,
            likes_given=self.favourites_count,
        )


class _Quoted(Struct):
    user: _Mention | None = None


class Status(_Numbered, kw_only=True):
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _LongText | None = None
    entities: _Entities | None = None
    created_at: str | float | None = None
    lang: str | None = None
    in_reply_to_status_id_str: str | None = None
    quoted_status_id_str: str | None = None
    in_reply_to_screen_name: str | None = None
    quoted_status: _Quoted | None = None
    retweet_count: int | None = None
    favorite_count: int | None = None

    def post(self, author: Profile) -> Activity:
        whole = self.extended_tweet or self
        entities = whole.entities or self.entities or _Entities()
        quoted = self.quoted_status and self.quoted_status.user
        return Activity(
            "post",
            author,
            id=self.exact_id(),
            text=whole.full_text or self.text,
            time=self.created_at,
            lang=self.lang,
            hashtags=[tag.text for tag in entities.hashtags],
            mentions=[mention.screen_name for mention in entities.user_mentions],
            reply_to=self.in_reply_to_status_id_str,
            quote_of=self.quoted_status_id_str,
            replied_author=self.in_reply_to_screen_name,
            quoted_author=quoted.screen_name if quoted else None,
            reposts_received=self.retweet_count,
            likes_received=self.favorite_count,
        )


class _Original(Status, kw_only=True):
    user: User | None = None


class _Tweet(Status, kw_only=True):
    user: User
    created_at: str | float
    retweeted_status: _Original | None = None


class _ListedUser(User, kw_only=True):
    screen_name: str
    statuses_count: int
    status: Status | None = None


class Tweets(Reader):
    """Tweets of Twitter's API v1.1."""

    name = "twitter-v1"
    platform = "twitter"
    shape = _Tweet

    def recognises(self, record: Mapping[str, Any]) -> bool:
        user = record.get("user")
        return isinstance(user, dict) and "id_str" in user and "created_at" in record

    def read(self, record: _Tweet) -> Iterator[Activity]:
        activity = record.post(record.user.profile())
        if original := record.retweeted_status:
            activity.kind = "repost"
            activity.original = original.post((original.user or User()).profile())
        yield activity


class Users(Reader):
    """Profiles of Twitter's API v1.1."""

    name = "twitter-v1-users"
    platform = "twitter"
    shape = _ListedUser

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return record.keys() >= {"id_str", "screen_name", "statuses_count", "default_profile"}

    def read(self, record: _ListedUser) -> Iterator[Activity]:
        latest = (record.status or Status()).post(record.profile())
        yield Activity(
            "profile", latest.author, text=latest.text, time=latest.time, lang=latest.lang
        )


class Notices(Reader):
    """What the v1.1 stream sends between tweets."""

    name = "twitter-v1-notices"
    platform = "twitter"
    _KINDS = ("delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "warning")

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return len(record) == 1 and any(isinstance(record.get(k), dict) for k in self._KINDS)

    def read(self, record: dict[str, Any]) -> Iterator[Activity]:
        if status := record.get("delete", {}).get("status"):
            yield Activity("deletion", Profile(id=status["user_id_str"]), id=status["id_str"])
