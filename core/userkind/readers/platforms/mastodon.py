"""Mastodon's statuses and accounts, which Pleroma and Truth Social share."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from userkind.plugin import Activity, Profile, Reader, html_to_text

_PRONOUN_FIELD = re.compile(r"pronou?[nm]", re.IGNORECASE)  # also Pronomen, pronoms, pronombres


class _Field(Struct):
    name: str = ""
    value: str = ""


class _Account(Struct):
    id: str | int
    acct: str
    display_name: str | None = None
    note: str | None = None
    avatar: str | None = None
    fields: list[_Field] | None = None
    followers_count: int | None = None
    following_count: int | None = None
    statuses_count: int | None = None

    def profile(self) -> Profile:
        stated = [field.value for field in self.fields or () if _PRONOUN_FIELD.search(field.name)]
        return Profile(
            id=str(self.id),
            handle=self.acct,
            name=self.display_name,
            description=self.note and html_to_text(self.note),
            pronouns=html_to_text(" ".join(stated)) if stated else "",
            image=self.avatar,
            follower_count=self.followers_count,
            following_count=self.following_count,
            post_count=self.statuses_count,
        )


class _Named(Struct):
    id: str | int | None = None
    name: str = ""
    acct: str = ""


class _Status(Struct):
    id: str | int
    account: _Account
    content: str | None = None
    created_at: str | None = None
    language: str | None = None
    tags: list[_Named] | None = None
    mentions: list[_Named] | None = None
    in_reply_to_id: str | int | None = None
    in_reply_to_account_id: str | int | None = None
    reblog: _Status | None = None
    reblogs_count: int | None = None
    favourites_count: int | None = None

    def activity(self) -> Activity:
        answered = self.in_reply_to_account_id
        named = (one.acct for one in self.mentions or () if one.id == answered)
        return Activity(
            "repost" if self.reblog else "post",
            self.account.profile(),
            id=str(self.id),
            text=self.content and html_to_text(self.content),
            time=self.created_at,
            lang=self.language,
            hashtags=[tag.name for tag in self.tags or ()],
            mentions=[mention.acct for mention in self.mentions or ()],
            reply_to=str(self.in_reply_to_id) if self.in_reply_to_id else None,
            replied_author=next(named, str(answered)) if answered else None,
            reposts_received=self.reblogs_count,
            likes_received=self.favourites_count,
            original=self.reblog.activity() if self.reblog else None,
        )


class Statuses(Reader):
    """Mastodon statuses, from a timeline or a search."""

    name = "mastodon"
    platform = "mastodon"
    shape = _Status

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return isinstance(account := record.get("account"), dict) and "acct" in account

    def read(self, record: _Status) -> Iterator[Activity]:
        yield record.activity()


class Accounts(Reader):
    """Mastodon accounts, from a directory or a list of followers."""

    name = "mastodon-accounts"
    platform = "mastodon"
    shape = _Account

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return record.keys() >= {"id", "acct", "note"}

    def read(self, record: _Account) -> Iterator[Activity]:
        yield Activity("profile", record.profile())
