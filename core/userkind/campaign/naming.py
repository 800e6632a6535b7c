"""Whom a report may name. It gets passed around, and a person's inferred type is theirs to tell."""

from functools import cache

import numpy as np
import polars as pl

from userkind.accounts import Accounts
from userkind.campaign.roster import Typing, answer_of, judgement_of
from userkind.inference import Target, load
from userkind.inference.predictions import Judgement
from userkind.readers import Dataset

SURE = 0.95
ORGANIZATION = "organization"
_ITS_SPELLINGS = (ORGANIZATION, "organisation", "org", "brand", "company", "institution")


_default = cache(load)


def names_of(data: Dataset, roster: pl.DataFrame, typing: Typing, everyone: bool) -> pl.Series:
    """What to call each account; null for those that stay unnamed."""
    accounts = data.to_polars()
    names = accounts.select(pl.coalesce("handle", "name", "id")).to_series()
    if everyone:
        return names
    sure = np.ones(len(data), bool)
    for name, target in typing.model.targets.items():
        if label := _organization(target):
            sure &= _is_sure(target, label, judgement_of(roster, name))
    # Another model may not know the class, or may have learnt it from a few accounts. And a public
    # figure's staff write as an organization does, so the name must look like one by itself too.
    default, candidates = _default(), np.flatnonzero(sure)
    asked = Accounts(accounts[candidates].to_dict(), len(candidates))
    views = [(asked.without({*asked.columns} - {"handle", "name"}), 0.0)]
    views += [] if typing.model.version == default.version else [(asked, SURE)]
    for view, least in views:
        for name, judgement in default.judge(view).items():
            sure[candidates] &= _is_sure(default.targets[name], ORGANIZATION, judgement, least)
    return names.set(pl.Series(~sure), None)


def confirmed(names: pl.Series, roster: pl.DataFrame, typing: Typing) -> pl.Series:
    """Without those whom an audit found to be no organization."""
    for name, target in typing.model.targets.items():
        if (label := _organization(target)) and answer_of(name) in roster:
            names = names.set((roster[answer_of(name)] != label).fill_null(False), None)
    return names


def _organization(target: Target) -> str | None:
    return next((name for name in target.classes if name.casefold() in _ITS_SPELLINGS), None)


def _is_sure(target: Target, label: str, judgement: Judgement, least: float = SURE) -> np.ndarray:
    place = target.classes.index(label)
    return np.asarray((judgement.chosen == place) & (judgement.probabilities[:, place] >= least))
