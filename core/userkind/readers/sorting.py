"""From the pieces of files, in the order read, to parts that each hold their accounts whole."""

from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from userkind.parts import KEY, Engine, Frames, Part, held, part_of
from userkind.readers.assemble import Assembly, assemble
from userkind.readers.identity import OWNER, identified, identities
from userkind.readers.narrowing import EVERYTHING, Narrowing
from userkind.readers.records import DONE, KEPT, numbered

READING, SORTING = "Reading", "Sorting by account"


def assembled(
    engine: Engine, records: Frames, filled: Mapping[str, int], narrowing: Narrowing, parts: int
) -> list[Frames]:
    """The tables of `assemble`, in so many `parts`."""
    found = identities(engine, records, filled)
    on_topic: Frames = [held(pl.DataFrame(schema={KEY: pl.String}))] * len(records)
    if narrowing.has_topic:
        asked, told = engine.several("Finding the topic", partial(_topical, narrowing), records)
        on_topic = engine.look_up("Finding its reposts", asked, told)
    routed = partial(_routed, narrowing, filled[DONE] > 0, parts)
    by_account = engine.shuffled(SORTING, routed, parts, records, found, on_topic)
    engine.forget(READING)
    kept = [name for name in filled if name.startswith(KEPT)]
    tables = engine.several("Joining records", partial(_assembled, kept), by_account)
    engine.forget(SORTING)
    return tables


def assembled_here(records: pl.DataFrame, filled: Mapping[str, int]) -> Assembly:
    """Of the records of one small input."""
    own: list[Part[pl.DataFrame]] = [held(numbered(records, 0, 0))]
    accounts, activity, sightings, _ = assembled(Engine(), own, filled, EVERYTHING, 1)
    return Assembly(accounts[0], activity[0], sightings[0])


def _topical(narrowing: Narrowing, records: pl.DataFrame) -> list[pl.DataFrame]:
    """The posts that may bring a repost onto the topic, and those that are on it."""
    is_on_topic = records.select(narrowing.is_on_topic().fill_null(False)).to_series()
    ends = records["repost_of"].filter(~is_on_topic), records["post_id"].filter(is_on_topic)
    return [ids.drop_nulls().to_frame(KEY) for ids in ends]


def _routed(
    narrowing: Narrowing,
    has_posts: bool,
    parts: int,
    records: pl.DataFrame,
    found: pl.DataFrame,
    on_topic: pl.DataFrame,
) -> pl.DataFrame:
    chosen = narrowing.chosen(records, on_topic[KEY], has_posts)
    return identified(records, found).with_columns(part_of(OWNER, parts), chosen=chosen)


def _assembled(kept: Sequence[str], records: pl.DataFrame) -> Sequence[pl.DataFrame]:
    """Every part has all the `kept` columns, whichever files its accounts are from."""
    own = [records.get_column(name, default=None) for name in kept]
    columns = [
        pl.Series(name, dtype=pl.String).clear(len(records)) if column is None else column
        for name, column in zip(kept, own, strict=True)
    ]
    return assemble(records.drop(kept, strict=False).hstack(columns))
