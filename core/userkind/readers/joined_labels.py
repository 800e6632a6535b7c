"""Labels for accounts that come in parts. Only the accounts that they may name are gathered."""

from collections.abc import Sequence

import polars as pl

from userkind.parts import Engine, Frames, whole
from userkind.readers.assemble import FIRST
from userkind.readers.identity import LOWER_HANDLE
from userkind.readers.labels import with_labels
from userkind.readers.summary import FileSummary

Labels = Sequence[tuple[pl.DataFrame, FileSummary]]


def labelled(engine: Engine, accounts: Frames, labels: Labels) -> Frames:
    names = pl.concat(table.select("id", lower=LOWER_HANDLE) for table, _ in labels)
    everywhere = [engine.shared(names)] * len(accounts)
    named = whole(engine.each("Finding the labelled", _named, accounts, everywhere)).sort(FIRST)
    for table, summary in labels:
        named = with_labels(named, table, summary)
    return engine.each("Labelling", _replaced, accounts, [engine.shared(named)] * len(accounts))


def _named(accounts: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    ids, handles = (column.drop_nulls().implode() for column in names)
    return accounts.filter(pl.col("id").is_in(ids) | LOWER_HANDLE.is_in(handles))


def _replaced(accounts: pl.DataFrame, named: pl.DataFrame) -> pl.DataFrame:
    rows = accounts.join(named, on=FIRST, how="anti"), named.join(accounts, on=FIRST, how="semi")
    return pl.concat(rows, how="diagonal").sort(FIRST)
