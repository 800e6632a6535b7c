"""The account fields, the names that they go by in users' data, and how counts are spelled."""

import ast
import json
import re
import unicodedata
from functools import lru_cache
from typing import Any

TEXT_FIELDS = (
    *("id", "platform", "handle", "name", "description"),
    *("location", "url", "image", "pronouns"),
)
COUNT_FIELDS = ("follower_count", "following_count", "post_count", "likes_given")
FIELDS = (*TEXT_FIELDS, "verified", *COUNT_FIELDS, "text", "posts")

# Best name first. Each may also follow "user", "author", "account" or "profile".
_SPELLINGS = {
    "id": "id_str did id",
    "platform": "platform",
    "handle": "handle screen_name acct twitter_handle username",
    "name": "display_name full_name name first_name given_name",
    "description": "raw_description description bio biography about note",
    "location": "location",
    "url": "website expanded_url link_url url",
    "image": "image image_url_https image_url avatar avatar_url picture img_path",
    "pronouns": "pronouns",
    "verified": "verified is_verified verified_status",
    "follower_count": "follower_count followers_count public_metrics_followers_count followers",
    "following_count": "following_count friends_count follows_count public_metrics_following_count "
    "following friends follows",
    "post_count": "post_count posts_count statuses_count tweet_count tweets_count "
    "public_metrics_tweet_count statuses tweets",
    "likes_given": "likes_given favourites_count favorites_count fav_number "
    "public_metrics_like_count favourites favorites likes",
    "text": "extended_tweet_full_text note_tweet_text full_text original_text raw_content text "
    "record_text tweet_text post_text tweet post content body message",
    "posts": "posts",
}
OWNERS = ("user", "author", "account", "profile", "")
# A bare "note" is a researcher's own remark, and "user_name" is not the user's display name.
_EXCEPTIONS = {"note": None, "username": ("handle", 10_000)}
_BARE_HANDLES = ("from_user", "user", "author", "account")

# Beside a post's text, these describe the post and not its author.
POST_OR_ACCOUNT = frozenset(
    {"url", "expandedurl", "linkurl", "image", "imageurl", "picture"}
    | {"likes", "favorites", "favourites", "publicmetricslikecount"}
)

# `RT @name` opens reposted words, and `QT @name` quoted ones. The last form is minet's quotation.
# It has no flags, since an exported model hands it to other languages.
OTHERS_WORDS = r"(?:^|\s)(?:QT|RT) @\w[\s\S]*|« \w+: [\s\S]* — https://\S+ »"

_SUFFIXES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([,.'’ ])\d{3})(?:\1\d{3})*(?:[.,]0{1,2})?")
_PLAIN = re.compile(r"(\d+(?:[.,]\d*)?(?:e[+-]?\d+)?) ?([kmb]?)\+?")
NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-"})
UNSURE = "unsure"  # a person's answer that is no label
# Columns of a sheet or a file of answers: who answered, why that account, and how it was drawn.
BOOKKEEPING = LABELLER, ASKED, DRAW, SEED = "labeller", "asked", "draw", "seed"
RANDOM = "random"  # under ASKED
# What a spreadsheet would run, with any marks that already keep it from doing so.
FORMULA_START = r"'*[=+\-@\t\r]"
_DEFAULT_PICTURE = re.compile(  # Twitter's, and Mastodon's
    r"(?:^|[/\\])default_profile(?:_images[/\\].*|(?:_\d)?(?:_(?:normal|bigger|mini|\d+x\d+))?\.\w+)$"
    r"|(?:^|[/\\])missing\.png$"
)


WEB_ADDRESS = "(?i)^https?://"
DATA_URL = "data:;base64,"  # opens a picture's bytes where only text will do
ANY_DATA_URL = re.compile(r"data:[\w/+.-]*;base64,")


def is_default_picture(address: str) -> bool:
    """Whether a path or web address names what a platform shows for an account with no picture."""
    return bool(_DEFAULT_PICTURE.search(address.lower()))


def plain(header: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


def _ranked_spellings() -> dict[str, tuple[str, int] | None]:
    table = dict(_EXCEPTIONS)
    for field, spellings in _SPELLINGS.items():
        for owner in ("",) if field in ("text", "posts") else OWNERS:
            for spelling in spellings.split():
                table.setdefault(plain(owner + spelling), (field, len(table)))
    return table | {plain(name): ("handle", 10_001 + n) for n, name in enumerate(_BARE_HANDLES)}


_RANKED = _ranked_spellings()


@lru_cache(maxsize=4096)
def field_of(header: str) -> tuple[str, int] | None:
    """The account field that a column holds, and the column's rank among its rivals (0 is best)."""
    return _RANKED.get(plain(header))


def field_name(header: str) -> str | None:
    """The account field that a column holds."""
    found = field_of(header)
    return found[0] if found else None


def parse_count(text: str) -> float | None:
    """Read `1234`, `1,234`, `135.0` or `1.2K`. None is an empty cell; ValueError, not a count."""
    text = unicodedata.normalize("NFKC", text).strip().casefold()
    if text in NO_VALUE:
        return None
    if grouped := _GROUPED.fullmatch(text):
        return float(re.sub(r"[.,]0{1,2}$", "", text).replace(grouped[1], ""))
    if number := _PLAIN.fullmatch(text):
        return float(number[1].replace(",", ".")) * _SUFFIXES[number[2]]
    raise ValueError(text)


def items_in(cell: str) -> list[Any]:
    """The items in a cell: a list as JSON or as Python prints it, or else one text."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith("[") else ():
        try:
            if isinstance(items := parse(cell), list):
                return items
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return [cell]
