"""Reading an audit: a person's answers for a random sample of the campaign's accounts."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import ASKED, DRAW, LABELLER, NO_VALUE, RANDOM, UNSURE, plain
from userkind.inference import Target
from userkind.inference.manifest import UNKNOWN
from userkind.readers import Dataset
from userkind.readers.dataset import read_account_table
from userkind.readers.labels import agreed, paired
from userkind.readers.records import KEPT
from userkind.readers.summary import FileSummary, counted

_DOUBTS = ("?", UNKNOWN, "not sure", "unclear", "don't know", "n/a", "na")


def answer_of(target: str) -> str:
    """The roster's column of the audit's answers."""
    return f"{target}:audit"


def read_audit(
    source: Any, data: Dataset, targets: Mapping[str, Target]
) -> tuple[list[pl.Series], FileSummary]:
    """For each target that was audited, a column with the answer for each sampled account."""
    rows, summary = read_account_table(source, strict=True)
    headers = {plain(name): name for name in rows.columns if name.startswith(KEPT)}
    if ASKED in headers:  # the others were chosen by a model
        rows = rows.filter(pl.col(headers[ASKED]).str.to_lowercase() == RANDOM)
        if rows.is_empty():
            raise UserkindError(f"{summary.path} has no answers for random accounts yet.")
    if DRAW in headers:  # the sheet may have been sorted since
        rows = rows.sort(pl.col(headers[DRAW]).cast(pl.Float64, strict=False), maintain_order=True)
    pairs = paired(data.to_polars(), rows, summary)
    columns = []
    for name, target in targets.items():
        cells = rows.get_column(headers.get(plain(name), ""), default=None)
        if cells is not None and cells.count():
            answers = _answers(cells, rows["line"], target, summary, LABELLER in headers)
            answers = answers.gather(pairs["label"])
            given = agreed(pairs.with_columns(value=answers).drop_nulls("value"), name, summary)
            column = pl.Series(answer_of(name), dtype=pl.String).clear(len(data))
            disputed = pairs["place"].filter(answers.is_not_null())
            columns.append(column.scatter(disputed, UNSURE).scatter(given["place"], given["value"]))
    if not columns:
        raise UserkindError(
            f"{summary.path} has no answers. Give them in a column called {listing(targets)}."
        )
    return columns, summary


def _answers(
    cells: pl.Series, lines: pl.Series, target: Target, summary: FileSummary, skips_told: bool
) -> pl.Series:
    """The first rows of a random draw are a random sample, unless the hard ones are left out."""
    done = 0 if skips_told else cells.is_not_null().arg_true()[-1] + 1
    if skipped := lines[:done].filter(cells[:done].is_null()).to_list():
        summary.warn(
            f"{counted(len(skipped), 'row')} passed over ({summary.unit} {listing(skipped, 5)}), "
            f"and counted as {UNSURE}."
        )
    typed = zip(pl.concat([cells[:done].fill_null(UNSURE), cells[done:]]), lines, strict=True)
    answers = [cell and meant(cell, target.answers[:-1], summary.at(line)) for cell, line in typed]
    return pl.Series(answers, dtype=pl.String)


def meant(cell: str, classes: Iterable[str], place: str) -> str:
    """The class, or `unsure`, that a typed answer names or begins."""
    choices = {choice.casefold(): choice for choice in (UNSURE, *classes)}
    word = " ".join(cell.casefold().split())
    if exact := choices.get(word) or choices.get(word.removesuffix(".0")):
        return exact
    if word in _DOUBTS or word in NO_VALUE:
        return UNSURE
    begun = [choice for key, choice in choices.items() if _spelt(key).startswith(_spelt(word))]
    if len(begun) != 1:
        raise UserkindError(f'{place}: "{cell[:40]}" is not one of: {listing(choices.values())}.')
    return begun[0]


def _spelt(word: str) -> str:
    return word.replace("isation", "ization")
