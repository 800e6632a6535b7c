"""What is counted: accounts, posts, reposts and what they received; narrowing; labels."""

import json
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind
from userkind import UserkindError


def tweet(number, author, day, text="Hello", reposts=0, likes=0, bio=None, **more):
    user = {
        "id_str": str(author),
        "screen_name": f"u{author}",
        "description": bio,
        "statuses_count": 1,
    }
    return {
        "id_str": str(number),
        "user": user,
        "created_at": f"{date(2024, 3, day):%a %b %d} 12:00:00 +0000 2024",
        "text": text,
        "retweet_count": reposts,
        "favorite_count": likes,
        **more,
    }


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / f"file{len(list(tmp_path.iterdir()))}"
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        path.write_text(text, encoding="utf-8")
        return path

    return write


STREAM = [
    tweet(1, 1, 1, "Mine #Rivers", bio="old", lang="en"),
    tweet(2, 2, 2, "RT @u1: Mi…", 1, retweeted_status=tweet(1, 1, 1, "Mine #Rivers", 1, 9, "mid")),
    tweet(3, 3, 3, "RT @u1: Mi…", 2, retweeted_status=tweet(1, 1, 1, "Mine #Rivers", 2, 8, "new")),
    tweet(4, 3, 4, "RT @u9: Far", 50, retweeted_status=tweet(9, 9, 1, "Far", 50, 70)),
    tweet(5, 4, 5, "Voilà", 0, 1, lang="fr", quoted_status=tweet(8, 8, 1, "Quoted", 30, 30)),
]
TOTALS = {"accounts": 4, "posts": 2, "reposts": 3, "reposts_received": 2, "likes_received": 9}


def test_only_those_who_post_or_repost_are_accounts(file):
    data = userkind.read(file(STREAM))
    assert data.values("id") == ["1", "2", "3", "4"]
    assert data.values("text") == ["Mine #Rivers", None, None, "Voilà"]
    assert data.totals() == TOTALS


@given(st.permutations(STREAM + STREAM[:3]))
def test_order_and_repeats_change_no_total_and_no_profile(tmp_path_factory, records):
    path = tmp_path_factory.getbasetemp() / "shuffled"
    path.write_text("\n".join(map(json.dumps, records)))
    data = userkind.read(path)
    assert data.totals() == TOTALS
    assert data.values("description")[data.values("id").index("1")] == "new"


def test_a_bio_that_was_emptied_stays_empty(file):
    data = userkind.read(file([tweet(2, 1, 2), tweet(1, 1, 1, bio="old")]))
    assert data.values("description") == [None]


def test_counts_that_the_file_lacks_are_null(file):
    posts = userkind.read(file("handle,text\nann,Hi\nann,Hi\n")).totals()
    assert list(posts.values()) == [1, 2, 0, None, None]
    profiles = userkind.read(file("handle,bio,text\nann,Potter,Hi\n")).totals()
    assert list(profiles.values()) == [1, None, None, None, None]


def test_reposted_and_quoted_words_are_not_the_accounts(file):
    rows = ["a,RT @x words,5", "b,Well &amp; good QT @x words,1", "c,#RT @x please,1"]
    data = userkind.read(file("\n".join(["handle,text,retweets", *rows])))
    assert data.values("text") == [None, "Well & good", "#RT @x please"]
    assert list(data.totals().values()) == [3, 2, 1, 2, None]


def test_a_post_is_the_same_by_its_permalink_but_not_by_a_shared_link(file):
    rows = "handle,text,url\nann,Hi,{0}\nann,Hi!,{0}\n"
    assert userkind.read(file(rows.format("https://x.com/ann/status/5"))).totals()["posts"] == 1
    assert userkind.read(file(rows.format("https://example.org/"))).totals()["posts"] == 2


def test_a_handle_joins_only_where_an_id_is_absent(file, caplog):
    data = userkind.read(file("id,handle,name\n1,ann,\n,ANN,Ann\n2,bo,\n3,bo,\n,bo,Bo\n"))
    assert list(zip(data.values("id"), data.values("name"), strict=True)) == [
        ("1", "Ann"),
        ("2", None),
        ("3", None),
        (None, "Bo"),
    ]
    assert "1 handle belonged to several ids (bo)" in caplog.text


