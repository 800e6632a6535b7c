"""The accounts of some files in memory, with what they did."""

from collections.abc import Collection, Sequence
from copy import copy
from functools import cached_property

import polars as pl

from userkind.accounts import Accounts, Post
from userkind.errors import listing
from userkind.mentions import MENTIONED, mentions_of
from userkind.readers.assemble import FIRST, Assembly
from userkind.readers.campaign_file import Campaign
from userkind.readers.history import authors_asked_and_told, mentioned, timelines
from userkind.readers.narrowing import EVERYTHING, Narrowing
from userkind.readers.records import KEPT, RECEIVED, is_kind
from userkind.readers.summary import FileSummary

COUNTS = ("posts", "reposts", *RECEIVED)


class Dataset(Accounts):
    """The accounts of some files, in order of first appearance, and what they did there.

    `langs` holds the language that each account mostly writes in, and `files` tells how each file
    was read.
    """

    def __init__(
        self, assembly: Assembly, files: list[FileSummary], narrowing: Narrowing = EVERYTHING
    ) -> None:
        accounts = assembly.accounts()
        columns = accounts.drop("lang", FIRST).get_columns()
        super().__init__({c.name.removeprefix(KEPT): c for c in columns}, len(accounts))
        self.langs, self.firsts = accounts["lang"], accounts[FIRST]
        self._activity, self.sightings = assembly.activity, assembly.sightings
        self.files, self.narrowing = files, narrowing
        self.campaign: Campaign | None = None

    @cached_property
    def activity(self) -> pl.DataFrame:
        """A row for each post, repost and reposted original, newest first.

        Its `account` is a position among the accounts, or null for an author who was only reposted.
        """
        return self._activity()

    @cached_property
    def authors(self) -> pl.DataFrame:
        """Of the posts that the accounts reposted, at least."""
        return authors_asked_and_told(self.activity)[1]

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} accounts from {listing(f.path for f in self.files)}>"

    def with_history(self, fields: Collection[str], max_posts: int) -> Accounts:
        columns = dict(self.columns)
        if "posts" in fields and "posts" not in columns:
            columns["posts"] = timelines(self.activity, len(self), max_posts)
        given = Accounts(columns, len(self))
        if MENTIONED not in fields:
            return given
        # An account that is only listed may still have a `text`.
        pairs = zip(
            mentioned(self.activity, self.authors, len(self)), self.texts("text"), strict=True
        )
        return given.mentioning(own or mentions_of(Post(text=text)) for own, text in pairs)

    def part(self, places: Sequence[int]) -> "Dataset":
        """Some of the accounts, in this order, with what they did."""
        part = copy(self)
        Accounts.__init__(part, self.take(places).columns, len(places))
        part.langs, part.firsts = self.langs[list(places)], self.firsts[list(places)]
        vars(part).pop("authors", None)
        moved = pl.col("account").replace_strict(places, range(len(places)), default=None)
        part.activity = self.activity.with_columns(moved.cast(pl.get_index_type())).drop_nulls(
            "account"
        )
        return part

    def counts(self, activity: pl.DataFrame | None = None) -> pl.DataFrame:
        """Each account's posts and reposts, and the reposts and likes that its posts received.

        A count is null where the input does not tell it, as for a list of profiles. With a part
        of the `activity`, only that is counted.
        """
        activity = self.activity if activity is None else activity
        done = activity.group_by("account").agg(
            posts=is_kind("post").sum(),
            reposts=is_kind("repost").sum(),
            **{name: pl.col(name).sum() for name in RECEIVED},
        )
        places = pl.select(account=pl.int_range(len(self), dtype=pl.get_index_type()))
        counts = places.join(done, on="account", how="left", maintain_order="left").drop("account")
        told = [name for name in RECEIVED if activity[name].count()]
        told += ["posts", "reposts"] if len(activity) else []
        return counts.cast(pl.Int64).with_columns(
            pl.col(name).fill_null(0) if name in told else pl.lit(None, pl.Int64).alias(name)
            for name in counts.columns
        )

    def totals(self) -> dict[str, int | None]:
        """The number of accounts, and the sums of `counts`."""
        sums = {c.name: int(c.sum()) if c.count() else None for c in self.counts()}
        return {"accounts": len(self), **sums}

    def to_polars(self) -> pl.DataFrame:
        """The accounts as a frame, without their lists of posts."""
        return pl.DataFrame({name: c for name, c in self.columns.items() if name != "posts"})
