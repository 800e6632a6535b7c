"""The built-in heads. Each imports scikit-learn only when it is fitted."""

import warnings
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from userkind.plugin import Array, Head, Settings, Tensor, hookimpl


class Logistic(Head):
    """Logistic regression."""

    name = "logistic"

    class Options(Settings):
        c: PositiveFloat = 0.1

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        from sklearn.linear_model import LogisticRegression

        self.linear = LogisticRegression(C=self.options.c, max_iter=1000).fit(x, y, weights)

    def graph(self, x: Tensor) -> Tensor:
        return x.linear(self.linear.coef_.T, self.linear.intercept_)


class Mlp(Logistic):
    """Small neural networks averaged with logistic regression, which steadies them."""

    name = "mlp"

    class Options(Logistic.Options):
        hidden: PositiveInt = 32
        networks: PositiveInt = 2
        epochs: PositiveInt = 12
        decay: PositiveFloat = 0.05

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        super().fit(x, y, weights)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # it stops early on purpose
            self.networks = [
                MLPClassifier(
                    self.options.hidden,
                    alpha=self.options.decay,
                    batch_size=int(np.clip(len(x) // 25, 1, 256)),
                    max_iter=self.options.epochs,
                    random_state=self.context.seed + number,
                ).fit(x, y, weights)
                for number in range(self.options.networks)
            ]

    def graph(self, x: Tensor) -> Tensor:
        # Side by side, the networks are one wider network.
        into, out = zip(*(network.coefs_ for network in self.networks), strict=True)
        inner, outer = zip(*(network.intercepts_ for network in self.networks), strict=True)
        hidden = x.linear(np.hstack(into), np.hstack(inner)).apply("Relu")
        share = 2 / 3 / len(self.networks)
        return hidden.linear(np.vstack(out) * share, sum(outer) * share) + super().graph(x) / 3


class Svm(Head):
    """A support vector machine with a radial kernel. The model holds its support vectors."""

    name = "svm"
    holds = "Support vectors: the fused numbers of some training accounts, with no text."

    class Options(Settings):
        c: PositiveFloat = 1.0

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        from sklearn.svm import SVC

        self.gamma = 1 / (float(x.var(axis=0).sum()) or 1)
        self.machine = SVC(C=self.options.c, gamma=self.gamma, cache_size=500).fit(x, y, weights)

    def graph(self, x: Tensor) -> Tensor:
        """Each class's margins over the others, added up."""
        vectors, duals = self.machine.support_vectors_, self.machine.dual_coef_
        owner = np.repeat(self.machine.classes_, self.machine.n_support_)
        pairs = list(combinations(self.machine.classes_, 2))
        pulls = [duals[b - 1] * (owner == a) + duals[a] * (owner == b) for a, b in pairs]
        squared = x.linear(-2 * vectors.T, (vectors**2).sum(axis=1)) + (x * x).sum(1)
        kernel = (squared * -self.gamma).apply("Exp")
        one_hot = np.eye(len(self.machine.classes_))
        sides = np.array([one_hot[a] - one_hot[b] for a, b in pairs])
        if len(pairs) == 1:  # of two classes, scikit-learn gives the margin of the second
            sides = -sides
        return kernel.linear(np.transpose(pulls) @ sides, self.machine.intercept_ @ sides)


class Forest(Head):
    """A random forest."""

    name = "forest"

    class Options(Settings):
        trees: PositiveInt = 100
        min_leaf: PositiveInt = 5

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        from sklearn.ensemble import RandomForestClassifier

        self.forest = RandomForestClassifier(
            self.options.trees,
            min_samples_leaf=self.options.min_leaf,
            n_jobs=-1,
            random_state=self.context.seed,
        ).fit(x, y, weights)

    def graph(self, x: Tensor) -> Tensor:
        """The log of each class's share of the votes."""
        trees = [estimator.tree_ for estimator in self.forest.estimators_]
        left, right, feature, threshold, value = (
            np.concatenate([getattr(tree, part) for tree in trees])
            for part in ("children_left", "children_right", "feature", "threshold", "value")
        )
        sizes = [tree.node_count for tree in trees]
        tree, node = np.repeat(range(len(trees)), sizes), np.concatenate(list(map(range, sizes)))
        leaf, voted = np.nonzero(value[:, 0] * (left < 0)[:, None])
        shares = x.apply(
            "TreeEnsembleRegressor",
            domain="ai.onnx.ml",
            aggregate_function="AVERAGE",
            n_targets=self.forest.n_classes_,
            nodes_treeids=tree.tolist(),
            nodes_nodeids=node.tolist(),
            nodes_modes=np.where(left < 0, "LEAF", "BRANCH_LEQ").tolist(),
            nodes_featureids=feature.clip(0).tolist(),
            nodes_values=threshold.tolist(),
            nodes_truenodeids=left.clip(0).tolist(),
            nodes_falsenodeids=right.clip(0).tolist(),
            target_treeids=tree[leaf].tolist(),
            target_nodeids=node[leaf].tolist(),
            target_ids=voted.tolist(),
            target_weights=value[leaf, 0, voted].tolist(),
        )
        return (shares + 1e-3).apply("Log")


class Bayes(Head):
    """Gaussian naive Bayes."""

    name = "bayes"

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        from sklearn.naive_bayes import GaussianNB

        self.bayes = GaussianNB().fit(x, y, weights)

    def graph(self, x: Tensor) -> Tensor:
        """The log of each class's probability, short of the extremes that are always wrong."""
        # Unwidened, a feature that is constant within one class would decide alone.
        means, variances = self.bayes.theta_, self.bayes.var_ + 0.05
        constants = (means**2 / variances + np.log(variances)).sum(axis=1) / -2
        linear = x.linear((means / variances).T, constants + np.log(self.bayes.class_prior_))
        joint: Tensor = linear + (x * x) @ (-0.5 / variances).T
        return (joint.apply("Softmax") + 1e-6).apply("Log")


@hookimpl
def userkind_heads() -> list[type[Head]]:
    return [Logistic, Mlp, Svm, Forest, Bayes]
