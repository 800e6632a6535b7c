"""Accounts as a sheet for a person to label in a spreadsheet."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from userkind.campaign.audit import DRAW
from userkind.errors import UserkindError
from userkind.files import PathLike
from userkind.inference import Model, load
from userkind.inference.output import write
from userkind.readers import Dataset, read
from userkind.readers.records import is_kind

_POSTS = 3


def draw_audit(
    data: Any, size: int, path: PathLike, model: Model | PathLike | None = None, seed: int = 0
) -> int:
    """Write a CSV sheet of `size` random accounts, with a column for each of the model's targets.

    It shows no prediction, which would sway the answers. Returns the number of its rows.
    """
    check_new_sheet(path)
    if size < 1:
        raise UserkindError(f"An audit needs at least one account, not {size}.")
    targets = (model if isinstance(model, Model) else load(model)).targets
    data = data if isinstance(data, Dataset) else read(data)
    places = np.random.default_rng(seed).permutation(len(data))[:size].tolist()
    write(
        sheet_of(data, places, targets).insert_column(
            0, pl.int_range(1, len(places) + 1).alias(DRAW)
        ),
        path,
        for_excel=True,
    )
    return len(places)


def check_new_sheet(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise UserkindError(f"A sheet is a CSV file. End the name of {path} in .csv.")
    if Path(path).exists():
        raise UserkindError(f"{path} exists, and may hold answers. Choose another name.")


def sheet_of(data: Dataset, places: Sequence[int], targets: Iterable[str]) -> pl.DataFrame:
    """What is shown has headers that no reader takes for a field, so the sheet serves as labels."""
    accounts = data.to_polars()[list(places)]
    if (accounts["id"].is_null() & accounts["handle"].is_null()).any():
        raise UserkindError("Answers find their accounts by id or handle, and some have neither.")
    own = data.activity.filter(is_kind("post"), pl.col("account").is_in(places)).drop_nulls("text")
    posts = dict(own.group_by("account").agg(pl.col("text").head(_POSTS).str.join("\n\n")).rows())
    latest = pl.Series([posts.get(place) for place in places], dtype=pl.String)
    shown = {"their name": "name", "their bio": "description", "their place": "location"}
    return accounts.select(
        *(pl.lit(None, pl.String).alias(target) for target in targets),
        handle="@" + pl.col("handle"),  # or a spreadsheet would see a date in mar1
        **{header: pl.col(field) for header, field in shown.items()},
        **{"their posts": pl.coalesce(latest, "text"), "their followers": pl.col("follower_count")},
        platform="platform",
        id=pl.col("id").str.replace(r"^(\d+)$", "'$1"),  # or it would round the number
    )
