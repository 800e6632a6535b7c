"""Prints each head's ONNX graph beside scikit-learn: python benchmarks/heads.py DATA

The features are those of `classic` on CrowdFlower. 5,000 accounts train, and the rest are labelled.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from tables import table
from timing import batch_seconds, single_seconds, singles

import userkind
from userkind import heads
from userkind.devices import open_session
from userkind.inference.runner import CHUNK
from userkind.onnx_file import serialise
from userkind.plugin import Context, Graph, Head
from userkind.registry import load_recipe
from userkind.threads import cores, on_threads
from userkind.training.features import Features
from userkind.training.kit import extractors_of

TRAINING = 5000
Labeller = Callable[[np.ndarray], np.ndarray]


def features(data: Path) -> tuple[np.ndarray, np.ndarray]:
    accounts = userkind.read(data / "crowdflower/accounts.csv.gz")
    extractors = extractors_of(load_recipe("classic", {"extractors.image": False}))
    blocks = [
        Features(extractors).extract(n, accounts) for n in ("names", "bio", "post", "metadata")
    ]
    x = scale(
        SimpleImputer(keep_empty_features=True).fit_transform(np.hstack(blocks)).astype(float)
    )
    y = np.unique(accounts.texts("user_type"), return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(len(y))
    return x.clip(-6, 6).astype(np.float32)[order], y[order]


def in_onnx(head: Head, width: int) -> Labeller:
    g = Graph()
    scores = head.graph(g.input("x", np.float32, "accounts", width))
    session = open_session(serialise(g, {"scores": scores}).content)

    def run(x: np.ndarray) -> np.ndarray:
        return session.run(None, {"x": x})[0].argmax(axis=1)

    def run_chunks(x: np.ndarray) -> np.ndarray:
        chunks = (x[start : start + CHUNK] for start in range(0, len(x), CHUNK))
        return np.concatenate(list(on_threads(run, chunks, cores())))

    return lambda x: run(x) if len(x) <= CHUNK else run_chunks(x)


def in_scikit_learn(head: Head, x: np.ndarray, y: np.ndarray) -> Labeller:
    if isinstance(head, heads.Svm):
        return SVC().fit(x, y).predict
    if isinstance(head, heads.Mlp):
        models = [*head.networks, head.linear]
        return lambda x: sum(model.predict_log_proba(x) for model in models).argmax(axis=1)
    if isinstance(head, heads.Forest):
        return head.forest.set_params(n_jobs=None).predict  # its threads slow a single row down
    return (head.bayes if isinstance(head, heads.Bayes) else head.linear).predict


def main(data: Path) -> None:
    x, y = features(data)
    new, lines = x[TRAINING:], []
    for cls in heads.userkind_heads():
        head = cls(cls.Options(**load_recipe("classic").heads.get(cls.name, {})), Context())
        head.fit(x[:TRAINING], y[:TRAINING], np.ones(TRAINING, np.float32))
        pair = in_onnx(head, x.shape[1]), in_scikit_learn(head, x[:TRAINING], y[:TRAINING])
        one, their_one = (single_seconds(label, singles(new)) for label in pair)
        batch, their_batch = (batch_seconds(label, new) for label in pair)
        same = np.mean(pair[0](new) == pair[1](new))
        figures = f"{one * 1e6:,.0f} µs", f"{their_one / one:.1f}", f"{len(new) / batch:,.0f}"
        lines.append([cls.name, f"{same:.2%}", *figures, f"{their_batch / batch:.1f}"])
    print(table(("Head", "Same labels", "One row", "Ratio", "Rows/s", "Ratio"), lines))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
