"""Training, in Python and from the command line."""

import csv
import io

import polars as pl
import pytest

import userkind
from made_up import QUICK, ROLES, accounts

TYPES = ("female", "male", "organization")


def train(rows, target="role", **settings):
    return userkind.train(rows, target, settings=QUICK | settings)


def accuracy(model, rows, target="role"):
    answers = model.predict(rows)[target]
    return sum(answer == row[target] for answer, row in zip(answers, rows, strict=True)) / len(rows)


@pytest.mark.parametrize("classes", [ROLES, ROLES[:2]], ids=["three", "two"])
@pytest.mark.parametrize("head", ["logistic", "mlp", "svm", "forest", "bayes"])
def test_each_head_learns_and_is_sure_of_what_is_plain(head, classes):
    model, unseen = train(accounts(90, classes), head=head), accounts(60, classes, seed=1)
    assert accuracy(model, unseen) > 0.95
    assert (b"Support vectors" in model.files["CARD.md"]) == (head == "svm")
    assert sum(model.predict(unseen)["role_confidence"]) / len(unseen) > 0.85


def test_the_command_trains_on_a_file_of_labels_and_its_model_predicts(cli, tmp_path):
    table = pl.DataFrame(accounts(90))
    table.drop("role").write_csv(tmp_path / "accounts.csv")
    table.head(60).select("handle", "role").write_csv(tmp_path / "labels.csv")
    options = ["--labels", "labels.csv", "--target", "Role", "--set", "head=logistic"]
    done = cli("train", "accounts.csv", *options, "-o", "model", cwd=tmp_path)
    assert "20 practitioner" in done.stderr
    found = cli("predict", "accounts.csv", "--model", "model", cwd=tmp_path).stdout
    assert [row["role"] for row in csv.DictReader(io.StringIO(found))] == table["role"].to_list()
    assert "20 `practitioner`" in (tmp_path / "model/CARD.md").read_text()
    stored = b"".join(file.read_bytes() for file in (tmp_path / "model").iterdir())
    assert not any(handle.encode() in stored for handle in table["handle"])


def test_a_seed_repeats_a_model():
    first, again, other = (train(accounts(45), **{"training.seed": s}) for s in (1, 1, 2))
    assert first.files["model.onnx"] == again.files["model.onnx"] != other.files["model.onnx"]


def test_a_parent_is_a_label_and_a_stated_pronoun_still_wins():
    rows = accounts(120, TYPES, column="kind")
    for row in rows[60:]:
        row["kind"] = "Individual" if row["kind"] != "organization" else row["kind"]
    model = train(rows, "kind")
    assert model.targets["kind"].classes == TYPES
    assert accuracy(model, accounts(60, TYPES, seed=1, column="kind"), "kind") > 0.95
    said = [{"description": f"father and husband, {p}"} for p in ("she/her", "they/them")]
    assert model.predict(said)["kind"] == ["female", "Individual"]


def test_pronouns_leave_other_targets_alone_and_labels_may_be_missing_for_each():
    rows = [
        role | {"name": kind["description"], "kind": kind["role"]}
        for role, kind in zip(accounts(120), accounts(120, ("female", "male")), strict=True)
    ]
    partial = [row | {"kind" if n % 5 else "role": None} for n, row in enumerate(rows[::-1])]
    model = train(
        partial + rows[:40],
        ["role", "kind"],
        **{"extractors.name_ngrams.use": "ngrams"} | {"extractors.name_ngrams.field": "name"},
    )
    assert min(accuracy(model, rows[40:], target) for target in ("role", "kind")) > 0.9
    plain, stated = model.predict([rows[0], rows[0] | {"pronouns": "he"}])
    assert (plain["kind"], stated["kind"]) == ("female", "male")
    assert plain["role_confidence"] == stated["role_confidence"]


def test_labels_as_people_type_them_give_the_same_model():
    clean = accounts(45)
    typed = [
        row | {"role": f" {row['role'].upper()} "} if n < 9 else row for n, row in enumerate(clean)
    ]
    typed += [{"handle": "x", "role": blank} for blank in ("", "NA", "unknown", None)]
    assert train(typed).files == train(clean).files


def test_numbers_are_one_label_however_they_were_saved():
    rows = [row | {"role": ["0", 1, "0.0", 1.0][n % 4]} for n, row in enumerate(accounts(40))]
    assert train(rows).targets["role"].classes == ("0", "1")


def test_a_handful_of_labels_gives_a_model_that_points_the_right_way():
    for seed in range(4):
        model = userkind.train(accounts(8, ROLES[:2], seed), "role")
        assert accuracy(model, accounts(60, ROLES[:2], seed=9)) > 0.7


