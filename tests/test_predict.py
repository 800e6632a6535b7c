"""`Model.predict`: what it takes, and what holds of every answer."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind
from made_up import accounts

MODEL = userkind.load()
CLASSES = ["user_type_female", "user_type_male", "user_type_organization"]
ROWS = [
    {"id": "1", "name": "Mary Quillon", "follower_count": 120, "text": "Off to the creek"},
    {"id": "2", "name": "Alderby Council", "follower_count": None, "text": None},
]

pieces = st.sampled_from(["she", "/", "her", " ", "@", "://", "Mary", "\0", "\ud83d", "\U0010ffff"])
texts = st.none() | st.text() | st.lists(pieces).map("".join)
counts = st.none() | st.integers(-1, 10**12)
any_account = st.fixed_dictionaries(
    {"id": st.just("1")},
    optional=dict.fromkeys(["handle", "name", "description", "text", "pronouns"], texts)
    | dict.fromkeys(["follower_count", "post_count"], counts),
)


@given(st.lists(any_account, min_size=1, max_size=6))
def test_an_account_gets_the_same_probabilities_alone_and_in_any_batch(rows):
    for row, together in zip(rows, MODEL.predict(rows), strict=True):
        alone = MODEL.predict([row])[0]
        assert [alone[c] for c in CLASSES] == pytest.approx(
            [together[c] for c in CLASSES], abs=1e-5
        )
        assert sum(together[c] for c in CLASSES) == pytest.approx(1, abs=1e-5)


@given(any_account, st.floats(0, 1), st.booleans())
def test_an_answer_is_as_sure_as_was_asked(row, least, coarse):
    found = MODEL.predict([row], min_confidence=least, coarse=coarse)[0]
    confidence = found["user_type_confidence"]
    assert confidence is None if found["user_type"] == "unknown" else least <= confidence <= 1
    assert not (coarse and found["user_type"] in ("female", "male"))


def test_doubt_falls_back_to_the_parent_and_then_to_unknown():
    row = [{"name": "Robin Quillon"}]
    first = MODEL.predict(row)[0]
    person = first["user_type_female"] + first["user_type_male"]
    second = MODEL.predict(row, min_confidence=first["user_type_confidence"] + 0.001)[0]
    assert second["user_type"] == "individual"
    assert second["user_type_confidence"] == pytest.approx(person, abs=1e-5)
    assert MODEL.predict(row, min_confidence=1)["user_type"] == ["unknown"]


def test_nothing_to_go_on_is_unknown():
    rows = [{"id": 12345678901234567890}, {"name": " \n"}, {"location": "Alderby"}, {}]
    found = MODEL.predict(rows)
    assert found["user_type"] == ["unknown"] * 4
    assert found["id"] == ["12345678901234567890", None, None, None]


def test_missing_is_not_zero():
    rows = [{"handle": "alderby", "likes_given": likes} for likes in (0, None, float("nan"), "")]
    zero, *missing = MODEL.predict(rows)["user_type_organization"]
    assert set(missing) == set(MODEL.predict([{"handle": "alderby"}])["user_type_organization"])
    assert zero > missing[0]


@pytest.mark.parametrize(
    "same",
    [
        pl.DataFrame(ROWS),
        pd.DataFrame(ROWS),
        iter(ROWS),
        [userkind.Account(**row) for row in ROWS],
        [
            {
                "user_id": 1,
                "Display Name": "Mary Quillon",
                "followers": "120",
                "tweet": ROWS[0]["text"],
            },
            {"user_id": 2, "Display Name": "Alderby Council"},
        ],
        [{**row, "text": None, "posts": [row["text"]] if row["text"] else []} for row in ROWS],
    ],
    ids=["polars", "pandas", "iterator", "accounts", "other names", "posts"],
)
def test_every_form_of_input_gives_the_same_rows(same):
    assert MODEL.predict(same).to_dicts() == MODEL.predict(ROWS).to_dicts()


def test_items_are_never_merged_and_keep_their_order_across_chunks():
    rows = accounts(700) * 2
    found = MODEL.predict(rows, keep=["role"])
    assert found["handle"] == [row["handle"] for row in rows]
    assert found["role"] == [row["role"] for row in rows]
    assert found[1399] == pytest.approx(MODEL.predict(rows[-1:], keep=["role"])[0], abs=1e-5)


def test_reposted_and_quoted_words_are_not_the_accounts():
    news = "@harbourline: Breaking news, read the full story on our site"
    posts = [None, f"RT {news}", "So good", f"So good QT {news}"]
    for rows in (
        [{"name": "Robin", "text": text} for text in posts],
        [{"name": "Robin", "posts": [text] if text else []} for text in posts],
    ):
        none, repost, own, quoting = MODEL.predict(rows)
        assert none == repost != own == quoting


@pytest.mark.parametrize("count", ["1,234", "1.2K", "1 234", "1.2 k", "10K+", "N/A "])
def test_a_count_under_posts_is_not_read_as_a_post(count):
    rows = [{"name": "Robin", "posts": posts} for posts in (count, None, "So good")]
    counted, without, written = MODEL.predict(rows)
    assert counted == without != written


def test_pandas_gaps_rows_and_index_carry_through():
    frame = pd.DataFrame(ROWS, index=[7, 3]).convert_dtypes()
    expected = MODEL.predict(ROWS)
    assert MODEL.predict(frame.iloc[1]).to_dicts() == [expected[1]]
    assert MODEL.predict([dict(frame.loc[3])]).to_dicts() == [expected[1]]
    frame["type"] = MODEL.predict(frame).to_pandas()["user_type"]
    assert frame["type"].tolist() == expected["user_type"]


def test_no_accounts_give_no_rows_with_the_usual_columns():
    found = MODEL.predict([])
    assert (len(found), found.columns) == (0, MODEL.predict(ROWS).columns)


@pytest.mark.parametrize(("field", "enough"), [("description", 400), ("name", 40)])
def test_a_huge_field_is_read_only_so_far(field, enough):
    long, longer = ({field: "river " * count} for count in (enough, 4_000_000))
    assert MODEL.predict([longer]).to_dicts() == MODEL.predict([long]).to_dicts()


def test_a_model_is_shared_between_threads_and_sent_to_processes():
    rows = accounts(60)
    expected = MODEL.predict(rows).to_dicts()
    with ThreadPoolExecutor(4) as pool:
        assert all(p.to_dicts() == expected for p in pool.map(MODEL.predict, [rows] * 20))
    assert pickle.loads(pickle.dumps(MODEL)).predict(rows).to_dicts() == expected


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("tweets.csv", {}, "userkind.read"),
        (["ann"], {}, "dict or an Account"),
        ([{"colour": "red"}], {}, "None of these is a field.*colour"),
        ([{"handle": "a", "followers": "many"}], {}, 'follower_count is "many"'),
        ([{"text": "hi", "user": {"screen_name": "a"}}], {}, "holds a record.*userkind.read"),
        (ROWS, {"keep": ["party"]}, 'no column "party"'),
        (ROWS, {"min_confidence": 80}, "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(data, options, message):
    with pytest.raises(userkind.UserkindError, match=message):
        MODEL.predict(data, **options)
