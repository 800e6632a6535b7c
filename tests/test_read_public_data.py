"""Real files, against their known counts and against a plain parse of the same bytes."""

import csv
import gzip
import html
import json
from collections import Counter

import pytest

import userkind


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        if ".csv" in path.suffixes:
            return list(csv.DictReader(file))
        if ".json" in path.suffixes:
            return json.load(file)
        return [json.loads(line) for line in file if line.strip()]


@pytest.mark.parametrize(
    ("name", "records", "totals"),
    [
        ("campaigns/climate.csv", 968, [696, 968, 0, 2213, 5342]),
        ("campaigns/veganism.csv.gz", 7754, [4251, 7750, 4, 15912, 104976]),
        ("campaigns/keto-stream.txt", 155, [133, 76, 79, 165, 371]),
        ("congress/posts.jsonl.gz", 131128, [1053, 93535, 37593, None, None]),
        ("congress/profiles.json.gz", 1063, [1063, None]),
        ("crowdflower/accounts.csv.gz", 13121, [13121, None]),
        ("crowdflower/original.csv.gz", 20050, [18795, 20050]),
        ("humanizr/accounts.csv.gz", 4940, [4940, None]),
        ("formats/twitter-v1-tweets.jsonl", 25, [1]),
        ("formats/twitter-v1-users.json", 3, [3]),
        ("formats/twitter-v2-pages.jsonl", 100, [98]),
        ("formats/twitter-v2-flat.jsonl", 100, [96]),
        ("formats/twitter-v2-users.jsonl", 96, [91]),
        ("formats/twitter-v2-stream-with-error.jsonl", 7, [7]),
        ("formats/snscrape.jsonl", 10, [10]),
        ("formats/zeeschuimer-x.ndjson", 15, [13]),
        ("formats/minet-tweets.csv", 4, [4]),
        ("formats/minet-bluesky-posts.csv", 157, [97, 117, 2]),
        ("formats/bluesky-posts.json", 123, [97, 117, 2]),
        ("formats/bluesky-profiles.json", 5, [5]),
        ("formats/bluesky-jetstream.jsonl", 152, [30, 17, 15]),
        ("formats/mastodon-hashtag.json", 5, [5]),
        ("formats/m3-input.jsonl", 7, [7]),
    ],
)
def test_real_files_give_their_known_counts(data, name, records, totals):
    found = userkind.inspect(data / name).to_dict()
    assert found["files"][0]["records"] == records
    assert list(found["totals"].values())[: len(totals)] == totals


def test_real_labels_join_by_exact_id(data):
    congress = userkind.read(
        data / "congress/profiles.json.gz", labels=data / "congress/labels.csv"
    )
    labels = congress.values("user_type")
    assert [labels.count(kind) for kind in ("male", "female", "organization")] == [607, 159, 79]


def test_congress_posts_profiles_and_labels_join(data, caplog):
    folder = data / "congress"
    congress = userkind.read(
        folder / "posts.jsonl.gz", folder / "profiles.json.gz", labels=folder / "labels.csv"
    )
    assert list(congress.totals().values())[:3] == [1053 + 1063 - 740, 93535, 37593]
    assert "430 rows matched no account" in caplog.text
    labelled = {row["user_id"]: row["party"] or None for row in rows(folder / "labels.csv")}
    assert congress.values("party") == [labelled.get(id_) for id_ in congress.values("id")]
    assert not congress.activity["text"].str.contains(r"(^|\s)[RQ]T @\w").any()


def test_ids_keep_every_digit(data):
    profiles = data / "congress/profiles.json.gz"
    assert userkind.read(profiles).values("id") == [u["id_str"] for u in rows(profiles)["users"]]
    climate = data / "campaigns/climate.csv"
    assert set(userkind.read(climate).values("id")) == {r["user_id"][1:] for r in rows(climate)}


def test_long_text_wins_and_reposted_words_are_not_the_reposters(data):
    path = data / "campaigns/keto-stream.txt"
    texts = dict(userkind.read(path).activity.select("id", "text").rows())
    long = [t for t in rows(path) if "extended_tweet" in t]
    assert [texts[t["id_str"]] for t in long] == [
        html.unescape(t["extended_tweet"]["full_text"]).strip() for t in long
    ]
    assert len(long) > 10
    assert {texts[t["id_str"]] for t in rows(path) if "retweeted_status" in t} == {None}


def test_mastodons_html_becomes_text_and_its_profile_fields_give_pronouns(data):
    accounts = userkind.read(data / "formats/mastodon-hashtag.json").to_polars()
    for field in ("description", "text"):
        assert not accounts[field].str.contains(r"</?(p|a|br|span)\b|&\w+;").any()
    assert accounts["pronouns"].str.contains("^[Hh]e/him").sum() == 2


def test_a_bluesky_feed_counts_the_same_from_minet_as_from_the_api(data):
    minet, api = (
        userkind.read(data / "formats" / name)
        for name in ("minet-bluesky-posts.csv", "bluesky-posts.json")
    )
    for field in ("id", "handle", "name"):
        assert minet.values(field) == api.values(field)
    assert minet.counts().drop("likes_received").equals(api.counts().drop("likes_received"))


def test_humanizrs_tweets_and_likes_are_the_accounts_counts(data):
    path = data / "humanizr/accounts.csv.gz"
    accounts, table = userkind.read(path), rows(path)
    for field, header in [("post_count", "tweets"), ("likes_given", "likes")]:
        assert accounts.values(field) == [float(row[header]) for row in table]
    assert accounts.values("text") == [None] * 4940
    assert Counter(accounts.values("label")) == {"individual": 3162, "organization": 1778}


def test_crowdflower_keeps_its_handles_and_labels(data):
    path = data / "crowdflower/accounts.csv.gz"
    accounts = userkind.read(path)
    assert accounts.values("handle") == [row["handle"] for row in rows(path)]
    kinds = Counter(accounts.values("user_type"))
    assert kinds == {"female": 5159, "male": 4518, "organization": 3444}
    original = userkind.read(data / "crowdflower/original.csv.gz")
    assert set(original.values("handle")) >= set(accounts.values("handle"))
