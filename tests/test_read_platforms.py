"""Each collector's format in made-up records, and a platform that another package adds."""

import json
import os
from pathlib import Path

import pytest

import userkind

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("path", sorted((FIXTURES / "collectors").iterdir()), ids=lambda p: p.name)
def test_every_collector_tells_the_same_story(path):
    """Ann posts at length, and Bo reposts her."""
    data = userkind.read(path, hashtags=["rivers"], langs=["en"], since="2024-03-01", strict=True)
    assert data.values("handle") == ["ann", "bo"]
    assert data.values("name") == ["Ann Wrenfield", "Bo Tarrow"]
    assert data.values("text") == ["Mud & reeds, all day #rivers", None]
    assert list(data.totals().values()) == [2, 1, 1, 3, 5]


def test_mastodon_profiles_give_text_and_pronouns():
    data = userkind.read(FIXTURES / "collectors/mastodon.json")
    assert data.values("description")[0] == "Potter\nCyclist"
    assert data.values("pronouns") == ["she/her", None]


def test_jetstream_honours_deletions_and_leaves_out_those_who_only_like():
    data = userkind.read(FIXTURES / "jetstream.jsonl", strict=True)
    assert (data.values("id"), data.values("handle")) == (["did:plc:ann"], ["ann.example.org"])
    assert (data.values("name"), data.values("text")) == (["Ann Wrenfield"], ["Kept"])


def test_broken_records_among_a_platforms_are_named(tmp_path, caplog):
    good = (FIXTURES / "collectors/twitter-v1.jsonl").read_text(encoding="utf-8").splitlines()[0]
    wrong_type = json.dumps(json.loads(good) | {"retweet_count": "many"})
    half_an_emoji = json.dumps(
        json.loads(good) | {"id_str": "77", "extended_tweet": None, "text": "\ud83d"}
    )
    lines = [
        good[40:],
        good,
        "",
        wrong_type,
        '{"id": 3}',
        half_an_emoji,
        '{"limit": {}}',
        good[:40],
    ]
    (path := tmp_path / "stream").write_text("\r\n".join(lines), encoding="utf-8")
    data = userkind.read(path)
    assert (data.totals()["posts"], data.files[0].skipped) == (2, 4)
    for line in (1, 4, 5, 8):
        assert f"stream, line {line}: " in caplog.text


def test_another_package_can_add_a_platform(cli, tmp_path):
    (about := tmp_path / "chirp-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: chirp\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[userkind]\nchirp = userkind_chirp\n")
    manual = (FIXTURES.parents[1] / "docs/inputs.md").read_text(encoding="utf-8")
    source = manual.split("## Adding a platform")[1].split("```python")[1].split("```")[0]
    (tmp_path / "userkind_chirp.py").write_text(source)
    chirp = {"chirp_id": 1, "by": {"nick": "ann"}, "says": "Hi", "at": 1710325800, "stars": 4}
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = cli("inspect", "--json", stdin=json.dumps(chirp).encode(), env=environment)
    found = json.loads(done.stdout)
    assert (found["files"][0]["readers"], found["totals"]["likes_received"]) == (["chirp"], 4)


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
        ("formats/minet-bluesky-posts.csv", 157, [99]),
        ("formats/bluesky-posts.json", 123, [97]),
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
