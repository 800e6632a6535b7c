"""Which field each column of a table holds, and whether its rows are posts or accounts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from userkind.fields import FIELDS, POST_OR_ACCOUNT, field_of, plain
from userkind.readers import cells as tidy

Rows = Literal["posts", "accounts"]

# What a table may say about a post, best name first.
_POST_SPELLINGS = {
    "post_id": "post_id tweet_id_str tweet_id status_id_str status_id uri",
    "permalink": "permalink post_url tweet_url status_url tweet_link twitter_url",
    "time": "post_time tweet_created_at tweet_created timestamp_utc record_created_at created_at "
    "datetime timestamp date_time date posted_at post_date tweet_date published created time",
    "collected": "collected collection_time collected_at twarc_retrieved_at",
    "lang": "lang language language_code langs record_langs language_guess user_langs",
    "hashtags": "hashtags",
    "mentions": "mentions mentions_screen_name mentioned_names mentioned_user_dids",
    "reply_to": "reply_to_status_id in_reply_to_status_id_str in_reply_to_status_id "
    "in_reply_to_id in_reply_to_tweet_id to_tweetid to_post_uri referenced_tweets_replied_to_id",
    "quote_of": "quote_of quoted_status_id_str quoted_status_id quoted_id quoted_uri "
    "referenced_tweets_quoted_id",
    "replied_author": "replied_author reply_to_screen_name in_reply_to_screen_name "
    "in_reply_to_username to_username",
    "quoted_author": "quoted_author quoted_screen_name quoted_username quoted_user "
    "quoted_status_user_screen_name",
    "reposts_received": "reposts_received retweet_count retweets_count repost_count reposts_count "
    "reblogs_count public_metrics_retweet_count nretweets retweets reposts shares",
    "likes_received": "likes_received like_count likes_count favorite_count favourite_count "
    "public_metrics_like_count nlikes likes favorites favourites",
    "is_repost": "is_repost is_retweet is_reblog tweet_type post_type retweet",
    "repost_of": "repost_of retweet_status_id retweeted_status_id_str retweeted_status_id "
    "retweeted_id retweet_id referenced_tweets_retweeted_id reblog_id",
    "original_author_id": "original_author_id retweet_user_id retweeted_user_id user_rt_id "
    "retweeted_status_user_id_str retweeted_status_user_id reblog_account_id",
    "original_handle": "original_handle retweet_screen_name retweeted_username retweeted_user "
    "retweeted_status_user_screen_name reblog_account_acct",
    "original_reposts": "original_reposts retweet_retweet_count retweeted_status_retweet_count "
    "reblog_reblogs_count",
    "original_likes": "original_likes retweet_favorite_count retweeted_status_favorite_count "
    "reblog_favourites_count",
    "reposter_id": "reposter_id repost_by_user_did",
    "reposter_handle": "reposter_handle repost_by_user_handle",
    "repost_time": "repost_time repost_timestamp_utc",
    "matched": "match_query",
}
_POST_FIELDS = {
    plain(spelling): (field, rank)
    for field, spellings in _POST_SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}
TABLE_FIELDS = (*FIELDS, *_POST_SPELLINGS)

_ONLY_POSTS_HAVE = ("post_id", "permalink", "reposts_received", "is_repost", "repost_of")
TELLING = ("id", "handle", "name", "description", "text", "image", "posts")
_PROFILE = ("name", "description", "follower_count", "post_count")
_BARE_IDS = ("idstr", "id")
_PERMALINK = r"/(status(es)?|posts?|videos?|comments|p|@[^/]+)/\w"


@dataclass
class Layout:
    """The headers that hold each field. Only `text` has several: the first filled one is used."""

    rows: Rows
    headers: dict[str, list[str]]
    columns: list[str]  # all that there were

    def is_usable(self) -> bool:
        return any(field in self.headers for field in TELLING)


def layout_of(cells: pl.DataFrame, chosen: Mapping[str, str], rows: Rows | None) -> Layout:
    """Work out a table's layout. `chosen` are the user's own choices, as header by field."""
    by_plain = {plain(header): header for header in reversed(cells.columns)}
    given = {
        field: [found]
        for field, header in chosen.items()
        if (found := header if header in cells else by_plain.get(plain(header)))
    }
    free = [header for header in cells.columns if [header] not in given.values()]
    # A filled column beats an empty one with a better name.
    empty = {column.name for column in cells if column.null_count() == len(column)}
    account = _rivals({h: field_of(h) for h in free}, empty)
    post = _rivals({h: _POST_FIELDS.get(plain(h)) for h in free}, empty)
    _settle_names(cells, account, given)
    rows = rows or _rows_of(cells, account | post | given)
    if rows == "posts":
        _split_shared_names(cells, account, post, given)
    else:
        post = {"lang": post.get("lang", [])}
    found_headers = {
        field: headers if field == "text" else headers[:1]
        for field, headers in (account | post | given).items()
        if headers
    }
    return Layout(
        rows, {f: found_headers[f] for f in TABLE_FIELDS if f in found_headers}, cells.columns
    )


def continued(first: Layout, cells: pl.DataFrame, chosen: Mapping[str, str]) -> Layout:
    """The layout of a later block of a file. In JSON, it may have other columns than the first."""
    if cells.columns == first.columns:
        return first
    own, headers = layout_of(cells, chosen, first.rows).headers, {}
    for field in TABLE_FIELDS:
        known = [header for header in first.headers.get(field, []) if header in cells]
        new = [header for header in own.get(field, []) if header not in first.columns]
        if known or new:
            headers[field] = new + known if field == "text" else (known or new)
    return Layout(first.rows, headers, cells.columns)


def _rivals(hits: Mapping[str, tuple[str, int] | None], empty: set[str]) -> dict[str, list[str]]:
    rivals: dict[str, list[str]] = {}
    for _, (field, _), header in sorted((h in empty, hit, h) for h, hit in hits.items() if hit):
        rivals.setdefault(field, []).append(header)
    return rivals


def _share(cells: pl.DataFrame, header: str, pattern: str) -> float:
    """How many of a column's filled cells match."""
    matches = cells[header].head(10_000).drop_nulls().str.contains(pattern)
    return int(matches.sum()) / len(matches) if len(matches) else 0.0


