"""Plugins from another package, really installed, through the command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

PACKAGE = Path(__file__).parent / "fixtures/package"


def account(n):
    """Three targets, each of which only one plugin can tell."""
    loud, walks, old = n % 2, n // 2 % 2, n // 4 % 2
    return {
        "handle": f"u{n}",
        "description": "HELLO THERE" if loud else "hello there",
        "posts": ["hi", "walk" if walks else "swim"],
        "years": 10 if old else 1,
        "voice": "loud" if loud else "soft",
        "sport": "walks" if walks else "swims",
        "era": "old" if old else "new",
    }


@pytest.fixture(scope="module")
def run(cli, tmp_path_factory):
    home = tmp_path_factory.mktemp("strangers")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", home / "site", PACKAGE]
    subprocess.run(pip, check=True)
    pl.DataFrame(map(account, range(80))).write_ndjson(home / "accounts.jsonl")
    (home / "recipe.toml").write_text(
        '[recipes.mine]\nhead = "centroids"\nextractors = { shouting = {}, topics = {}, age = {} }'
    )

    def in_home(*args, installed=True):
        path = {"PYTHONPATH": str(home / "site")} if installed else {}
        return cli(*args, cwd=home, env=os.environ | path)

    in_home.home = home
    return in_home


@pytest.fixture(scope="module")
def model(run):
    targets = [part for name in ("voice", "sport", "era") for part in ("--target", name)]
    done = run("train", "accounts.jsonl", *targets, "--recipe", "recipe.toml", "-o", "model")
    assert done.returncode == 0, done.stderr
    return run.home / "model"


def test_the_list_shows_each_plugin_and_a_broken_one_stops_no_other(run):
    rows = json.loads(run("plugins", "list", "--json").stdout)
    found = {row["name"]: row for row in rows}
    assert found["shouting"] == {
        "name": "shouting",
        "kind": "extractor",
        "package": "userkind-strangers",
        "version": "2.5",
        "inputs": ["description"],
        "width": 1,
        "state": "ready",
    }
    assert "no_such_module" in found["absent"]["state"]
    assert "ngrams is taken by userkind" in found["strangers"]["state"]
    assert (found["ngrams"]["package"], found["ngrams"]["state"]) == ("userkind", "ready")
    assert "centroids" in run("plugins", "list").stdout


def test_dense_sparse_and_graph_plugins_train_and_predict_with_their_state(run, model):
    found = pl.read_csv(run("predict", "accounts.jsonl", "--model", model).stdout.encode())
    for target in ("voice", "sport", "era"):
        assert found[target].to_list() == [account(n)[target] for n in range(80)]
    assert (model / "extractors/topics/words.json").read_text() == '["hi", "swim", "walk"]'
    assert "extractors/topics/words.json" in (model / "CARD.md").read_text()


def test_an_account_that_lacks_a_modality_is_filled_in(run, model):
    (run.home / "few.csv").write_text("handle,description\na,HELLO THERE\nb,\n")
    found = pl.read_csv(run("predict", "few.csv", "--model", model).stdout.encode())
    assert found["voice"].to_list() == ["loud", "unknown"]
    assert found["sport_confidence"][0] < 0.75


def test_a_model_names_the_package_that_it_needs(run, model):
    done = run("predict", "accounts.jsonl", "--model", model, installed=False)
    assert done.returncode == 1
    assert "shouting, from the package userkind-strangers" in done.stderr


def test_a_model_never_runs_on_another_revision(run, model):
    source = run.home / "site/userkind_strangers.py"
    original = source.read_text()
    source.write_text(original + "\nTopics.revision = 2\n")
    done = run("predict", "accounts.jsonl", "--model", model)
    source.write_text(original)
    assert "revision 1 of the extractor topics" in done.stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [("shape", "the shape"), ("type", "NumPy array"), ("gap", "NaN"), ("crash", "ZeroDivision")],
)
def test_a_wrong_output_names_its_plugin(run, fault, message):
    options = ["--recipe", "recipe.toml", "--set", f"extractors.faulty.fault={fault}"]
    done = run("train", "accounts.jsonl", "--target", "voice", *options, "-o", "never")
    assert "The extractor faulty failed" in done.stderr
    assert message in done.stderr
    assert not (run.home / "never").exists()


def test_discovery_and_prediction_import_no_training_library():
    code = (
        "import sys, userkind; userkind.plugins(); userkind.load().predict([{'name': 'Ann'}]);"
        "print(*{'sklearn', 'scipy', 'onnx', 'torch', 'polars', 'onnxruntime'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "onnxruntime\n"
