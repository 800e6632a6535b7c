"""Twitter's API v2: pages and stream messages as they come, and twarc's flattened records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from msgspec import Struct, field

from userkind.plugin import Activity, Profile, Reader


class _Metrics(Struct):
    retweet_count: int | None = None
    repost_count: int | None = None
    like_count: int | None = None
    followers_count: int | None = None
    following_count: int | None = None
    tweet_count: int | None = None


class _Entity(Struct):
    tag: str = ""
    username: str = ""


class _Entities(Struct):
    hashtags: list[_Entity] = []
    mentions: list[_Entity] = []


class _Note(Struct):
    text: str | None = None
    entities: _Entities | None = None


class _Twarc(Struct):
    retrieved_at: str | None = None


class _Object(Struct, kw_only=True):
    """A tweet or a user: a response holds either under `data`."""

    id: str | int | None = None
    public_metrics: _Metrics | None = None
    twarc: _Twarc = field(name="__twarc", default_factory=_Twarc)
    username: str | None = None
    name: str | None = None
    description: str | None = None
    location: str | None = None
    url: str | None = None
    profile_image_url: str | None = None
    verified: bool | None = None
    pinned_tweet_id: str | int | None = None
    pinned_tweet: _Object | None = None
    type: str | None = None
    text: str | None = None
    note_tweet: _Note | None = None
    entities: _Entities | None = None
    created_at: str | None = None
    lang: str | None = None
    author_id: str | int | None = None
    in_reply_to_user_id: str | int | None = None
    author: _Object | None = None
    author_user: _Object | None = None  # 4CAT's name for it
    referenced_tweets: list[_Object] | None = None


class _Includes(Struct):
    users: list[_Object] = []
    tweets: list[_Object] = []


class _Response(Struct):
    data: list[_Object] | _Object
    includes: _Includes = field(default_factory=_Includes)
    twarc: _Twarc = field(name="__twarc", default_factory=_Twarc)


class _FlatTweet(_Object, kw_only=True):
    text: str
    author_id: str | int


class _FlatUser(_Object, kw_only=True):
    username: str
    public_metrics: _Metrics


class _Page:
    """Reads tweets and users, with the objects that their response included."""

    def __init__(self, includes: _Includes, twarc: _Twarc) -> None:
        self.users = {user.id: user for user in includes.users}
        self.tweets = {tweet.id: tweet for tweet in includes.tweets}
        self.collected = twarc.retrieved_at

    def read(self, item: _Object) -> Activity:
        activity = self._tweet(item) if item.username is None else self._user(item)
        activity.collected = self.collected
        return activity

    def _user(self, user: _Object) -> Activity:
        pinned = user.pinned_tweet or self.tweets.get(user.pinned_tweet_id) or _Object()
        return Activity("profile", _profile(user), text=pinned.text, lang=pinned.lang)

    def _tweet(self, tweet: _Object) -> Activity:
        activity = self._post(tweet)
        for other in tweet.referenced_tweets or ():
            if other.type == "retweeted":
                activity.kind = "repost"
                activity.original = self._post(self.tweets.get(other.id, other))
            elif other.type == "quoted":
                activity.quote_of, activity.quoted_author = _text(other.id), self._writer(other)
            else:
                activity.reply_to, activity.replied_author = _text(other.id), self._writer(other)
                if _text(tweet.in_reply_to_user_id) == activity.author.id:
                    activity.replied_author = activity.author.id
        return activity

    def _writer(self, reference: _Object) -> str | None:
        return self._post(self.tweets.get(reference.id, reference)).author.handle

    def _post(self, tweet: _Object) -> Activity:
        author = tweet.author or tweet.author_user or self.users.get(tweet.author_id)
        profile = _profile(author or _Object())
        profile.id = profile.id or _text(tweet.author_id)
        whole = tweet.note_tweet or tweet
        entities = whole.entities or _Entities()
        counts = tweet.public_metrics or _Metrics()
        return Activity(
            "post",
            profile,
            id=_text(tweet.id),
            text=whole.text or tweet.text,
            time=tweet.created_at,
            lang=tweet.lang,
            hashtags=[entity.tag for entity in entities.hashtags],
            mentions=[entity.username for entity in entities.mentions],
            reposts_received=counts.repost_count or counts.retweet_count,
            likes_received=counts.like_count,
        )


def _profile(user: _Object) -> Profile:
    counts = user.public_metrics or _Metrics()
    return Profile(
        id=_text(user.id),
        handle=user.username,
        name=user.name,
        description=user.description,
        location=user.location,
        url=user.url,
        image=user.profile_image_url,
        verified=user.verified,
        follower_count=counts.followers_count,
        following_count=counts.following_count,
        post_count=counts.tweet_count,
        likes_given=counts.like_count,
    )


def _text(number: str | int | None) -> str | None:
    return None if number is None else str(number)


class Responses(Reader):
    """Pages of tweets or users, and stream messages, of Twitter's API v2."""

    name = "twitter-v2"
    platform = "twitter"
    shape = _Response

    def recognises(self, record: Mapping[str, Any]) -> bool:
        marks = ("includes", "matching_rules", "__twarc")
        meta = record.get("meta")
        paged = isinstance(meta, dict) and "result_count" in meta
        return "data" in record and (paged or any(mark in record for mark in marks))

    def read(self, record: _Response) -> Iterator[Activity]:
        page = _Page(record.includes, record.twarc)
        return map(page.read, record.data if isinstance(record.data, list) else [record.data])


class Tweets(Reader):
    """Tweets of Twitter's API v2, one to a record."""

    name = "twitter-v2-flat"
    platform = "twitter"
    shape: ClassVar[Any] = _FlatTweet

    def recognises(self, record: Mapping[str, Any]) -> bool:
        nested = ("public_metrics", "referenced_tweets", "edit_history_tweet_ids", "__twarc")
        return record.keys() >= {"text", "author_id"} and any(
            isinstance(record.get(key), dict | list) for key in nested
        )

    def read(self, record: _Object) -> Iterator[Activity]:
        yield _Page(_Includes(), record.twarc).read(record)


class Users(Tweets):
    """Users of Twitter's API v2, one to a record."""

    name = "twitter-v2-users"
    shape = _FlatUser

    def recognises(self, record: Mapping[str, Any]) -> bool:
        counts = record.get("public_metrics")
        return "username" in record and isinstance(counts, dict) and "followers_count" in counts
