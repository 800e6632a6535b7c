"""Accounts, posts, reposts and likes by type of account, in Python and from the command."""

import json
from collections import Counter
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import userkind

EXAMPLE = Path(__file__).parents[1] / "examples/campaign.csv"
COUNTS = ("accounts", "posts", "reposts", "reposts_received", "likes_received")
# Stated pronouns and an id alone settle the types, however the model was trained.
TABLE = """\
user_id,name,bio,tweet_id,text,lang,retweet_count,like_count,retweeted_id,retweeted_user_id
1,Ann Lee,"Mum, she/her",11,I am out today,en,3,10,,
1,Ann Lee,"Mum, she/her",12,I am out again,en,1,20,,
2,Bo Tarrow,"Dad, he/him",13,Je suis là,fr,0,10,,
2,Bo Tarrow,"Dad, he/him",14,RT @far: Words,fr,50,0,19,9
3,,,15,,,0,0,,
4,,,16,,,0,many,,
"""


@pytest.fixture(scope="module")
def model():
    return userkind.load()


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "posts.csv").write_text(TABLE, encoding="utf-8")
    return path


def by_type(report):
    return {kind: [row[c] for c in COUNTS] for kind, row in report.targets["user_type"].items()}


def test_each_type_gets_what_its_accounts_did_and_received(table, model):
    report = userkind.report(table, model)
    assert by_type(report) == {
        "female": [1, 2, 0, 4, 30],
        "male": [1, 1, 1, 0, 10],
        "organization": [0, 0, 0, 0, 0],
        "unknown": [1, 1, 0, 0, 0],
    }
    assert report.totals == dict(zip(COUNTS, [3, 4, 1, 4, 40], strict=True))
    assert report.targets["user_type"]["female"]["shares"]["likes_received"] == 0.75


def test_coarse_counts_parents_only(table, model):
    found = by_type(userkind.report(table, model, coarse=True))
    assert set(found) == {"individual", "organization", "unknown"}
    assert found["individual"] == [2, 3, 1, 4, 40]


def test_what_is_left_out_is_shown_apart(table, model):
    report = userkind.report(table, model)
    assert report.outside == {"posts": 1, "reposts_received": 50, "likes_received": None}
    assert "Not counted: 1 post by authors who were only reposted (50 reposts" in str(report)
    assert "Skipped: 1 broken record." in str(report)


def test_the_share_of_accounts_that_write_in_another_language(table):
    model = userkind.load()
    model.language = "en"
    report = userkind.report(table, model)
    assert (report.language["accounts_with_language"], report.language["other_share"]) == (2, 0.5)
    assert "1 (50.0%) write in another" in " ".join(str(report).split())


def test_counts_that_the_input_lacks_are_null_not_zero(tmp_path, model):
    (path := tmp_path / "profiles.csv").write_text("name,bio\nAnn Lee,she/her\n")
    report = userkind.report(path, model)
    assert by_type(report)["female"] == [1, None, None, None, None]
    assert "Not in the input: posts, reposts, reposts received, likes received." in str(report)


def test_the_types_are_those_of_predict(model):
    data = userkind.read(EXAMPLE, since="2025-06-04")
    counted = {kind: row[0] for kind, row in by_type(userkind.report(data, model)).items()}
    assert Counter(counted) == Counter(model.predict(data)["user_type"])


def test_the_command_prints_or_writes_the_same_report(cli, tmp_path, model):
    report = userkind.report(EXAMPLE, model)
    assert cli("report", EXAMPLE).stdout == f"{report}\n"
    assert json.loads(cli("report", EXAMPLE, "--json").stdout) == report.to_dict()
    assert cli("report", EXAMPLE, "-o", tmp_path / "report.json").stdout == ""
    assert json.loads((tmp_path / "report.json").read_text()) == report.to_dict()


@pytest.mark.parametrize(
    ("output", "message"), [("in.json", "would replace"), ("out.pdf", "End the name in .html")]
)
def test_an_output_that_cannot_be_meant_is_refused(cli, tmp_path, output, message):
    (source := tmp_path / "in.json").write_text('{"handle": "ann"}')
    done = cli("report", "in.json", "-o", output, cwd=tmp_path)
    assert message in done.stderr
    assert (list(tmp_path.iterdir()), source.read_text()) == ([source], '{"handle": "ann"}')


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("climate.csv", [696, 968, 0, 2213, 5342]),
        ("veganism.csv.gz", [4251, 7750, 4, 15912, 104976]),
        ("keto-stream.txt", [133, 76, 79, 165, 371]),
    ],
)
def test_the_types_of_a_real_campaign_add_up_to_its_known_totals(cli, data, name, totals):
    report = json.loads(cli("report", data / "campaigns" / name, "--json").stdout)
    types = report["targets"]["user_type"].values()
    assert [report["totals"][count] for count in COUNTS] == totals
    assert [sum(row[count] for row in types) for count in COUNTS] == totals


def test_frames_and_records_are_read_as_their_file_is():
    expected = userkind.report(EXAMPLE)
    for same in (pl.read_csv(EXAMPLE), pd.read_csv(EXAMPLE), pl.read_csv(EXAMPLE).to_dicts()):
        found = userkind.report(same)
        assert (found.totals, found.targets) == (expected.totals, expected.targets)
