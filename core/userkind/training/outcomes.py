"""A model's answers beside the labels of accounts that it has not seen."""

import logging
from collections.abc import Iterator

from userkind.errors import UserkindError, listing
from userkind.inference import Model
from userkind.inference.manifest import UNKNOWN
from userkind.training.examples import Examples
from userkind.training.labels import label_key
from userkind.training.scores import Outcome

log = logging.getLogger("userkind")


def outcomes(
    model: Model, examples: Examples, column: str, check: bool = False, guess: bool = False
) -> Iterator[Outcome]:
    """`check` objects to labels that the model lacks. `guess` puts the commonest for unknown."""
    name = _target_for(model, column)
    target = model.targets[name]
    spellings = {label_key(answer): answer for answer in target.answers}
    labels = [label and spellings.get(label_key(label), label) for label in examples.labels[column]]
    found = set(filter(None, labels))
    if check and (foreign := sorted(found - set(target.answers))):
        problem = (
            f"The model never answers {listing(foreign, 5)}, which {column} holds. "
            f"Its answers are: {listing(target.answers)}."
        )
        if len(foreign) == len(found):
            raise UserkindError(problem)
        log.warning("%s These accounts count as errors.", problem)
    # Labels that stop at the parents ask the coarse question, of every account.
    coarse = bool(found & {*target.parents.values()}) and not found & {*target.parents}
    commonest = model.manifest.trained_on[name]
    rows = model.predict(examples.accounts, coarse=coarse)
    for label, fold, row in zip(labels, examples.folds, rows, strict=True):
        if label is None:
            continue
        answer, confidence = row[name], row[f"{name}_confidence"]
        if guess and answer == UNKNOWN:
            answer = max(commonest, key=commonest.__getitem__)
        if label in target.lineage(answer)[1:]:
            inside = (c for c in target.classes if label in target.lineage(c))
            answer, confidence = label, sum(row[f"{name}_{child}"] for child in inside)
        yield Outcome(label, answer, confidence, fold)


def _target_for(model: Model, column: str) -> str:
    alike = [name for name in model.targets if label_key(name) == label_key(column)]
    if len(model.targets) > 1 and not alike:
        raise UserkindError(
            f"The model has no target {column}. Its targets are: {listing(model.targets)}."
        )
    return (alike or list(model.targets))[0]
