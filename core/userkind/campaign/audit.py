"""An audit: a person's answers for a random sample of the campaign's accounts."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from userkind.accounts import Accounts
from userkind.campaign.roster import answer_of
from userkind.errors import UserkindError, listing
from userkind.fields import ASKED, DRAW, LABELLER, RANDOM, SEED, UNSURE, plain
from userkind.readers.cells import decimals
from userkind.readers.labels import agreed, meant, paired
from userkind.readers.reading import read_account_table
from userkind.readers.records import KEPT
from userkind.readers.summary import FileSummary, counted

_WHOLE = 0.95  # of a draw's first accounts; a row or two may have gone astray


def random_order(data: Accounts, seed: int) -> list[int]:
    """By a hash of who each account is, so it is the same for everyone and in any file."""
    pairs = zip(data.texts("id"), data.texts("handle"), strict=True)
    names = [id or handle.lower() for id, handle in pairs]
    if not all(names):
        raise UserkindError("Answers find their accounts by id or handle, and some have neither.")
    hashes = [blake2b(f"{seed} {name}".encode(), digest_size=8).digest() for name in names]
    return sorted(range(len(names)), key=hashes.__getitem__)


def read_audit(
    source: Any, data: Accounts, classes: Mapping[str, Sequence[str]]
) -> tuple[list[pl.Series], FileSummary]:
    """For each target that was audited, a column with the answer for each sampled account."""
    rows, summary = read_account_table(source, strict=True)
    headers = {plain(name): name for name in rows.columns if name.startswith(KEPT)}
    if ASKED in headers:  # the others were chosen by a model
        rows = rows.filter(pl.col(headers[ASKED]).str.to_lowercase() == RANDOM)
        if rows.is_empty():
            raise UserkindError(f"{summary.path} has no answers for random accounts yet.")
    if DRAW in headers:  # the sheet may have been sorted since
        rows = rows.sort(pl.lit(decimals(rows[headers[DRAW]])), maintain_order=True)
    seeds = decimals(rows.get_column(headers.get(SEED, ""), default=pl.Series(dtype=pl.String)))
    orders = [random_order(data, int(seed)) for seed in seeds.filter(seeds.is_finite()).unique()]
    pairs, columns = paired(pl.DataFrame(data.columns), rows, summary), []
    for name, own in classes.items():
        cells = rows.get_column(headers.get(plain(name), ""), default=None)
        if cells is None or not cells.count():
            continue
        if LABELLER not in headers:  # a file of answers tells its skips itself
            cells = _with_skips(cells, rows["line"], summary)
        typed = zip(cells, rows["line"], strict=True)
        answers = pl.Series([c and meant(c, own, summary.at(n)) for c, n in typed], dtype=pl.String)
        given = pairs.with_columns(value=answers.gather(pairs["label"])).drop_nulls("value")
        given = _still_random(given, orders, summary) if orders else given
        settled = agreed(given, name, summary)
        column = pl.Series(answer_of(name), dtype=pl.String).clear(len(data))
        column.scatter(given["place"], UNSURE)
        columns.append(column.scatter(settled["place"], settled["value"]))
    if not columns:
        raise UserkindError(
            f"{summary.path} has no answers. Give them in a column called {listing(classes)}."
        )
    return columns, summary


def _with_skips(cells: pl.Series, lines: pl.Series, summary: FileSummary) -> pl.Series:
    """The first rows of a random draw are a random sample, unless the hard ones are left out."""
    done = cells.is_not_null().arg_true()[-1] + 1
    if skipped := lines[:done].filter(cells[:done].is_null()).to_list():
        summary.warn(
            f"{counted(len(skipped), 'row')} passed over ({summary.unit} {listing(skipped, 5)}), "
            f"and counted as {UNSURE}."
        )
    return pl.concat([cells[:done].fill_null(UNSURE), cells[done:]])


def _still_random(
    given: pl.DataFrame, orders: Iterable[list[int]], summary: FileSummary
) -> pl.DataFrame:
    """The answers up to where a draw from today's accounts has gaps: the input may have grown."""
    sample: list[int] = []
    for order in orders:
        answered = np.isin(order, given["place"])
        whole = answered & (answered.cumsum() >= _WHOLE * np.arange(1, len(order) + 1))
        sample += order[: np.flatnonzero(whole).max(initial=-1) + 1]
    kept = given.filter(pl.col("place").is_in(sample))
    if lost := given["place"].n_unique() - kept["place"].n_unique():
        problem = (
            f"the answers for {counted(lost, 'account')} are no random sample of this input: "
            "rows were deleted, or it has new accounts. Run `label` on it to fill the gaps."
        )
        if kept.is_empty():
            raise UserkindError(f"{summary.path}: {problem}")
        summary.warn(f"{problem} They are left out.")
    return kept
