"""predict --explain."""

import warnings

import polars as pl
import pytest

import userkind
from made_up import MOTIVES, with_timelines, yun_with

BAKERY = {
    "name": "Hill Street",
    "description": "Official account. We ship our products daily",
    "text": "hello",
    "follower_count": 900,
}


@pytest.fixture(scope="module")
def default():
    return userkind.load()


@pytest.mark.parametrize(
    ("field", "modality"),
    [("description", "description"), ("text", "posts"), ("follower_count", "counts")],
)
def test_an_effect_is_what_the_answer_loses_without_the_modality(default, field, modality):
    row = default.predict([BAKERY], explain=True)[0]
    without = default.predict([BAKERY | {field: None}])[0]["user_type_organization"]
    assert row["user_type"] == "organization"
    assert row[f"user_type_effect_{modality}"] == pytest.approx(
        row["user_type_confidence"] - without, abs=1e-5
    )
    assert (row["user_type_effect_location"], row["user_type_words_location"]) == (0, None)


def test_the_default_models_words_are_those_that_carry_its_answer(default):
    rows = [
        {"description": "Likes hiking and being a proud wife"},
        {"description": "Dad of two, she/her"},
    ]
    words = default.predict(rows, explain=True)["user_type_words_description"]
    assert [found.split()[0] for found in words] == ["wife", "she/her"]


def test_explaining_changes_no_answer_and_follows_the_one_given(default):
    rows = [{"description": f"mother of {n}"} for n in range(70)] + [{"id": "1"}]
    plain, found = (
        default.predict(rows, coarse=True, explain=e).to_polars() for e in (False, True)
    )
    assert found.select(plain.columns).equals(plain)
    assert found["user_type_effect_description"].is_null().to_list() == [False] * 70 + [True]
    fine = default.predict(rows[69:70], explain=True)[0]["user_type_effect_description"]
    assert 0 < found["user_type_effect_description"][69] < fine
    assert default.predict([], coarse=True, explain=True).columns == found.columns


def test_attention_finds_the_words_and_each_target_its_modality():
    settings = yun_with(
        "posts", "network", head__targets="apart", head__epochs=12, head__patience=12
    )
    known, new = with_timelines(240), with_timelines(20, seed=1)
    known, new = (
        [
            row
            | {
                "mentioned": f"{row['role']}_hub1",
                "posts": [p.split("@")[0] for p in row["posts"] if "RT" not in p],
            }
            for row in rows
        ]
        for rows in (known, new)
    )
    model = userkind.train(known, ["role", "motive"], recipe="yun", settings=settings)
    found = model.predict(new, explain=True).to_polars()
    means = found.select(pl.col("^.*_effect_.*$").mean()).row(0, named=True)
    assert means["role_effect_network"] > 0.3 > abs(means["role_effect_posts"])
    assert means["motive_effect_posts"] > 0.3 > abs(means["motive_effect_network"])
    pairs = zip(found["motive_words_posts"], new, strict=True)
    assert sum(words.split()[0] in MOTIVES[row["motive"]] for words, row in pairs) >= 16
    with warnings.catch_warnings(action="error"):
        unread = model.predict([new[0] | {"posts": ["zzyzx"]}], explain=True)[0]
    assert (unread["motive_effect_posts"], unread["motive_words_posts"]) == (0, None)


def test_the_command_keeps_words_as_text(cli):
    done = cli("predict", "--explain", stdin=b"handle,bio\na,=wife+mother\n")
    assert pl.read_csv(done.stdout.encode())["user_type_words_description"][0] == "'=wife+mother"
