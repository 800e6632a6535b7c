"""Bluesky: post views, feed items and profiles from its API, and events from Jetstream."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, convert, field

from userkind.plugin import Activity, Profile, Reader

INVALID_HANDLE = "handle.invalid"  # shown for every account whose domain has lapsed
_KINDS, _PROFILE = ("app.bsky.feed.post", "app.bsky.feed.repost"), "app.bsky.actor.profile"
COLLECTIONS = (*_KINDS, _PROFILE)  # those that are read


class _Actor(Struct, rename="camel"):
    did: str
    handle: str
    display_name: str | None = None
    description: str | None = None
    pronouns: str | None = None
    website: str | None = None
    avatar: str | None = None
    followers_count: int | None = None
    follows_count: int | None = None
    posts_count: int | None = None

    def profile(self) -> Profile:
        return Profile(
            id=self.did,
            handle=None if self.handle == INVALID_HANDLE else self.handle,
            name=self.display_name,
            description=self.description,
            pronouns=self.pronouns,
            url=self.website,
            image=self.avatar,
            follower_count=self.followers_count,
            following_count=self.follows_count,
            post_count=self.posts_count,
        )


class _Link(Struct):
    """A pointer to a post, which may lie one step further in."""

    uri: str | None = None
    record: _Link | None = None
    parent: _Link | None = None

    def target(self) -> str | None:
        inner = self.record or self.parent
        return inner.target() if inner else self.uri


class _Feature(Struct):
    # Any client may add features of its own, with any values.
    tag: Any = None
    did: Any = None


class _Facet(Struct):
    features: list[_Feature] = []


class _Record(Struct, rename="camel"):
    text: str | None = None
    created_at: str | None = None
    langs: list[str] | None = None
    tags: list[str] | None = None
    facets: list[_Facet] | None = None
    reply: _Link | None = None
    embed: _Link | None = None
    subject: _Link | None = None

    def post(self, author: Profile, uri: str) -> Activity:
        features = [feature for facet in self.facets or () for feature in facet.features]
        return Activity(
            "post",
            author,
            id=uri,
            text=self.text,
            time=self.created_at,
            lang=self.langs[0] if self.langs else None,
            hashtags=[*(self.tags or ()), *(str(f.tag) for f in features if f.tag)],
            mentions=[str(feature.did) for feature in features if feature.did],
            reply_to=self.reply.target() if self.reply else None,
            quote_of=self.embed.target() if self.embed else None,
        )


class _PostView(Struct, rename="camel"):
    uri: str
    author: _Actor
    record: _Record
    repost_count: int | None = None
    like_count: int | None = None

    def post(self) -> Activity:
        post = self.record.post(self.author.profile(), self.uri)
        post.reposts_received, post.likes_received = self.repost_count, self.like_count
        return post


class _Reason(Struct, rename="camel"):
    by: _Actor | None = None  # absent when the reason is a pin
    indexed_at: str | None = None


class _FeedItem(Struct):
    post: _PostView
    reason: _Reason | None = None


class _Commit(Struct):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: dict[str, Any] = {}


class _Identity(Struct):
    handle: str | None = None


class _Status(Struct):
    status: str | None = None


class _Event(Struct):
    did: str
    time_us: int
    commit: _Commit = field(default_factory=_Commit)
    identity: _Identity | None = None
    account: _Status | None = None


class Posts(Reader):
    """Bluesky posts, as `searchPosts` and `getPosts` give them."""

    name = "bluesky"
    platform = "bluesky"
    shape = _PostView

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return "uri" in record and all(
            isinstance(record.get(k), dict) for k in ("author", "record")
        )

    def read(self, record: _PostView) -> Iterator[Activity]:
        yield record.post()


class Feed(Reader):
    """Items of a Bluesky feed or timeline."""

    name = "bluesky-feed"
    platform = "bluesky"
    shape = _FeedItem

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return isinstance(post := record.get("post"), dict) and Posts().recognises(post)

    def read(self, record: _FeedItem) -> Iterator[Activity]:
        post, reason = record.post.post(), record.reason
        if reason and reason.by:
            yield Activity("repost", reason.by.profile(), time=reason.indexed_at, original=post)
        else:
            yield post


class Profiles(Reader):
    """Bluesky profiles, as `getProfiles` and `getFollowers` give them."""

    name = "bluesky-profiles"
    platform = "bluesky"
    shape = _Actor

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return record.keys() >= {"did", "handle"} and isinstance(record.get("labels"), list)

    def read(self, record: _Actor) -> Iterator[Activity]:
        yield Activity("profile", record.profile())


class Jetstream(Reader):
    """Events of Bluesky's Jetstream."""

    name = "bluesky-jetstream"
    platform = "bluesky"
    shape = _Event

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return record.keys() >= {"did", "time_us"}

    def read(self, record: _Event) -> Iterator[Activity]:
        author, commit = Profile(id=record.did), record.commit
        if commit.collection in _KINDS:
            activity = _committed(author, commit)
        elif commit.collection == _PROFILE:
            actor = convert({**commit.record, "did": "", "handle": "", "avatar": None}, _Actor)
            author.name, author.description = actor.display_name, actor.description
            author.pronouns, author.url = actor.pronouns, actor.website
            activity = Activity("context", author)
        elif record.identity:
            author.handle = record.identity.handle
            activity = Activity("context", author)
        elif record.account and record.account.status == "deleted":
            activity = Activity("deletion", author)
        else:
            return
        activity.collected = record.time_us
        yield activity


def _committed(author: Profile, commit: _Commit) -> Activity:
    uri = f"at://{author.id}/{commit.collection}/{commit.rkey}"
    if commit.operation == "delete":
        return Activity("deletion", author, id=uri)
    content = convert(commit.record, _Record)
    activity = content.post(author, uri)
    if content.subject and content.subject.uri:
        activity.kind = "repost"
        owner = Profile(id=content.subject.uri.split("/")[2])
        activity.original = Activity("post", owner, id=content.subject.uri)
    return activity
