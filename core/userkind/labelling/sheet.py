"""Accounts as a sheet for a person to label in a spreadsheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from userkind.campaign.audit import random_order
from userkind.errors import UserkindError
from userkind.fields import DRAW, SEED
from userkind.files import PathLike
from userkind.inference import Model, load
from userkind.inference.output import write
from userkind.readers import Dataset, read
from userkind.readers.records import is_kind

_POSTS = 3


def draw_audit(
    data: Any, size: int, path: PathLike, model: Model | PathLike | None = None, seed: int = 0
) -> int:
    """Write a CSV sheet of `size` random accounts, and return the number of its rows.

    It has a column for each target of the `model`, or else of the data's campaign, or else of the
    default model. It shows no prediction, which would sway the answers.
    """
    check_new_sheet(path)
    if size < 1:
        raise UserkindError(f"An audit needs at least one account, not {size}.")
    data = data if isinstance(data, Dataset) else read(data)
    places = random_order(data, seed)[:size]
    sheet = sheet_of(data, places, dict.fromkeys(audited_classes(data, model)), {SEED: seed})
    write(sheet, path, for_excel=True)
    return len(places)


def audited_classes(data: Dataset, model: Model | PathLike | None) -> dict[str, list[str]]:
    if model is None and data.campaign and data.campaign.targets:
        return {name: list(classes) for name, classes in data.campaign.targets.items()}
    targets = (model if isinstance(model, Model) else load(model)).targets
    return {name: list(target.answers[:-1]) for name, target in targets.items()}


def check_new_sheet(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise UserkindError(f"A sheet is a CSV file. End the name of {path} in .csv.")
    if Path(path).exists():
        raise UserkindError(f"{path} exists, and may hold answers. Choose another name.")


def sheet_of(
    data: Dataset, places: Sequence[int], first: Mapping[str, Any], last: Mapping[str, Any]
) -> pl.DataFrame:
    """What is shown has headers that no reader takes for a field, so the sheet serves as labels.

    The `first` and `last` columns are each a list, or one value for all the rows.
    """
    own = data.activity.filter(is_kind("post"), pl.col("account").is_in(places)).drop_nulls("text")
    posts = dict(own.group_by("account").agg(pl.col("text").head(_POSTS).str.join("\n\n")).rows())
    latest = pl.Series([posts.get(place) for place in places], dtype=pl.String)
    shown = {"name": "name", "bio": "description", "place": "location"}
    shown |= {"posts": pl.coalesce(latest, "text"), "followers": "follower_count"}  # type: ignore[dict-item]
    table = data.to_polars()[list(places)].select(
        pl.int_range(1, pl.len() + 1).alias(DRAW),
        *_columns(first),
        handle="handle",
        **{f"their {header}": field for header, field in shown.items()},
        platform="platform",
        id="id",
    )
    return protected(table.with_columns(_columns(last)))


def _columns(given: Mapping[str, Any]) -> list[pl.Expr]:
    cells = {
        n: pl.Series(v, dtype=pl.String) if isinstance(v, list) else v for n, v in given.items()
    }
    return [pl.lit(own).cast(pl.String).alias(name) for name, own in cells.items()]


def protected(table: pl.DataFrame) -> pl.DataFrame:
    """Or a spreadsheet would round a long id, and see a date in the handle mar1."""
    columns = {
        "id": pl.col("id").str.replace(r"^(\d+)$", "'$1"),
        "handle": pl.col("handle").str.replace("^@?", "@"),
    }
    return table.with_columns(**{name: cells for name, cells in columns.items() if name in table})
