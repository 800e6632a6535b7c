"""Which records are of the same account, and which of the same post."""

import polars as pl

from userkind.errors import listing
from userkind.readers.records import is_kind
from userkind.readers.summary import counted, log

LOWER_HANDLE = pl.col("handle").str.to_lowercase()


def with_accounts(records: pl.DataFrame) -> pl.DataFrame:
    """Add `account`: a number that the rows of one account share.

    Records join by platform and id. A handle joins only those that have no id, since handles
    change owners. A record with neither is an account of its own.
    """
    records = records.with_columns(lower=LOWER_HANDLE)
    if 0 < records["platform"].null_count() < len(records):
        records = _adopting(records, "platform", ["id"])
        records = _adopting(records, "platform", ["lower"], pl.col("id").is_null())
    if 0 < records["id"].null_count() < len(records):
        records = _adopting(records, "id", ["platform", "lower"])
        _report_shared_handles(records)
    no_id = pl.col("id").is_null()
    key = [
        pl.col("platform"),
        pl.col("id"),
        pl.when(no_id).then("lower").alias("by_handle"),
        pl.when(no_id & pl.col("lower").is_null())
        .then(pl.col("record") * 2 + is_kind("original"))
        .alias("alone"),
    ]
    return records.with_columns(account=pl.col("order").min().over(key)).drop("lower")


def _adopting(
    records: pl.DataFrame, field: str, keys: list[str], allowed: pl.Expr | bool = True
) -> pl.DataFrame:
    """Fill `field` where the records that share `keys` agree on one value for it."""
    known = pl.col(field).drop_nulls()
    only = pl.when(known.n_unique() == 1).then(known.first()).over(keys)
    has_key = pl.col(keys[-1]).is_not_null()
    return records.with_columns(pl.col(field).fill_null(pl.when(has_key & allowed).then(only)))


def _report_shared_handles(records: pl.DataFrame) -> None:
    has_owners = pl.col("id").is_not_null().any().over("platform", "lower")
    shared = records.filter(pl.col("id").is_null() & pl.col("lower").is_not_null() & has_owners)
    if handles := shared["lower"].unique(maintain_order=True).to_list():
        log.warning(
            "%s belonged to several ids (%s). Records with only the handle are counted apart.",
            counted(len(handles), "handle"),
            listing(handles, 5),
        )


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
