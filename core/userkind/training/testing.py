"""A joint head's test: some labels are set aside, and the model's folder gets scores and curves."""

from __future__ import annotations

import logging
from collections.abc import Callable

from msgspec.structs import replace

from userkind.errors import needing
from userkind.inference import Model
from userkind.inference.folder import CARD
from userkind.plugin import JointHead
from userkind.training.card import CURVES, card
from userkind.training.examples import Examples
from userkind.training.outcomes import outcomes
from userkind.training.scores import Scores
from userkind.training.splits import set_aside

log = logging.getLogger("userkind")


def tested(examples: Examples, head: JointHead, fit: Callable[[Examples], Model]) -> Model:
    with needing("neural", f"The head {head.name}"):
        from userkind.training.joint.curves import drawn

    aside = set_aside(examples.strata, examples.groups, head.options.test, head.context.seed)
    model, test = fit(examples.where(~aside)), {}
    for name in examples.labels:
        if found := list(outcomes(model, examples.where(aside), name)):
            scores = Scores.of(found)
            test[name] = {key: getattr(scores, key) for key in ("n", "accuracy", "macro_f1", "f1")}
            if scores.accuracy <= scores.majority:
                log.warning(
                    "For %s, the model is no better than giving the commonest label. If its curves "
                    "are flat, raise head.learning_rate, or set head.search=true.",
                    name,
                )
    scored = model.manifest.scores | {"test": test}
    model.manifest = replace(model.manifest, trained_on=examples.counts, scores=scored)
    model.files[CURVES] = drawn(model.manifest.scores["runs"])
    model.files[CARD] = card(model.manifest, model.files).encode()
    return model
