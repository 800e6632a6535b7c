"""Each collector's format in made-up records, and a platform that another package adds."""

import json
import math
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


def test_minet_gives_a_bluesky_repost_to_the_reposter(tmp_path):
    (path := tmp_path / "feed.csv").write_text(
        "uri,user_did,user_handle,text,like_count,repost_by_user_did,match_query\n"
        "at://1,did:ann,ann.test,Reposted,9,did:bo,1\n"
        "at://2,did:cy,handle.invalid,Own,2,,1\n"
    )
    data = userkind.read(path)
    assert (data.values("id"), data.values("handle")) == (["did:bo", "did:cy"], [None, None])
    assert data.values("text") == [None, "Own"]
    assert list(data.totals().values()) == [2, 1, 1, None, 2]


def test_nan_in_a_platforms_record_is_a_missing_value(tmp_path):
    first = (FIXTURES / "collectors/twitter-v1.jsonl").read_text(encoding="utf-8").splitlines()[0]
    (path := tmp_path / "tweets").write_text(json.dumps(json.loads(first) | {"lang": math.nan}))
    assert userkind.read(path, strict=True).langs.to_list() == [None]


def test_another_package_can_add_a_platform(cli, tmp_path):
    (about := tmp_path / "chirp-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: chirp\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[userkind]\nchirp = userkind_chirp\n")
    manual = (FIXTURES.parents[1] / "docs/plugins.md").read_text(encoding="utf-8")
    source = manual.split("## A reader")[1].split("```python")[1].split("```")[0]
    (tmp_path / "userkind_chirp.py").write_text(source)
    chirp = {"chirp_id": 1, "by": {"nick": "ann"}, "says": "Hi", "at": 1710325800, "stars": 4}
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = cli("inspect", "--json", stdin=json.dumps(chirp).encode(), env=environment)
    found = json.loads(done.stdout)
    assert (found["files"][0]["readers"], found["totals"]["likes_received"]) == (["chirp"], 4)
