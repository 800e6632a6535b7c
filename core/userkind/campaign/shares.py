"""Accounts, posts, reposts and likes by type of account: as counted, corrected, and audited."""

from typing import Any

import numpy as np
import polars as pl

from userkind.campaign.estimates import Floats, audited
from userkind.campaign.roster import MEASURES, Typing, answer_of, type_of
from userkind.fields import UNSURE
from userkind.inference.manifest import UNKNOWN

Counts = dict[str, int | None]
Figures = dict[str, Any]


def totals_of(roster: pl.DataFrame) -> Counts:
    return {c.name: int(c.sum()) if c.count() else None for c in roster[list(MEASURES)]}


def counted_shares(roster: pl.DataFrame, typing: Typing) -> dict[str, dict[str, Figures]]:
    """Each account counts once, under the model's answer."""
    totals = totals_of(roster)

    def row(target: str, kind: str) -> Figures:
        own = roster.select(pl.col(MEASURES).filter(pl.col(type_of(target)) == kind))
        sums = own.sum().row(0, named=True)
        return {
            **{name: None if total is None else sums[name] for name, total in totals.items()},
            "shares": {name: sums[name] / t if t else None for name, t in totals.items()},
            "medians": own.drop("accounts").median().row(0, named=True),
        }

    return {
        target: {kind: row(target, kind) for kind in typing.types(roster, target)}
        for target in typing.model.targets
    }


def estimated_shares(roster: pl.DataFrame, typing: Typing) -> dict[str, Figures]:
    """For each target, the `corrected` shares, and the `audited` ones if the roster has answers."""
    estimates = {}
    for target in typing.model.targets:
        members, classes = typing.memberships(roster, target), typing.classes(target)
        shares = {
            k: _corrected(roster, own) for k, own in members.items() if k in classes or own.any()
        }
        answers = roster.get_column(answer_of(target), default=pl.Series(dtype=pl.String))
        answers = answers.replace(typing.shown_as(target))
        checked = _audited(members, answers, classes) if answers.count() else None
        estimates[target] = {"corrected": shares, "audited": checked}
    return estimates


def _corrected(roster: pl.DataFrame, members: Floats) -> dict[str, float | None]:
    amounts = {name: roster[name].fill_null(0).to_numpy() for name in MEASURES}
    return {
        n: round(members @ a / a.sum(), 6).item() if a.any() else None for n, a in amounts.items()
    }


def _audited(members: dict[str, Floats], answers: pl.Series, classes: tuple[str, ...]) -> Figures:
    unlearnt = sorted({*answers.drop_nulls()} - {*members, UNSURE})
    members = members | dict.fromkeys(unlearnt, np.zeros(len(answers)))
    kinds = [UNSURE if kind == UNKNOWN else kind for kind in members]
    sample = answers.is_not_null().arg_true().to_numpy().astype(np.intp)
    given = np.column_stack([answers.drop_nulls() == kind for kind in kinds])
    found = audited(np.column_stack([*members.values()]), sample, given.astype(float))
    types = {
        kind: {"answers": int(given[:, place].sum())}
        | {key: round(found[key][place].item(), 6) for key in ("share", "low", "high")}
        for place, kind in enumerate(kinds)
        if kind in classes or given[:, place].any() or found["share"][place]
    }
    return {"size": len(sample), "weight": round(found["weight"], 6), "types": types}
