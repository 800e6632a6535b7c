"""The built-in heads. Each imports scikit-learn only when it is fitted."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from userkind.plugin import Array, Head, Settings, Tensor, hookimpl
from userkind.plugin.graph import OPSETS


class Logistic(Head):
    """Logistic regression."""

    name = "logistic"

    class Options(Settings):
        c: PositiveFloat = 0.1

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        from sklearn.linear_model import LogisticRegression

        self.linear = LogisticRegression(C=self.options.c, max_iter=1000).fit(x, y, weights)

    def graph(self, x: Tensor) -> Tensor:
        return x @ self.linear.coef_.T + self.linear.intercept_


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
                    batch_size=int(np.clip(len(x) // 50, 2, 256)),
                    max_iter=self.options.epochs,
                    random_state=self.context.seed + number,
                ).fit(x, y, weights)
                for number in range(self.options.networks)
            ]

    def graph(self, x: Tensor) -> Tensor:
        # Side by side, the networks are one wider network.
        into, out = zip(*(network.coefs_ for network in self.networks), strict=True)
        inner, outer = zip(*(network.intercepts_ for network in self.networks), strict=True)
        hidden = (x @ np.hstack(into) + np.hstack(inner)).apply("Relu")
        share = 2 / len(self.networks)
        return hidden @ (np.vstack(out) * share) + sum(outer) * share + super().graph(x)


class _Converted(Head):
    """A scikit-learn classifier that skl2onnx writes into the graph."""

    def estimator(self) -> Any:
        raise NotImplementedError

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        from skl2onnx import to_onnx

        fitted = self.estimator().fit(x, y, weights)
        self.model = to_onnx(fitted, x[:1], target_opset=OPSETS, options={"zipmap": False})

    def scores(self, x: Tensor) -> Tensor:
        return x.graph.include(self.model, [x], "probabilities")

    def graph(self, x: Tensor) -> Tensor:
        return (self.scores(x) + 1e-3).apply("Log")


class Svm(_Converted):
    """A support vector machine with a radial kernel. The model holds its support vectors."""

    name = "svm"

    class Options(Settings):
        c: PositiveFloat = 1.0

    def estimator(self) -> Any:
        from sklearn.svm import SVC

        return SVC(C=self.options.c, cache_size=500)

    def graph(self, x: Tensor) -> Tensor:
        return self.scores(x)  # margins, despite the output's name


class Forest(_Converted):
    """A random forest."""

    name = "forest"

    class Options(Settings):
        trees: PositiveInt = 100
        min_leaf: PositiveInt = 5

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(
            self.options.trees,
            min_samples_leaf=self.options.min_leaf,
            n_jobs=-1,
            random_state=self.context.seed,
        )


class Bayes(_Converted):
    """Gaussian naive Bayes."""

    name = "bayes"

    def estimator(self) -> Any:
        from sklearn.naive_bayes import GaussianNB

        # A feature that is constant within one class would otherwise decide alone.
        return GaussianNB(var_smoothing=0.05)


@hookimpl
def userkind_heads() -> list[type[Head]]:
    return [Logistic, Mlp, Svm, Forest, Bayes]
