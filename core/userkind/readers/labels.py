"""Joining a file of labels to accounts that are already read."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import (
    ASKED,
    BOOKKEEPING,
    COUNT_FIELDS,
    LABELLER,
    NO_VALUE,
    RANDOM,
    SEED,
    TEXT_FIELDS,
    UNSURE,
    WEB_ADDRESS,
    plain,
)
from userkind.readers.identity import LOWER_HANDLE
from userkind.readers.numbering import MAY_NUMBER_A_ROW, check_numbering
from userkind.readers.records import KEPT
from userkind.readers.summary import FileSummary, counted, log

KEYS = ("id", "handle", "platform")
_DOUBTS = NO_VALUE - {"none"} | {"?", "unknown", "not sure", "unclear", "don't know"}


def with_labels(accounts: pl.DataFrame, labels: pl.DataFrame, summary: FileSummary) -> pl.DataFrame:
    """Add the label file's columns to the accounts that it names. It never adds an account."""
    pairs = paired(accounts, labels, summary)
    # The file's own id and handle columns say nothing new, and may differ in spelling alone.
    key_columns = {KEPT + h for key in KEYS for h in summary.columns.get(key, [])}
    if KEPT + LABELLER in labels:  # several may have labelled one account
        key_columns |= {KEPT + LABELLER, KEPT + SEED}
    fields = [f for f in (*TEXT_FIELDS, *COUNT_FIELDS) if f in summary.columns and f not in KEYS]
    names = [*fields, *(c for c in labels.columns if c.startswith(KEPT) and c not in key_columns)]
    if features := [field for field in fields if field != "image"]:
        summary.warn(
            f"its {listing(summary.columns[field][0] for field in features)} will be read as the "
            f"account's own {listing(features)}. Rename any column that holds a labeller's notes."
        )
    # The input, or another file of labels, may have the column in another spelling.
    known = {plain(name): name for name in accounts.columns if name.startswith(KEPT)}
    for header in names:
        cells, name = labels[header], header
        if f"{header} (2)" in labels:
            summary.warn(f'it has several columns "{header.removeprefix(KEPT)}". The first counts.')
        if header.startswith(KEPT) and header not in accounts:
            name = known.get(plain(header) or header, header)
        given = pairs.select("place", "line", value=cells.gather(pairs["label"]))
        if name == KEPT + ASKED:  # an account that anyone got at random is never learnt from
            is_random = (pl.col("value").str.to_lowercase() == RANDOM).fill_null(False)
            given = given.filter(is_random | ~is_random.any().over("place"))
        values = agreed(given.drop_nulls("value"), name.removeprefix(KEPT), summary)
        column = accounts.get_column(name, default=None)
        if column is None:
            column = cells.clear(len(accounts))
        if name == "image":  # the address of a picture that is already fetched
            held = column.gather(values["place"])
            values = values.filter(
                ~_is_address(values["value"]) | _is_address(held).fill_null(True)
            )
        elif name.startswith(KEPT) and plain(name) not in BOOKKEEPING:
            before = _spelling(pl.lit(column.gather(values["place"])))
            changed = values.filter(_spelling(pl.col("value")) != before)
            _warn(summary, changed, f"replaced another {name.removeprefix(KEPT)}")
        accounts = accounts.with_columns(column.clone().scatter(values["place"], values["value"]))
    return accounts


def _is_address(pictures: pl.Series) -> pl.Series:
    return pictures.str.contains(WEB_ADDRESS)


def paired(accounts: pl.DataFrame, labels: pl.DataFrame, summary: FileSummary) -> pl.DataFrame:
    """The `place` of the account that each `label` row names."""
    if all(labels[key].null_count() == len(labels) for key in ("id", "handle")):
        raise UserkindError(
            f"{summary.path} has no id or handle column to join its labels by"
            f"{', or its ids have lost digits' * ('id' in summary.columns)}. "
            f"Its other columns are: {listing(summary.ignored)}."
        )
    ours = accounts.select("id", "platform", handle=LOWER_HANDLE).with_row_index("place")
    theirs = labels.select("line", "id", "platform", handle=LOWER_HANDLE).with_row_index("label")
    same_platform = (pl.col("platform") == pl.col("platform_right")).fill_null(True)
    by_id = theirs.join(ours, on="id").filter(same_platform)
    named = by_id.drop_nulls(["handle", "handle_right"])
    is_anothers = pl.col("handle").is_in(ours["handle"].implode()) | MAY_NUMBER_A_ROW
    astray = named.filter(pl.col("handle") != pl.col("handle_right"), is_anothers)
    check_numbering(len(named), len(astray), f"{summary.path} and the input")
    by_handle = (
        theirs.join(by_id, on="label", how="anti")
        .join(ours, on="handle")
        .filter(same_platform, pl.col("id").is_null() | pl.col("id_right").is_null())
    )
    columns = ("label", "line", "id", "place")
    pairs = pl.concat([by_id.select(columns), by_handle.select(columns)]).sort("label")
    several_ids = pl.col("id").drop_nulls().n_unique().over("place") > 1
    clear = pairs.filter(~(pl.col("label").is_duplicated() | several_ids))
    if clear.is_empty():
        raise UserkindError(
            f"No row of {summary.path} names exactly one account of the input. "
            "Check that both files have the same ids and handles, and that no id is a row number."
        )
    log.info("%s: labels for %s", summary.path, counted(clear["place"].n_unique(), "account"))
    unmatched = theirs.join(pairs, on="label", how="anti", maintain_order="left")
    _warn(summary, unmatched, "matched no account")
    ambiguous = pairs.join(clear, on="label", how="anti", maintain_order="left")
    _warn(summary, ambiguous, "had a handle or id of several accounts, and went unused")
    return clear


def agreed(given: pl.DataFrame, name: str, summary: FileSummary) -> pl.DataFrame:
    """One value for each account: none where the rows that name it disagree."""
    spellings = _spelling(pl.col("value")).n_unique().over("place")
    conflicts = given.filter(spellings > 1)
    _warn(summary, conflicts, f"disagreed on an account's {name}, which is left empty")
    return given.filter(spellings == 1).unique("place", keep="first")


def _spelling(value: pl.Expr) -> pl.Expr:
    text = value.cast(pl.String).str.normalize("NFKC").str.to_lowercase()
    return text.str.replace_all(r"\s+", " ").str.replace(r"^(-?\d+)\.0+$", "$1")


def meant(cell: str, classes: Iterable[str], place: str) -> str:
    """The class, or `unsure`, that a typed answer names or begins."""
    choices = {_spelt(choice): choice for choice in (UNSURE, *classes)}
    word = _spelt(cell)
    if exact := choices.get(word) or choices.get(re.sub(r"[.,]0*$", "", word)):
        return exact
    if word in _DOUBTS:
        return UNSURE
    if len(begun := [choice for key, choice in choices.items() if key.startswith(word)]) != 1:
        raise UserkindError(f'{place}: "{cell[:40]}" is not one of: {listing(choices.values())}.')
    return begun[0]


def _spelt(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split()).replace("isation", "ization")


def _warn(summary: FileSummary, rows: pl.DataFrame, what: str) -> None:
    if lines := rows["line"].unique(maintain_order=True).to_list():
        number = rows["label"].n_unique() if "label" in rows else len(rows)
        summary.warn(f"{counted(number, 'row')} {what} ({summary.unit} {listing(lines, 5)}).")