def test_files_join_by_platform_and_id(file):
    table = file("id,platform,name\n1,,Ann\n2,mastodon,Bo\n")
    data = userkind.read([file(STREAM[:2]), table])
    assert data.values("platform") == ["twitter", "twitter", "mastodon"]
    assert data.values("name") == ["Ann", None, "Bo"]


def test_posts_are_newest_first_and_no_more_than_asked_for(file):
    path = file([tweet(day, 1, day, f"day {day}") for day in (2, 3, 1)])
    (posts,) = userkind.read(path, max_posts=2).values("posts")
    assert [post.text for post in posts] == ["day 3", "day 2"]
    assert posts[0].time == datetime(2024, 3, 3, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({"hashtags": ["#rivers"]}, ["1", "2", "3"]),
        ({"langs": "FR"}, ["4"]),
        ({"since": "2024-03-02", "until": date(2024, 3, 3)}, ["2", "3"]),
        ({"until": "2024-03-02T11:00"}, ["1"]),
    ],
)
def test_narrowing(file, options, ids):
    assert userkind.read(file(STREAM), **options).values("id") == ids


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hashtags": ["river"]}, "No account"),
        ({"since": "soon"}, "Write the date as"),
        ({"since": "01/02/2024"}, "Write the date as"),
        ({"since": "2024-03-02", "until": "2024-03-01"}, "is after"),
    ],
)
def test_narrowing_that_cannot_be_meant_is_refused(file, options, message):
    with pytest.raises(UserkindError, match=message):
        userkind.read(file(STREAM), **options)


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-13 10:30:00", "2024-03-13T05:30:00-05:00", "2024-03-13T10:30:00.000Z"),
        *("13/03/2024 10:30", "3/13/24 10:30 AM", "13.03.2024 10:30", "2024/03/13 10:30"),
        *("March 13, 2024 at 10:30 am", "Wed Mar 13 10:30:00 +0000 2024"),
        *("1710325800", "1710325800000", "45364.4375", "45364.43749999"),
        *("2024-03-13 11:30:00 CET", "Wed Mar 13 2024 11:30:00 GMT+0100 (Mitteleuropa)"),
    ],
)
def test_dates_as_tools_and_people_write_them(file, written):
    data = userkind.read(file(f'handle,date,text\nann,"{written}",Hi\n'), since="2024-01-01")
    assert data.activity["time"].to_list() == [datetime(2024, 3, 13, 10, 30, tzinfo=UTC)]


def test_a_time_before_the_calendar_is_unknown(file):
    path = file("handle,date,text\nann,0001-01-01T00:00:00+01:00,Hi\n")
    assert userkind.read(path, max_posts=2).values("posts")[0][0].time is None


def test_dates_that_read_two_ways_matter_only_to_a_choice_of_dates(file):
    path = file("handle,date,text\nann,01/02/2024,Hi\n")
    assert len(userkind.read(path)) == 1
    with pytest.raises(UserkindError, match='line 2: "01/02/2024" may have its day or its month'):
        userkind.read(path, since="2024-01-15")
    with pytest.raises(UserkindError, match="--lang needs"):
        userkind.read(path, langs=["en"])


def test_labels_join_and_never_create_an_account(file, caplog):
    accounts = file("id,handle\n1,ann\n2,bo\n3,cy\n4,cy\n5,di\n6,ed\n")
    rows = [
        "1,renamed,female,0",
        ",@BO,male,1",
        ",cy,male,2",
        "9,di,male,3",
        "6,,male,4",
        "6,,female,4",
    ]
    data = userkind.read(accounts, labels=file("\n".join(["user_id,screen_name,kind,fold", *rows])))
    assert data.values("handle") == ["ann", "bo", "cy", "cy", "di", "ed"]
    assert data.values("kind") == ["female", "male", None, None, None, None]
    assert data.values("fold") == ["0", "1", None, None, None, "4"]
    for warning in ("1 row matched no account (line 5)", "several accounts", "disagreed"):
        assert warning in caplog.text
