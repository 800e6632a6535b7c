"""Which records are of the same account, and which of the same post.

Records join by platform and id. A handle joins only those that have no id, since handles change
owners. A record with neither is an account of its own.
"""

from collections.abc import Mapping
from functools import partial

import polars as pl

from userkind.errors import listing
from userkind.parts import KEY, Engine, Frames, held, whole
from userkind.readers.records import ANY, is_kind
from userkind.readers.summary import counted, log

LOWER_HANDLE = pl.col("handle").str.to_lowercase()
# The same for all the records of an account, once they are `identified`.
OWNER = pl.coalesce("id", LOWER_HANDLE, pl.col("record").cast(pl.String))

_NAMES = ("platform", "id", "lower")
_LACKS_ID = pl.col("id").is_null()


def identities(engine: Engine, records: Frames, filled: Mapping[str, int]) -> Frames:
    """For each part, the platform and id that other records show for those that lack them."""
    lacking = {name for name in ("platform", "id") if 0 < filled[name] < filled[ANY]}
    if not lacking:
        return [held(pl.DataFrame())] * len(records)
    names = engine.each("Listing names", _names, records)
    for key in ("id", "lower") if "platform" in lacking else ("lower",):
        asked = engine.each(f"Asking by {key}", partial(_asked, key), names)
        told = engine.each(f"Telling by {key}", partial(_told, key), names)
        others = engine.look_up(f"Matching by {key}", asked, told)
        names = engine.each(f"Joining by {key}", partial(_joined, key), names, others)
    shared = whole(engine.each("Checking handles", _shared, names, others))
    if handles := shared["lower"].unique().sort().to_list():
        log.warning(
            "%s belonged to several ids (%s). Records with only the handle are counted apart.",
            counted(len(handles), "handle"),
            listing(handles, 5),
        )
    return names


def identified(records: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """With the platforms and ids that `identities` found."""
    if found.is_empty():
        return records
    given = records.select("platform", "id", lower=LOWER_HANDLE).rename("given {}".format)
    known = given.join(found, on=given.columns, how="left", nulls_equal=True, maintain_order="left")
    return records.with_columns(known["platform"], known["id"])


def _names(records: pl.DataFrame) -> pl.DataFrame:
    names = records.select("platform", "id", lower=LOWER_HANDLE).unique()
    return names.with_columns(pl.all().name.prefix("given "))


def _asked(key: str, names: pl.DataFrame) -> pl.DataFrame:
    is_lacking = pl.col("platform").is_null() if key == "id" else _LACKS_ID
    return names.filter(is_lacking).select(pl.col(key).alias(KEY))


def _told(key: str, names: pl.DataFrame) -> pl.DataFrame:
    return names.select(*_NAMES, pl.col(key).alias(KEY))


def _joined(key: str, names: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    both = pl.concat([names, others.drop(KEY)], how="diagonal")
    if key == "id":
        return _adopting(both, "platform", ["id"]).head(len(names))
    both = _adopting(both, "platform", ["lower"], _LACKS_ID)
    return _adopting(both, "id", ["platform", "lower"]).head(len(names))


def _adopting(
    names: pl.DataFrame, field: str, keys: list[str], allowed: pl.Expr | bool = True
) -> pl.DataFrame:
    """Fill `field` where the rows that share `keys` agree on one value for it."""
    least, most = pl.col(field).min().over(keys), pl.col(field).max().over(keys)
    is_clear = pl.col(keys[-1]).is_not_null() & allowed & (least == most)
    return names.with_columns(pl.col(field).fill_null(pl.when(is_clear).then(least)))


def _shared(names: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The handles that are still without an id, though they have owners."""
    owned = others.filter(~_LACKS_ID)
    alone = names.filter(_LACKS_ID).drop_nulls("lower").select("platform", "lower")
    return alone.join(owned, on=alone.columns, how="semi", nulls_equal=True)


def account_key() -> pl.Expr:
    """A number that the rows of one account share."""
    key = [
        pl.col("platform"),
        pl.col("id"),
        pl.when(_LACKS_ID).then(LOWER_HANDLE).alias("by_handle"),
        pl.when(_LACKS_ID & pl.col("handle").is_null())
        .then(pl.col("record") * 2 + is_kind("original"))
        .alias("alone"),
    ]
    return pl.col("order").min().over(key)


def post_key() -> pl.Expr:
    """With `account`, what tells one post from another: never its text."""
    permalink = pl.col("permalink")
    return pl.coalesce(
        "post_id",
        permalink.str.extract(r"/status(?:es)?/(\d+)"),
        permalink,
        "repost of " + pl.col("repost_of"),
        "row " + pl.col("order").cast(pl.String),
    )
