"""A recipe as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from userkind.accounts import Accounts, is_missing
from userkind.errors import UserkindError, listing, needing
from userkind.files import PathLike
from userkind.in_memory import as_accounts
from userkind.registry import load_recipe

with needing("train", "UserkindClassifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from userkind.training import train
from userkind.training.kit import needs_of
from userkind.training.labels import class_shares, label_key, read_labels

_TARGET, _WEIGHT = "label", "label weight"


class UserkindClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` is a frame or a list of dicts, and the parameters are those of `userkind.train`.

    `model_` is the trained `Model`.
    """

    def __init__(
        self,
        recipe: PathLike | None = None,
        settings: Mapping[str, Any] | None = None,
        assets: Mapping[str, PathLike] | None = None,
        device: str = "auto",
    ) -> None:
        self.recipe = recipe
        self.settings = settings
        self.assets = assets
        self.device = device

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        recipe = load_recipe(self.recipe, self.settings, self.assets)
        given, labels = as_accounts(X, *needs_of([recipe], self.device)), column_or_1d(y).tolist()
        weights = np.ones(len(given)) if sample_weight is None else np.asarray(sample_weight)
        check_consistent_length(given, labels, weights)
        accounts = Accounts(
            given.columns | {_TARGET: labels, _WEIGHT: weights.tolist()}, len(given)
        )
        read = read_labels(accounts, _TARGET)
        pairs = list(zip(read, labels, strict=True))
        if lost := {label for name, label in pairs if not name and not is_missing(label)}:
            raise UserkindError(f"{listing(lost)} would mean no label. Rename it, or give None.")
        spelled = {label_key(name): label for name, label in pairs if name}
        if len(spelled) < len({label for name, label in pairs if name}):
            raise UserkindError("Two labels differ only in case or spacing. Spell them alike.")
        self.model_ = train(accounts, _TARGET, weights=_WEIGHT, **self.get_params())
        target = self.model_.targets[_TARGET]
        self._labels = {answer: spelled.get(label_key(answer), answer) for answer in target.answers}
        self._names = sorted(target.classes, key=self._labels.__getitem__)
        self._typical = dict(zip(target.classes, class_shares(target, read), strict=True))
        self.classes_ = np.array([self._labels[name] for name in self._names])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`. With nothing to go on, a row has their shares."""
        check_is_fitted(self)
        found = self.model_.predict(X)
        values = np.array([found[f"{_TARGET}_{name}"] for name in self._names], float).T
        values = np.where(np.isnan(values), [self._typical[name] for name in self._names], values)
        return np.asarray(values / values.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> np.ndarray:
        """With labels of text, an answer may also be a parent class or "unknown"."""
        check_is_fitted(self)
        if self.classes_.dtype.kind != "U":
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        return np.array([self._labels[answer] for answer in self.model_.predict(X)[_TARGET]], str)
