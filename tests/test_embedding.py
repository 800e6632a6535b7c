"""A model inside another program: threads, processes, scikit-learn and types."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import methodcaller

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import userkind
from made_up import QUICK, ROLES, SMALL_YUN, WORDS, accounts, with_timelines
from userkind import UserkindClassifier

FRAME = pd.DataFrame(accounts(90))
X, Y = FRAME.drop(columns="role"), FRAME["role"]


@pytest.mark.parametrize("recipe", ["default", "yun"])
def test_threads_and_worker_processes_give_the_same_answers(recipe):
    rows = with_timelines(60)
    model = userkind.load()
    if recipe == "yun":
        model = userkind.train(rows, "role", recipe="yun", settings=SMALL_YUN)
    batches = [rows[start : start + 7] for start in range(50)]
    with ThreadPoolExecutor(8) as threads:
        shared = list(map(list, threads.map(model.predict, batches)))
    assert shared == [list(model.predict(batch)) for batch in batches]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as workers:
        assert (
            list(workers.submit(methodcaller("predict", batches[0]), model).result()) == shared[0]
        )


def test_it_works_in_a_pipeline_under_cross_validation():
    renamed = FunctionTransformer(lambda frame: frame.rename(columns={"words": "description"}))
    pipeline = make_pipeline(renamed, UserkindClassifier(settings=QUICK))
    words = X[["description"]].set_axis(["words"], axis=1)
    assert cross_val_score(pipeline, words, Y, cv=3, scoring="f1_macro").min() > 0.9


def test_probabilities_follow_classes_for_labels_of_any_type():
    numbers = Y.map(dict(zip(ROLES, (10, 2, 1), strict=True)))
    fitted = pickle.loads(pickle.dumps(UserkindClassifier(settings=QUICK).fit(X, numbers)))
    assert fitted.classes_.tolist() == [1, 2, 10]
    assert fitted.score(X, numbers) > 0.95
    assert fitted.predict_proba([{}])[0] == pytest.approx([1 / 3] * 3)
    found = cross_val_predict(fitted, accounts(90), Y, cv=3, method="predict_proba")
    assert np.mean(np.array(sorted(ROLES))[found.argmax(axis=1)] == Y) > 0.9


def test_a_search_sets_its_parameters():
    blind = QUICK | {"extractors.bio_ngrams": False, "extractors.post_ngrams": False}
    search = GridSearchCV(UserkindClassifier(), {"settings": [blind, QUICK]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"settings": QUICK}


def test_what_an_account_says_of_itself_still_wins():
    rows = accounts(90, ("female", "male", "organization"))
    fitted = UserkindClassifier(settings=QUICK).fit(rows, [row.pop("role") for row in rows])
    asked = [{"description": f"{WORDS['male']} they/them"}, {}]
    assert fitted.predict(asked).tolist() == ["individual", "unknown"]


def test_no_class_is_dropped_in_silence():
    with pytest.raises(userkind.UserkindError, match="unknown would mean no label"):
        UserkindClassifier().fit(X, Y.replace("other", "unknown"))


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        UserkindClassifier().predict(X)
