"""A learner for each of a campaign's targets, on one set of accounts."""

from collections.abc import Mapping, Sequence

import numpy as np

from userkind.accounts import Accounts
from userkind.errors import UserkindError
from userkind.fields import UNSURE
from userkind.readers.campaign_file import Description
from userkind.readers.labels import meant
from userkind.registry import campaign_recipe, load_recipe
from userkind.training.kit import needs_of
from userkind.training.labels import Labels, read_labels
from userkind.training.weak.features import feature_matrix
from userkind.training.weak.learner import Learner
from userkind.training.weak.rules import Rules

Targets = Mapping[str, Mapping[str, Description]]

POOL = 20_000  # unlabelled accounts; more would teach little, and take long
_TEXTS = ("name", "description", "text")


def needs() -> tuple[set[str], int]:
    """The fields that a teacher reads, and how many posts."""
    return needs_of([load_recipe(campaign_recipe())], "cpu")


class Teacher:
    """`rules` tells how each target's rules fared."""

    def __init__(self, accounts: Accounts, targets: Targets, seed: int) -> None:
        x, rules = feature_matrix(accounts, load_recipe(campaign_recipe())), Rules(accounts)
        present = np.array([list(map(bool, accounts.texts(field))) for field in _TEXTS]).T
        strata = np.unique(present, axis=0, return_inverse=True)[1]
        self.classes = {name: list(classes) for name, classes in targets.items()}
        self.rules, self._learners = {}, {}
        for name, classes in targets.items():
            evidence, self.rules[name] = rules.evidence(classes)
            self._learners[name] = Learner(x, strata, evidence, seed)

    def probabilities(self, target: str, labels: Mapping[int, str]) -> np.ndarray:
        """Of each class for every account, given the labels of those at some places."""
        y = np.array([self.classes[target].index(label) for label in labels.values()], np.intp)
        return self._learners[target].probabilities(np.array(list(labels), np.intp), y)


def given_labels(accounts: Accounts, target: str, classes: Sequence[str]) -> Labels:
    """Those in the accounts' column of that name, if any, spelled as the campaign does."""
    try:
        labels = read_labels(accounts, accounts.header(target))
    except UserkindError:
        return [None] * len(accounts)
    where = f"The labels in {target}, against the campaign's classes"
    spellings = {label: meant(label, classes, where) for label in set(labels) if label}
    return [
        label and (None if spellings[label] == UNSURE else spellings[label]) for label in labels
    ]
