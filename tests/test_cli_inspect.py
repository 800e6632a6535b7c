"""`userkind inspect`, and the options with which every command chooses its input."""

import json
import os
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples/campaign.csv"


def test_it_shows_the_columns_that_were_used_and_ignored(cli):
    table = "Konto;followers;分类\nann;3;a\nbo;many;b\n".encode()
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = cli("inspect", "--column", "handle=Konto", stdin=table, env=windows)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {
        "stdin: CSV with semicolons, a table of accounts",
        "1 record read, 1 skipped",
        "handle <- Konto",
        "follower_count <- followers",
        "Columns ignored: 分类",
        "posts not in the input",
    } <= set(lines)


def test_json_gives_the_counts_after_narrowing(cli):
    options = ["--hashtag", "cleanrivers", "--since", "2025-06-04", "--until", "2025-06-04"]
    found = json.loads(cli("inspect", EXAMPLE, "--json", "--lang", "en", *options).stdout)
    assert list(found["totals"].values()) == [4, 3, 1, 107, 339]
    assert (found["files"][0]["records"], found["fields"]["description"]) == (25, 4)
