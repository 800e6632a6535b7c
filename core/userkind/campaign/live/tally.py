"""The running shares. The accounts that changed are read again, just as a report reads them."""

from dataclasses import asdict, dataclass

import polars as pl

from userkind.campaign.live.journal import account_key
from userkind.campaign.roster import Typing
from userkind.campaign.shares import Counts, Figures, counted_shares, estimated_shares, totals_of
from userkind.readers.messages import read_part
from userkind.readers.records import RECEIVED


@dataclass(frozen=True)
class Running:
    """A report's first three sections, without what posts received. `events` came in this run."""

    events: int
    totals: Counts
    targets: Figures
    estimates: Figures

    def to_dict(self) -> Figures:
        return asdict(self)


class Tally:
    def __init__(self, typing: Typing) -> None:
        self._typing = typing
        self._roster: pl.DataFrame | None = None

    def update(self, keys: list[str], lines: bytes, events: int) -> Running | None:
        """`lines` hold all that is known of the accounts in `keys`, and a part of some others'.

        Returns None until there has been an account.
        """
        changed = pl.col("key").is_in(keys)
        parts = [] if self._roster is None else [self._roster.filter(~changed)]
        if lines and len(data := read_part(lines)):
            names = zip(*map(data.values, ("platform", "id", "handle")), strict=True)
            roster = self._typing.roster(data).with_columns(
                pl.lit(None, pl.Int64).alias(name) for name in RECEIVED
            )
            key = pl.Series("key", [account_key(*name) for name in names])
            parts.append(roster.with_columns(key).filter(changed))
        if not parts:
            return None
        roster = self._roster = pl.concat(parts, rechunk=True)
        if roster["posts"].count():
            roster = roster.with_columns(pl.col("posts", "reposts").fill_null(0))
        totals = totals_of(roster) | {"accounts": len(roster)}
        shares = counted_shares(roster, self._typing), estimated_shares(roster, self._typing)
        return Running(events, totals, *shares)
