"""X's own web client, as the Zeeschuimer browser extension records it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import convert

from userkind.plugin import Activity, Profile, Reader
from userkind.readers.platforms.twitter_v1 import Status, User

# X has been moving a profile's fields out of `legacy`, a few at a time.
_MOVED = {
    "id_str": ("rest_id",),
    "screen_name": ("core", "screen_name"),
    "name": ("core", "name"),
    "description": ("profile_bio", "description"),
    "location": ("location", "location"),
    "url": ("website", "url"),
    "profile_image_url_https": ("avatar", "image_url"),
    "verified": ("verification", "verified"),
    "followers_count": ("relationship_counts", "followers"),
    "friends_count": ("relationship_counts", "following"),
    "statuses_count": ("tweet_counts", "tweets"),
    "favourites_count": ("action_counts", "favorites_count"),
}


class Zeeschuimer(Reader):
    """Posts on X that Zeeschuimer captured, also as 4CAT exports them."""

    name = "zeeschuimer"
    platform = "twitter"

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return isinstance(_tweet(record.get("data", record)).get("legacy"), dict)

    def read(self, record: dict[str, Any]) -> Iterator[Activity]:
        tweet = _tweet(record.get("data", record))
        activity = _post(tweet)
        activity.collected = record.get("timestamp_collected")
        if original := _at(tweet, "legacy", "retweeted_status_result", "result"):
            activity.kind = "repost"
            activity.original = _post(_tweet(original))
        yield activity


def _tweet(result: Any) -> dict[str, Any]:
    # A post with limits on who may reply comes inside a wrapper.
    tweet = _at(result, "tweet") or result
    return tweet if isinstance(tweet, dict) else {}


def _post(tweet: dict[str, Any]) -> Activity:
    status = convert(tweet.get("legacy", {}), Status, strict=False)
    activity = status.post(_author(tweet))
    long_text = _at(tweet, "note_tweet", "note_tweet_results", "result", "text")
    activity.text = long_text or activity.text
    if quoted := _at(tweet, "quoted_status_result", "result"):
        activity.quoted_author = _author(_tweet(quoted)).handle
    return activity


def _author(tweet: dict[str, Any]) -> Profile:
    user = _at(tweet, "core", "user_results", "result") or {"legacy": tweet.get("user")}
    moved = {
        name: value for name, path in _MOVED.items() if (value := _at(user, *path)) is not None
    }
    known = {"id_str": _at(tweet, "legacy", "user_id_str"), **(user.get("legacy") or {}), **moved}
    return convert(known, User, strict=False).profile()


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
