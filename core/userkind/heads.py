"""The built-in heads. Each imports its library only when it is fitted."""

import warnings
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PositiveInt

from userkind.plugin import Array, Head, JointHead, JointOptions, Settings, Tensor, hookimpl

if TYPE_CHECKING:
    from torch import nn

_MAX_KERNEL_ROWS = 14_000  # their kernel takes 1.6 GB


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
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        self.gamma = 1 / (float(x.var(dtype=np.float64)) * x.shape[1] or 1)  # SVC's own default
        self.machine = SVC(C=self.options.c, gamma=self.gamma, cache_size=500)
        if len(x) <= _MAX_KERNEL_ROWS:  # one matrix product, ten times as fast as libsvm's loops
            kernel = rbf_kernel(x.astype(np.float64), gamma=self.gamma)
            self.machine.set_params(kernel="precomputed").fit(kernel, y, weights)
        else:
            self.machine.fit(x, y, weights)
        self.vectors = x[self.machine.support_]

    def graph(self, x: Tensor) -> Tensor:
        """Each class's margins over the others added up, with the winner of their vote on top."""
        vectors, duals = self.vectors, self.machine.dual_coef_
        owner = np.repeat(self.machine.classes_, self.machine.n_support_)
        pairs = list(combinations(self.machine.classes_, 2))
        pulls = [duals[b - 1] * (owner == a) + duals[a] * (owner == b) for a, b in pairs]
        squared = x.linear(-2 * vectors.T, (vectors**2).sum(axis=1)) + (x * x).sum(1)
        kernel = (squared * -self.gamma).apply("Exp")
        margins = kernel.linear(np.transpose(pulls), self.machine.intercept_)
        if len(pairs) == 1:  # of two classes, scikit-learn gives the margin of the second
            return margins
        one_hot = np.eye(len(self.machine.classes_))
        sides = np.array([one_hot[a] - one_hot[b] for a, b in pairs])
        votes = (margins > 0).astype(np.float32).linear(sides, (sides < 0).sum(axis=0))
        sums: Tensor = margins @ sides
        on_top = sums.apply("ReduceMax", x.graph.constant([1], np.int64)) + 0.01
        return on_top.where(votes.apply("Hardmax") > 0, sums)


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
        ).fit(x, y, weights if np.ptp(weights) else None)  # even equal ones change its draws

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
        # Rounded up to float32, a threshold could pass a value that lies just above it.
        rounded = threshold.astype(np.float32)
        threshold = np.where(rounded > threshold, np.nextafter(rounded, -np.inf), rounded)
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

        # Unwidened, a feature that is constant within one class would decide alone.
        self.bayes = GaussianNB(var_smoothing=0.05).fit(x, y, weights)

    def graph(self, x: Tensor) -> Tensor:
        """The log of each class's probability, short of the extremes that are always wrong."""
        means, variances = self.bayes.theta_, self.bayes.var_ + 1e-9
        constants = (means**2 / variances + np.log(variances)).sum(axis=1) / -2
        linear = x.linear((means / variances).T, constants + np.log(self.bayes.class_prior_))
        joint: Tensor = linear + (x * x) @ (-0.5 / variances).T
        return (joint.apply("Softmax") + 1e-6).apply("Log")


class Neural(JointHead):
    """Fully connected layers on the joined vectors, trained together with the networks below."""

    name = "neural"

    class Options(JointOptions):
        hidden: tuple[PositiveInt, ...] = (600, 200)
        dropout: float = Field(default=0.3, ge=0, le=0.9)

    def network(self, inputs: int, outputs: int) -> "nn.Module":
        from torch import nn

        widths, layers = [inputs, *self.options.hidden], nn.Sequential()
        for before, after in pairwise(widths):
            layers.extend([nn.Linear(before, after), nn.ReLU(), nn.Dropout(self.options.dropout)])
        return layers.append(nn.Linear(widths[-1], outputs))


@hookimpl
def userkind_heads() -> list[type[Head]]:
    return [Logistic, Mlp, Svm, Forest, Bayes, Neural]
