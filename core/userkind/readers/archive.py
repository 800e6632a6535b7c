"""Accounts in parts, each of which holds all that its accounts did."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from userkind.errors import listing
from userkind.fields import FIELDS
from userkind.mentions import MENTIONED
from userkind.parts import Engine, Frames, Part, held, whole
from userkind.readers.assemble import FIRST, Assembly
from userkind.readers.campaign_file import Campaign
from userkind.readers.dataset import COUNTS, Dataset
from userkind.readers.history import authors_asked_and_told
from userkind.readers.narrowing import Narrowing
from userkind.readers.summary import FileSummary


@dataclass(repr=False)
class Archive:
    """What `scan` gives, for `predict`, `report` and `inspect` to work through."""

    engine: Engine
    parts: Sequence[Part[Dataset]]
    files: list[FileSummary]
    narrowing: Narrowing
    campaign: Campaign | None

    @classmethod
    def of(cls, data: "Dataset | Archive") -> "Archive":
        if isinstance(data, Archive):
            return data
        return cls(Engine(), [held(data)], data.files, data.narrowing, data.campaign)

    def __repr__(self) -> str:
        return f"<Archive of {listing((file.path for file in self.files), 5)}>"

    @property
    def is_on_disk(self) -> bool:
        return type(self.engine) is not Engine

    def parts_with(self, fields: Collection[str]) -> Sequence[Part[Dataset]]:
        """For a model that reads these fields. A reposted author may lie in another part."""
        if MENTIONED not in fields:
            return self.parts
        asked, told = self.engine.several("Listing authors", _authors, self.parts)
        authors = self.engine.look_up("Finding authors", asked, told)
        return [partial(_with_authors, *pair) for pair in zip(self.parts, authors, strict=True)]

    def in_order(self, frames: Frames) -> pl.DataFrame:
        """A table with a row for each account of each part, in order of first appearance."""
        table = whole(frames)
        if len(self.parts) == 1:
            return table
        order = self.firsts.arg_sort()  # column by column, this takes half the memory
        return pl.DataFrame([table.drop_in_place(n).rechunk().gather(order) for n in table.columns])

    @cached_property
    def firsts(self) -> pl.Series:
        """The number of each account's first record, part by part."""
        return whole(self.engine.each("Ordering accounts", _firsts, self.parts))[FIRST]

    @cached_property
    def _sums(self) -> dict[str, int | None]:
        sums = whole(self.engine.each("Counting", _sums, self.parts))
        return {c.name: int(c.sum()) if c.count() else None for c in sums}

    def totals(self) -> dict[str, int | None]:
        """As a `Dataset`'s."""
        return {name: self._sums[name] for name in ("accounts", *COUNTS)}

    def filled(self) -> dict[str, int]:
        """How many accounts have each field."""
        return {field: self._sums[f"with {field}"] or 0 for field in FIELDS if field != "posts"}


def load_part(narrowing: Narrowing, *tables: Part[pl.DataFrame]) -> Dataset:
    return Dataset(Assembly(*tables), [], narrowing)


def _authors(part: Dataset) -> Sequence[pl.DataFrame]:
    return authors_asked_and_told(part.activity)


def _with_authors(load: Part[Dataset], authors: Part[pl.DataFrame]) -> Dataset:
    part = load()
    part.authors = authors()
    return part


def _firsts(part: Dataset) -> pl.DataFrame:
    return part.firsts.to_frame()


def _sums(part: Dataset) -> pl.DataFrame:
    filled = {f"with {c.name}": c.count() for c in part.to_polars() if c.name in FIELDS}
    return pl.DataFrame([part.totals() | filled]).cast(pl.Int64)
