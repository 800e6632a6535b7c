"""The accounts of a few records that came over the network. Nothing is logged of them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from userkind.errors import UserkindError
from userkind.readers.dataset import Dataset
from userkind.readers.inputs import Memory
from userkind.readers.one_file import Manner, read_file
from userkind.readers.records import ANY, is_kind, stacked
from userkind.readers.sorting import assembled_here


def read_part(lines: bytes, name: str = "the lines") -> Dataset:
    """The accounts, if any, of some JSON Lines that are known to be sound."""
    records, summary = read_file(Memory(name, lines), Manner())
    return Dataset(assembled_here(records, summary.filled), [summary])


def read_apart(items: Sequence[Mapping[str, Any]]) -> Dataset:
    """The accounts of a platform's records or responses, never joined from one to another."""
    body = Memory("the body", Memory.of(items).content)
    try:
        records, summary = read_file(body, Manner(strict=True))
    except UserkindError as error:  # each item has a line of its own
        message = re.sub(r"^the body, line (\d+)", lambda m: f"Item {int(m[1]) - 1}", str(error))
        raise UserkindError(message) from None
    # One that holds no account, such as a like, gets an empty one.
    filled = records.filter(is_kind("post", "repost", "profile"))["line"]
    empty = pl.Series("line", sorted({*range(1, len(items) + 1)} - {*filled}), pl.Int64)
    blanks = empty.to_frame().with_columns(kind=pl.lit("profile"), record=-pl.col("line"))
    records = stacked([records, blanks]).sort("line", maintain_order=True)
    apart = pl.format("{} {}", "line", pl.col("platform").fill_null(""))  # platforms never join
    counts = summary.filled | {"platform": summary.filled[ANY]}
    data = Dataset(assembled_here(records.with_columns(platform=apart), counts), [summary])
    data.columns["platform"] = data.to_polars()["platform"].str.extract(" (.+)")
    return data
