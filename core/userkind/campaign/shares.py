"""A campaign's accounts, posts, reposts and likes, by type of account."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from userkind.campaign.terminal import as_text
from userkind.files import PathLike
from userkind.inference import Model, load
from userkind.readers import Dataset, read
from userkind.readers.records import RECEIVED

Counts = dict[str, int | None]


@dataclass(frozen=True)
class Report:
    """The figures of a campaign. `print` it for tables, or take `to_dict()`.

    A count is None where the input does not tell it. `targets` holds, for each of the model's
    targets, each type's counts and their `shares` of the `totals`. `outside` holds what was
    received by authors who were only reposted, and is no part of the totals.
    """

    totals: Counts
    targets: dict[str, dict[str, dict[str, Any]]]
    outside: Counts
    language: dict[str, Any]
    model: dict[str, Any]
    files: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return as_text(self)


def report(
    data: Any,
    model: Model | PathLike | None = None,
    coarse: bool = False,
    min_confidence: float = 0.0,
) -> Report:
    """Predict the type of each account in what `read` takes or gave, and count by type."""
    if not isinstance(model, Model):
        model = load(model)
    if not isinstance(data, Dataset):
        data = read(data)
    answers = model.predict(data, coarse=coarse, min_confidence=min_confidence).to_polars()
    counts, totals = data.counts(), data.totals()
    targets = {}
    for name, target in model.targets.items():
        expected = target.top_level if coarse else target.classes
        targets[name] = _by_type(counts, answers[name], expected, totals)
    return Report(
        totals=totals,
        targets=targets,
        outside=_outside(data),
        language=_language(data, model.language),
        model={"name": model.name, "coarse": coarse, "min_confidence": min_confidence},
        files=[{"path": f.path, "records": f.records, "skipped": f.skipped} for f in data.files],
    )


def _by_type(
    counts: pl.DataFrame, answers: pl.Series, expected: Iterable[str], totals: Counts
) -> dict[str, dict[str, Any]]:
    """A row for each class even if it is empty, and then for any other answer that was given."""
    grouped = counts.with_columns(type=answers, accounts=1).group_by("type").sum()
    sums = grouped.rows_by_key("type", named=True, unique=True)
    table = {}
    for answer in dict.fromkeys([*expected, *sorted(sums, key=lambda a: (a == "unknown", a))]):
        found = sums.get(answer, {})
        row = {k: None if total is None else found.get(k, 0) for k, total in totals.items()}
        shares = {k: found.get(k, 0) / total if total else None for k, total in totals.items()}
        table[answer] = {**row, "shares": shares}
    return table


def _outside(data: Dataset) -> Counts:
    posts = data.activity.filter(pl.col("account").is_null())
    # With no such post, zero is the truth only if the input has that count at all.
    told = posts if len(posts) else data.activity
    sums = {name: int(posts[name].sum()) if told[name].count() else None for name in RECEIVED}
    return {"posts": len(posts), **sums}


def _language(data: Dataset, trained_on: str | None) -> dict[str, Any]:
    """How many accounts write in another language than the model's, of those that tell one."""
    langs = data.langs.drop_nulls()
    other = int((langs != trained_on).sum()) if trained_on and len(langs) else None
    return {
        "model": trained_on,
        "accounts_with_language": len(langs),
        "other_accounts": other,
        "other_share": None if other is None else other / len(langs),
    }