def _settle_names(
    cells: pl.DataFrame, account: dict[str, list[str]], given: Mapping[str, list[str]]
) -> None:
    """Tell from the cells what `name`, `user_name`, `url` and `posts` hold."""
    found = {**account, **given}
    handles, names = found.get("handle", []), found.get("name", [])
    for header in account.get("handle", []):
        spare = header != handles[0] and plain(header).endswith("username")
        if not names and (spare or _share(cells, header, r"\S \S") > 0.2):
            account["name"] = [header]
    lone_name = not handles and "name" not in given and list(map(plain, names)) == ["name"]
    # A list of first names has no spaces either, but nor has it digits or underscores.
    if lone_name and _share(cells, names[0], r"\s") == 0 and _share(cells, names[0], r"[@_\d]"):
        account["handle"] = account.pop("name")
    for header in account.get("url", []):
        if _share(cells, header, tidy.PROFILE_ADDRESS) > 0.9 > _share(cells, header, _PERMALINK):
            account["url"] = [h for h in account["url"] if h != header]
            account.setdefault("handle", [header])
    for header in account.pop("posts", []):
        field = "post_count" if _share(cells, header, r"^\d") > 0.9 else "posts"
        account.setdefault(field, []).append(header)


def _rows_of(cells: pl.DataFrame, found: Mapping[str, list[str]]) -> Rows:
    authors = found.get("handle") or found.get("id")
    if not authors:
        return "accounts"
    if any(field in found for field in _ONLY_POSTS_HAVE):
        return "posts"
    if "text" not in found:
        return "accounts"
    # One profile beside several texts. A handle alone may be two accounts', with two ids.
    profile = [authors[0], *(found[f][0] for f in ("name", "description") if f in found)]
    written = (
        cells[list(dict.fromkeys([*profile, found["text"][0]]))].drop_nulls(authors[0]).unique()
    )
    if written[list(dict.fromkeys(profile))].is_duplicated().any():
        return "posts"
    bare_ids = [plain(header) in _BARE_IDS for header in found.get("id", [])]
    if "handle" not in found and all(bare_ids):
        return "accounts"  # the one id is all that there is to tell accounts apart by
    two_ids = any(bare_ids) and not all(bare_ids)
    likes = [plain(header) not in POST_OR_ACCOUNT for header in found.get("likes_received", [])]
    has_profile = any(field in found for field in _PROFILE)
    return "posts" if two_ids or any(likes) or "time" in found or not has_profile else "accounts"


def _split_shared_names(
    cells: pl.DataFrame,
    account: dict[str, list[str]],
    post: dict[str, list[str]],
    given: Mapping[str, list[str]],
) -> None:
    """In a table of posts, give `id`, `url` and `likes` to the post unless they cannot be its."""
    bare = [header for header in account.get("id", []) if plain(header) in _BARE_IDS]
    owned = [header for header in account.get("id", []) if header not in bare]
    has_post_id = any(plain(h) != "uri" for h in post.get("post_id", [])) or "post_id" in given
    if bare and (owned or "id" in given or not (has_post_id or _repeats(cells, bare[0], account))):
        account["id"] = owned
        post["post_id"] = [*post.get("post_id", []), *bare] if has_post_id else bare
    has_permalink = "permalink" in post or "permalink" in given
    for header in cells.columns:
        if plain(header) in ("url", "link") and _share(cells, header, _PERMALINK) > 0.9:
            post.setdefault("permalink", []).append(header)
        # Twitter's `favourites_count` is likes given, and Mastodon's is likes received.
        if plain(header) == "favouritescount" and "reblogscount" in map(plain, cells.columns):
            post.setdefault("likes_received", []).append(header)
    taken = {header for headers in post.values() for header in headers}
    shared = POST_OR_ACCOUNT - {"url"} if has_permalink else POST_OR_ACCOUNT
    for field, headers in account.items():
        account[field] = [h for h in headers if h not in taken and plain(h) not in shared]
    account.pop("posts", None)


def _repeats(cells: pl.DataFrame, header: str, account: Mapping[str, list[str]]) -> bool:
    """Whether an id column is the author's: nothing else is, or it stays while the text changes."""
    if "handle" not in account or "text" not in account:
        return "handle" not in account
    rows = cells.select(
        id=tidy.identifiers(cells[header])[0],
        handle=account["handle"][0],
        text=account["text"][0],
    ).drop_nulls("id")
    pairs = rows.n_unique(["id", "handle"])
    return pairs < rows.n_unique() and pairs == rows["handle"].n_unique()
