"""`userkind predict`: what it writes, where, and what it leaves alone."""

import csv
import gzip
import io
import os
import resource
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import userkind

EXAMPLE = Path(__file__).parents[1] / "examples/campaign.csv"
BROKEN = b"handle,followers\nann,1\nbo,many\ncy,3\n"
READ_BACK = {
    ".csv": lambda path: pl.read_csv(path, schema_overrides={"id": pl.String}),
    ".tsv": lambda path: pl.read_csv(path, separator="\t", schema_overrides={"id": pl.String}),
    ".jsonl": pl.read_ndjson,
    ".parquet": pl.read_parquet,
}


def rows(done):
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


@pytest.fixture(scope="module")
def expected():
    return userkind.load().predict(userkind.read(EXAMPLE)).to_polars()


def test_stdout_has_a_row_for_each_account_and_stderr_says_what_was_read(cli, expected):
    done = cli("predict", EXAMPLE)
    assert READ_BACK[".csv"](io.StringIO(done.stdout)).equals(expected)
    assert len(expected) == 12
    assert expected.columns[:4] == ["id", "handle", "user_type", "user_type_confidence"]
    assert "CSV, a table of posts, 25 records" in done.stderr


@pytest.mark.parametrize("suffix", READ_BACK)
def test_each_format_holds_the_same_predictions(cli, tmp_path, expected, suffix):
    output = tmp_path / f"types{suffix}"
    assert cli("predict", EXAMPLE, "-o", output).stdout == ""
    assert READ_BACK[suffix](output).equals(expected)
    assert list(tmp_path.iterdir()) == [output]


def test_compressed_input_may_be_piped(cli, expected):
    found = rows(cli("predict", stdin=gzip.compress(EXAMPLE.read_bytes())))
    assert [row["user_type"] for row in found] == expected["user_type"].to_list()


def test_coarse_and_doubtful_answers(cli):
    coarse = rows(cli("predict", EXAMPLE, "--coarse"))
    assert {row["user_type"] for row in coarse} == {"individual", "organization"}
    (doubtful,) = rows(cli("predict", "--min-confidence", "1", stdin=b"handle\nxq7\n"))
    assert (doubtful["user_type"], doubtful["user_type_confidence"]) == ("unknown", "")


def test_handles_and_ids_stay_text(cli, tmp_path):
    table = b"id,handle,=sum\n1311853262681841665,=cmd,@x\n007,NA,-5\n"
    done = cli("predict", "--keep", "=sum", stdin=table)
    assert [(row["id"], row["handle"], row["'=sum"]) for row in rows(done)] == [
        ("1311853262681841665", "'=cmd", "'@x"),
        ("007", "NA", "-5"),
    ]
    (saved := tmp_path / "types.csv").write_text(done.stdout, encoding="utf-8")
    assert userkind.read(saved).values("handle") == ["=cmd", "NA"]
    cli("predict", "-o", tmp_path / "types.jsonl", stdin=table)
    assert pl.read_ndjson(tmp_path / "types.jsonl")["handle"].to_list() == ["=cmd", "NA"]


def test_kept_columns_pass_through_and_never_replace_the_answer(cli):
    table = "handle,name,Team,user_type\nann,Zoë 中,red,mine\n".encode()
    keep = ["--keep", "team", "--keep", "name", "--keep", "user_type"]
    (row,) = rows(
        cli("predict", *keep, stdin=table, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    )
    assert (row["Team"], row["name"], row["user_type_given"]) == ("red", "Zoë 中", "mine")
    assert row["user_type"] != "mine"


def test_a_broken_record_is_named_and_the_rest_are_classified(cli):
    done = cli("predict", stdin=BROKEN)
    assert [row["handle"] for row in rows(done)] == ["ann", "cy"]
    assert 'stdin, line 3: followers is "many"' in done.stderr
    assert "skipped 1 broken record" in done.stderr


def test_strict_stops_and_leaves_an_earlier_output(cli, tmp_path):
    (output := tmp_path / "types.csv").write_text("earlier")
    done = cli("predict", "--strict", "-o", output, stdin=BROKEN)
    assert (done.returncode, output.read_text()) == (1, "earlier")
    assert "line 3" in done.stderr


def test_a_write_that_fails_half_way_leaves_an_earlier_output(cli, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    (output := tmp_path / "types.csv").write_text("earlier")
    no_cache = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # or it would be cut short too
    done = cli("predict", EXAMPLE, "-o", output, preexec_fn=small_disk, env=no_cache)
    assert (done.returncode, output.read_text()) == (1, "earlier")
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize(
    "arguments",
    [
        ["in.csv", "-o", "./in.csv"],
        ["in.csv", "-o", "link.csv"],
        [EXAMPLE, "--labels", "in.csv", "-o", "in.csv"],
    ],
)
def test_an_input_is_never_replaced(cli, tmp_path, arguments):
    (source := tmp_path / "in.csv").write_bytes(BROKEN)
    (tmp_path / "link.csv").symlink_to(source)
    done = cli("predict", *arguments, cwd=tmp_path)
    assert (done.returncode, source.read_bytes()) == (1, BROKEN)
    assert "would replace in.csv" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "Cannot read absent.csv"),
        (["."], "holds no data file"),
        ([], "stdin is empty"),
        ([EXAMPLE, "-o", "types.xlsx"], "End it in .csv"),
        ([EXAMPLE, "--keep", "team"], 'no column "team"'),
        ([EXAMPLE, "--column", "handle"], "FIELD=HEADER"),
        ([EXAMPLE, "--model", "absent"], "absent"),
    ],
)
def test_a_mistake_gets_a_message_and_no_output(cli, tmp_path, arguments, message):
    done = cli("predict", *arguments, cwd=tmp_path)
    assert (done.returncode > 0, done.stdout, list(tmp_path.iterdir())) == (True, "", [])
    assert message in done.stderr


def test_a_reader_that_stops_early_ends_the_command_quietly(tmp_path):
    (path := tmp_path / "many.csv").write_text("id\n" + "\n".join(map(str, range(20_000))))
    command = [sys.executable, "-m", "userkind", "predict", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read().decode().endswith("20,000 records\n")
