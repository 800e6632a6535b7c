"""Scores, and that nothing leaks across a fold."""

import json
import random

import polars as pl
import pytest

import userkind
from made_up import QUICK, accounts


def scores(rows, target="role", settings=QUICK, **options):
    return userkind.evaluate(rows, target, settings=settings, **options).targets[target]


def test_each_figure_by_hand():
    said = ["she/her"] * 3 + ["he/him"] * 3 + ["they/them", ""]
    labels = ["female", "female", "male", "male", "male", "Male", "female", "male"]
    rows = [{"pronouns": p, "gender": label} for p, label in zip(said, labels, strict=True)]
    found = userkind.evaluate(rows, "gender", model="default").targets["gender"]
    assert (found.n, found.accuracy, found.majority) == (8, 5 / 8, 5 / 8)
    assert found.interval == pytest.approx([0.3057, 0.8632], abs=1e-4)
    assert found.f1 == pytest.approx({"female": 2 / 3, "male": 3 / 4})
    assert found.macro_f1 == pytest.approx(17 / 24)
    assert found.confusion == {
        "female": {"female": 2, "male": 0, "individual": 1, "unknown": 0},
        "male": {"female": 1, "male": 3, "individual": 0, "unknown": 1},
    }
    sure = userkind.load().predict(rows[:1])["user_type_confidence"][0]
    assert found.calibration_error == pytest.approx(sure - 5 / 7, abs=1e-4)


def test_parent_labels_ask_the_coarse_question():
    rows = [
        {"name": "Mary Quillon", "label": "individual"},
        {"name": "Alderby Council", "label": "organization"},
        {"name": "John Quillon", "label": "organization"},
    ]
    found = userkind.evaluate(rows, "label", model="default").targets["label"]
    assert found.confusion["organization"] == {"individual": 1, "organization": 1}
    assert found.accuracy == 2 / 3


def test_labels_that_are_noise_score_at_chance_even_when_a_recipe_reads_their_column():
    draw = random.Random(0)
    rows = [row | {"role": (label := draw.choice("ab")), "ROLE ": label} for row in accounts(240)]
    peeking = {
        f"extractors.{n}": {"use": "ngrams", "field": f} for n, f in enumerate(["role", "ROLE "])
    }
    assert scores(rows, settings=QUICK | peeking, folds=3).accuracy < 0.62


def test_a_target_that_is_an_account_field_is_hidden_under_all_its_names():
    draw = random.Random(0)
    rows = [{"handle": row["handle"], "bio": draw.choice(["yes", "no"])} for row in accounts(240)]
    assert scores(rows, "bio", folds=3).accuracy < 0.62


def test_a_group_stays_on_one_side():
    draw = random.Random(0)
    people = [{"description": f"{draw.random()}", "role": draw.choice("ab")} for _ in range(60)]
    rows = [person | {"person": n} for n, person in enumerate(people)] * 4
    assert scores(rows, folds=3).accuracy > 0.9
    assert scores(rows, folds=3, group="person").accuracy < 0.7


@pytest.mark.parametrize("key", ["handle", "user_id"])
def test_the_rows_of_one_account_stay_on_one_side(key):
    draw = random.Random(0)
    people = [{"description": f"{draw.random()}", "role": draw.choice("ab")} for _ in range(60)]
    posts = pl.DataFrame([person | {key: f"u{n}"} for n, person in enumerate(people)] * 4)
    assert scores(posts, folds=3).accuracy < 0.7


def test_a_model_scored_on_its_own_training_accounts_is_called_out(caplog):
    model = userkind.train(accounts(60), "role", settings=QUICK)
    userkind.evaluate(accounts(30, seed=1), "role", model=model)
    assert "own training accounts" not in caplog.text
    userkind.evaluate(accounts(60), "role", model=model)
    assert "own training accounts" in caplog.text


def test_a_test_fold_is_that_fold_of_the_whole():
    rows = accounts(90)
    for row in rows[3:6]:
        row["role"] = "other"
    whole, one = scores(rows, folds="fold"), scores(rows, test_fold=1)
    assert (whole.n, one.n) == (90, 30)
    assert one.accuracy == whole.folds["1"] < whole.folds["0"]


def test_the_command_prints_tables_or_json(cli, tmp_path):
    pl.DataFrame(accounts(90)).write_csv(file := tmp_path / "accounts.csv")
    options = ["--target", "role", "--recipe", "fast", "--set", "head=bayes", "--folds", "2"]
    found = json.loads(cli("evaluate", file, *options, "--json").stdout)["targets"]["role"]
    assert (found["n"], set(found["f1"])) == (90, {"practitioner", "promotional", "other"})
    assert min(found["accuracy"], found["macro_f1"]) > 0.9
    text = cli("evaluate", file, *options, "--test-fold", "0").stdout
    assert f"{found['folds']['0']:.1%} (95% interval" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "from 2 to 100"),
        ({"folds": "part"}, 'no column "part"'),
        ({"folds": "role", "test_fold": 9}, "no fold 9"),
        ({"folds": "site"}, "one fold only"),
        ({"folds": "gappy"}, "have no fold"),
        ({"folds": "fold", "group": "role"}, "parts rows that share a role"),
        ({"model": "default"}, "never answers"),
        ({"model": "default", "recipe": "fast"}, "not both"),
    ],
)
def test_a_mistake_is_named(options, message):
    rows = [row | {"site": "x", "gappy": row["fold"] or None} for row in accounts(30)]
    with pytest.raises(userkind.UserkindError, match=message):
        userkind.evaluate(rows, "role", **options)


def test_fast_reaches_its_accuracy_on_crowdflower(data):
    found = scores(data / "crowdflower/accounts.csv.gz", "user_type", None, folds="fold")
    assert found.n == 13_121
    assert found.accuracy >= 0.8
    assert found.calibration_error <= 0.03
