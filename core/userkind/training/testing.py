"""Scores for a model's folder, from labels that it never saw."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from userkind.accounts import Accounts
from userkind.errors import needing
from userkind.fields import ASKED, RANDOM, plain
from userkind.inference import Model
from userkind.inference.folder import CARD
from userkind.plugin import JointHead
from userkind.training.card import CURVES, card
from userkind.training.examples import Examples
from userkind.training.outcomes import outcomes
from userkind.training.scores import Scores
from userkind.training.splits import set_aside

log = logging.getLogger("userkind")


def asked_at_random(accounts: Accounts) -> NDArray[np.bool_]:
    """Those that `label` drew to measure a model by. Learning from them would spoil that."""
    column = next((name for name in accounts.columns if plain(name) == ASKED), ASKED)
    return np.array([text.lower() == RANDOM for text in accounts.texts(column)], bool)


def scores_on(model: Model, examples: Examples) -> dict[str, dict[str, Any]]:
    """For each target that these examples have labels for."""
    found = {name: list(outcomes(model, examples, name)) for name in examples.labels}
    kept = ("n", "accuracy", "interval", "majority", "macro_f1", "f1")
    scored = {name: Scores.of(own) for name, own in found.items() if own}
    return {name: {key: getattr(own, key) for key in kept} for name, own in scored.items()}


def amend(model: Model, scores: dict[str, Any], **changes: Any) -> None:
    """Add to a new model's manifest, and write its card again."""
    model.manifest = replace(model.manifest, scores=model.manifest.scores | scores, **changes)
    model.files[CARD] = card(model.manifest, model.files).encode()


def tested(examples: Examples, head: JointHead, fit: Callable[[Examples], Model]) -> Model:
    """A joint head sets some labels aside itself, and its folder gets curves too."""
    with needing("neural", f"The head {head.name}"):
        from userkind.training.joint.curves import drawn

    aside = set_aside(examples.strata, examples.groups, head.options.test, head.context.seed)
    model = fit(examples.where(~aside))
    test = scores_on(model, examples.where(aside))
    for name, scores in test.items():
        if scores["accuracy"] <= scores["majority"]:
            log.warning(
                "For %s, the model is no better than giving the commonest label. If its curves "
                "are flat, raise head.learning_rate, or set head.search=true.",
                name,
            )
    model.files[CURVES] = drawn(model.manifest.scores["runs"])
    amend(model, {"test": test}, trained_on=examples.counts)
    return model
