"""A campaign's accounts with their types, part by part."""

from collections.abc import Callable
from functools import cached_property, partial

import polars as pl

from userkind.accounts import Accounts
from userkind.campaign.naming import names_of
from userkind.campaign.roster import Typing, with_gaps_filled
from userkind.parts import Frames, Part
from userkind.readers import Archive, Dataset

COMPARED = 100_000  # accounts are enough to show how far profiles and posts disagree


class Population:
    """What needs each post is worked out on the parts. Only a `roster` of accounts is held whole.

    Between parts, an account goes by its number in `firsts`; in the roster, by its place.
    """

    def __init__(self, archive: Archive, typing: Typing, has_groups: bool) -> None:
        self.archive, self.typing, self.parts = archive, typing, archive.parts
        model = typing.model
        # A small group needs all its accounts compared.
        one_in = 1 if has_groups else max((archive.totals()["accounts"] or 0) // COMPARED, 1)
        settings = model.version, typing.coarse, typing.min_confidence, one_in
        self.engine = archive.engine.under(*settings)
        self._typing = self.engine.shared(typing)
        judging = self.engine.here() if model.has_backbones else self.engine
        parts = archive.parts_with(model.fields)
        self.rosters = judging.each("Predicting", partial(_roster, self._typing, one_in), parts)
        self.roster = with_gaps_filled(archive.in_order(self.rosters))

    def each(self, label: str, work: Callable[..., pl.DataFrame], *more: Frames) -> Frames:
        """`work` is given a part, its roster, and its share of each of `more`."""
        return self.engine.each(label, work, self.parts, self.rosters, *more)

    def places(self, firsts: pl.Series) -> pl.Series:
        return self._ordered.search_sorted(firsts).cast(pl.Int64).alias(firsts.name)

    @cached_property
    def _ordered(self) -> pl.Series:
        return self.archive.firsts.sort()

    def identities(self) -> Accounts:
        """Each account's id, handle and platform."""
        frame = self.archive.in_order(self.engine.each("Listing accounts", _identities, self.parts))
        return Accounts(frame.to_dict(), len(frame))

    def names(self, everyone: bool) -> pl.Series:
        """What each account may be called, as far as the model can tell."""
        label = "Naming everyone" if everyone else "Naming organizations"
        return self.archive.in_order(self.each(label, partial(_names, self._typing, everyone)))[
            "name"
        ]


def _roster(typing: Part[Typing], one_in: int, part: Dataset) -> pl.DataFrame:
    return typing().roster(part, one_in)


def _identities(part: Dataset) -> pl.DataFrame:
    return part.to_polars().select("id", "handle", "platform")


def _names(
    typing: Part[Typing], everyone: bool, part: Dataset, roster: pl.DataFrame
) -> pl.DataFrame:
    return names_of(part, roster, typing(), everyone).to_frame("name")
