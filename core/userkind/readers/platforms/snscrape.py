"""snscrape's JSON Lines for Twitter, which twscrape also writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from userkind.plugin import Activity, Profile, Reader


class _Link(Struct):
    url: str | None = None


class _Other(Struct):
    id: int | str | None = None
    username: str = ""


class _User(Struct, rename="camel"):
    username: str
    id: int | str
    displayname: str | None
    raw_description: str | None = None
    description: str | None = None
    location: str | None = None
    link: _Link | None = None
    link_url: str | None = None
    profile_image_url: str | None = None
    verified: bool | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    favourites_count: int | None = None

    def profile(self) -> Profile:
        return Profile(
            id=str(self.id),
            handle=self.username,
            name=self.displayname,
            description=self.raw_description or self.description,
            location=self.location,
            url=self.link.url if self.link else self.link_url,
            image=self.profile_image_url,
            verified=self.verified,
            follower_count=self.followers_count,
            following_count=self.friends_count,
            post_count=self.statuses_count,
            likes_given=self.favourites_count,
        )


class _Quoted(Struct):
    id: int | str | None = None
    user: _Other | None = None


class _Tweet(Struct, rename="camel"):
    id: int | str
    user: _User
    date: str | float
    raw_content: str | None = None
    content: str | None = None
    lang: str | None = None
    hashtags: list[str] | None = None
    mentioned_users: list[_Other] | None = None
    in_reply_to_tweet_id: int | str | None = None
    in_reply_to_user: _Other | None = None
    quoted_tweet: _Quoted | None = None
    retweeted_tweet: _Tweet | None = None
    retweet_count: int | None = None
    like_count: int | None = None

    def activity(self) -> Activity:
        quoted = self.quoted_tweet and self.quoted_tweet.user
        return Activity(
            "repost" if self.retweeted_tweet else "post",
            self.user.profile(),
            id=str(self.id),
            text=self.raw_content or self.content,
            time=self.date,
            lang=self.lang,
            hashtags=self.hashtags or (),
            mentions=[user.username for user in self.mentioned_users or ()],
            reply_to=str(self.in_reply_to_tweet_id) if self.in_reply_to_tweet_id else None,
            quote_of=str(self.quoted_tweet.id) if self.quoted_tweet else None,
            replied_author=self.in_reply_to_user.username if self.in_reply_to_user else None,
            quoted_author=quoted.username if quoted else None,
            reposts_received=self.retweet_count,
            likes_received=self.like_count,
            original=self.retweeted_tweet.activity() if self.retweeted_tweet else None,
        )


class Tweets(Reader):
    """Tweets from snscrape or twscrape."""

    name = "snscrape"
    platform = "twitter"
    shape = _Tweet

    def recognises(self, record: Mapping[str, Any]) -> bool:
        user = record.get("user")
        return "date" in record and isinstance(user, dict) and "displayname" in user

    def read(self, record: _Tweet) -> Iterator[Activity]:
        yield record.activity()


class Users(Reader):
    """Profiles from snscrape or twscrape."""

    name = "snscrape-users"
    platform = "twitter"
    shape = _User

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return record.keys() >= {"username", "displayname", "listedCount"}

    def read(self, record: _User) -> Iterator[Activity]:
        yield Activity("profile", record.profile())
