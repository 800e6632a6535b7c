"""Each head's graph gives the labels that scikit-learn gives."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import userkind

REFERENCES = {
    "logistic": LogisticRegression(C=0.1),
    "svm": SVC(),
    "forest": RandomForestClassifier(random_state=0),
    "bayes": GaussianNB(var_smoothing=0.05),
}
COUNTS = ("follower_count", "following_count", "post_count")


def mlp_labels(x, y, new):
    def scores(model):
        logs = np.log(model.fit(x, y).predict_proba(new))
        return logs - logs[:, :1]

    networks = [
        MLPClassifier(32, alpha=0.05, batch_size=24, max_iter=12, random_state=n) for n in (0, 1)
    ]
    return sum(map(scores, [*networks, LogisticRegression(C=0.1)])).argmax(axis=1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("head", [*REFERENCES, "mlp"])
def test_a_plain_model_gives_scikit_learns_labels(head, classes):
    shape = {"n_informative": 3, "n_redundant": 0, "n_clusters_per_class": 1, "flip_y": 0.3}
    values, y = make_classification(4600, 3, n_classes=classes, random_state=0, **shape)
    counts = np.exp(values + 9).round()
    rows = [
        dict(zip(COUNTS, own, strict=True), kind=k)
        for own, k in zip(counts.tolist(), y, strict=True)
    ]
    settings = {f"extractors.{name}": False for name in ("names", "bio", "post", "image")}
    model = userkind.train(rows[:600], "kind", recipe="classic", settings=settings | {"head": head})

    x = StandardScaler().fit(np.log1p(counts[:600])).transform(np.log1p(counts))
    if head == "mlp":
        expected = mlp_labels(x[:600], y[:600], x[600:])
    else:
        expected = REFERENCES[head].fit(x[:600], y[:600]).predict(x[600:])
    assert np.mean(np.array(model.predict(rows[600:])["kind"], int) == expected) >= 0.999
