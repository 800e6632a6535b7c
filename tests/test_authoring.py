"""A plugin author's first ten minutes, in a clean environment outside the checkout."""

import csv
import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("author")


@pytest.fixture(scope="module")
def run(home):
    venv.create(home / "env", with_pip=True)
    programs = home / "env" / ("Scripts" if sys.platform == "win32" else "bin")

    def program(name, *args):
        done = subprocess.run([programs / name, *args], cwd=home, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    program("pip", "install", "--no-compile", ROOT)
    return program


def trained_and_asked(run, home, package, known, new):
    for name, rows in (("known", known), ("new", new)):
        (home / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    recipe = f"{package}/recipe.toml"
    run("userkind", "train", "known.jsonl", "--target", "kind", "--recipe", recipe, "-o", "model")
    table = run("userkind", "predict", "new.jsonl", "--model", "model")
    return [row["kind"] for row in csv.DictReader(table.splitlines())]


def test_scaffold_install_check_train_predict(run, home):
    run("userkind", "plugins", "new", "loud-voice")
    run("pip", "install", "--no-compile", "./userkind-loud-voice[test]")
    assert "FAILED" not in run("userkind", "plugins", "check", "loud-voice")
    assert "12 passed" in run("pytest", "userkind-loud-voice")
    known = [
        {"description": bio, "kind": kind} for bio, kind in [("HI ALL", "a"), ("hi all", "b")] * 20
    ]
    new = [{"description": "YO YOU"}, {"description": "yo you"}]
    assert trained_and_asked(run, home, "userkind-loud-voice", known, new) == ["a", "b"]
    assert "loud-voice" in json.loads((home / "model/model.json").read_text())["extractors"]


def test_the_example_adds_a_modality_and_a_field_that_the_core_does_not_know(run, home):
    def account(n, hour, offset):
        posts = [{"text": "hi", "time": f"2024-03-0{1 + n % 7}T{hour:02}:00Z"}] * 3
        kind = "owl" if (hour + offset) % 24 == 23 else "lark"
        return {"id": n, "posts": posts, "utc_hours": offset, "kind": kind}

    shutil.copytree(ROOT / "examples/userkind-rhythm", home / "userkind-rhythm")
    run("pip", "install", "--no-compile", "./userkind-rhythm[test]")
    assert "12 passed" in run("pytest", "userkind-rhythm")
    known = [account(n, 23 if n % 2 else 7, 0) for n in range(60)]
    new = [account(1, 15, 8), account(2, 15, -8)]
    assert trained_and_asked(run, home, "userkind-rhythm", known, new) == ["owl", "lark"]
    one = "{'text': 'hi', 'time': '2024-03-01T23:00'}"
    code = f"import userkind; print(userkind.load('model').predict([{one}])[0]['kind_owl'])"
    assert float(run("python", "-c", code)) > 0.8