def test_pronouns_do_not_choose_among_other_kinds_of_people():
    names = dict(zip(ROLES, ["individual", "activist", "organization"], strict=True))
    model = train([row | {"role": names[row["role"]]} for row in accounts(60)])
    plain, stated = model.predict([{"text": "sale"}, {"text": "sale", "pronouns": "he/him"}])
    assert plain == stated


def test_an_extractor_with_nothing_to_read_is_named_and_left_off_the_card(caplog):
    model = train(accounts(60), **{"extractors.place": {"use": "ngrams", "field": "locaton"}})
    assert "place (locaton)" in caplog.text
    assert b"place" not in model.files["CARD.md"]


def test_labels_may_be_a_frame_and_their_account_fields_are_named(caplog):
    table = pl.DataFrame(accounts(60))
    labels = table.select("handle", "role", bio="description").head(45).to_pandas()
    model = userkind.train(table.select("handle", "text"), "role", labels=labels, settings=QUICK)
    assert model.manifest.trained_on["role"] == dict.fromkeys(ROLES, 15)
    assert "its bio will be read as the account's own description" in caplog.text


def test_a_class_with_one_example_is_kept_and_named(caplog):
    model = train([*accounts(30), {"description": "bot feed", "role": "robot"}])
    assert "robot (1)" in caplog.text
    assert "role_robot" in model.predict([{"description": "bot"}]).columns


@pytest.mark.parametrize("field", ["description", "text", "follower_count"])
def test_one_field_is_something_to_go_on_though_training_always_had_all(field):
    model = userkind.train(accounts(60), "role", settings=QUICK | {"training.thinned_copies": 0})
    assert model.predict([{field: accounts(1)[0][field]}])[0]["role"] != "unknown"


def test_a_field_that_training_lacked_changes_nothing():
    model = userkind.train(accounts(45), "role", settings={"head": "logistic"})
    row = accounts(1, seed=1)[0]
    more = row | {"name": "Mary Quillon", "likes_given": 10**6}
    assert model.predict([more]).to_dicts() == model.predict([row]).to_dicts()
    assert model.predict([{"name": "Mary Quillon"}])["role"] == ["unknown"]


def test_a_class_may_not_take_the_name_of_another_column():
    rows = [row | {"role": ["confidence", "doubt"][n % 2]} for n, row in enumerate(accounts(20))]
    with pytest.raises(userkind.UserkindError, match="two columns called role_confidence"):
        train(rows)


def test_weights_count():
    rows = [{"description": "same", "role": "ab"[n % 2], "w": 1 + 8 * (n % 2)} for n in range(60)]
    model = userkind.train(rows, "role", settings=QUICK, weights="w")
    assert model.predict(rows[:1])["role_b"][0] == pytest.approx(0.9, abs=0.05)


def test_a_recipe_file_extends_another(tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text(
        '[recipes.mine]\nextends = "fast"\nhead = { use = "forest", trees = 5 }\n'
        '[recipes.mine.extractors]\nnames = false\nplace = { use = "ngrams", field = "town" }\n'
    )
    rows = [{"town": row["description"], "role": row["role"]} for row in accounts(60)]
    model = userkind.train(rows, "role", recipe=recipe)
    assert (model.name, "names" in model.manifest.extractors) == ("mine", False)
    assert accuracy(model, rows) > 0.95


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": "party"}, 'no column "party".*role'),
        ({}, {"target": "handle"}, "column of labels"),
        ({"role": "one"}, {}, "at least two classes"),
        ({"role": ""}, {}, "No account has a label"),
        ({}, {"target": "description"}, "different values"),
        (dict.fromkeys(["handle", "description", "text", "follower_count"]), {}, "No labelled"),
        ({"site": "x"}, {"group": "site"}, "one group"),
        ({}, {"settings": {"extractors.post_ngram": False}}, 'no "post_ngram" to leave out'),
        ({}, {"recipe": "slow"}, "recipes are: fast"),
        ({}, {"settings": {"head": "tree"}}, 'No head named "tree".*forest'),
        ({}, {"settings": {"head.depth": 3}}, "head mlp, depth"),
        ({}, {"settings": {"extractors.bio_ngrams.bits": 99}}, "bio_ngrams, bits"),
        ({}, {"settings": {"trainig.seed": 1}}, "trainig"),
    ],
)
def test_a_mistake_is_named(change, options, message):
    with pytest.raises(userkind.UserkindError, match=message):
        userkind.train([row | change for row in accounts(150)], **{"target": "role"} | options)
