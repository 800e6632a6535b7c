"""The main job, from a real install in a clean environment outside the checkout."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import userkind
from made_up import SMALL_YUN, accounts, only, picture, with_pictures, with_timelines

ROOT = Path(__file__).parents[1]
NAMES = ("accounts", "posts", "reposts", "reposts_received", "likes_received")
CAMPAIGNS = {
    "climate.csv": (696, 968, 0, 2213, 5342),
    "veganism.csv.gz": (4251, 7750, 4, 15912, 104976),
    "keto-stream.txt": (133, 76, 79, 165, 371),
}

pytestmark = pytest.mark.install


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":  # by way of the source archive, as a release is built
        subprocess.run([sys.executable, "-m", "build", "-o", home, ROOT], check=True)
        (source,) = home.glob("*.whl")
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git repository")
    venv.create(home / "env", with_pip=True)
    programs = home / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    subprocess.run([programs / "pip", "install", "--quiet", source], check=True)

    def run(*args):
        command = [programs / "userkind", *args]
        return subprocess.run(command, cwd=home, capture_output=True, encoding="utf-8")

    run.home = home
    return run


def check_totals(installed, file, totals):
    assert len(installed("predict", file).stdout.splitlines()) == 1 + totals[0]
    report = json.loads(installed("report", file, "--json").stdout)
    assert report["totals"] == dict(zip(NAMES, totals, strict=True))


def test_the_example(installed):
    check_totals(installed, ROOT / "examples/campaign.csv", (12, 21, 4, 424, 1746))


@pytest.mark.parametrize("name", CAMPAIGNS)
def test_real_campaigns(installed, data, name):
    check_totals(installed, data / "campaigns" / name, CAMPAIGNS[name])


@pytest.mark.parametrize("command", [["train", "-o", "model"], ["evaluate"]])
def test_a_missing_extra_is_one_line_with_the_command_that_installs_it(installed, command):
    done = installed(*command, ROOT / "examples/campaign.csv", "--target", "lang")
    (line,) = done.stderr.splitlines()
    assert line.endswith('pip install ".[train]"')


def test_the_base_install_exports_and_says_what_serving_needs(installed):
    assert installed("export", "-o", "default.onnx").returncode == 0
    assert (
        installed(
            "predict", ROOT / "examples/campaign.csv", "--model", "default.onnx"
        ).stdout.count("\n")
        == 13
    )
    assert installed("serve").stderr.endswith('pip install ".[serve]"\n')


def test_the_package_is_marked_as_typed(installed):
    assert list(installed.home.glob("env/**/site-packages/userkind/py.typed"))


def test_the_list_says_which_plugins_need_the_extra(installed):
    rows = json.loads(installed("plugins", "list", "--json").stdout)
    states = {row["name"]: row["state"] for row in rows}
    assert (states["ngrams"], states["mastodon"]) == ("needs the train extra", "ready")


def test_the_base_install_predicts_with_backbones(installed, nets, tmp_path):
    settings = only("image", model=nets.resnet)
    settings["extractors.bio"] = {"use": "transformer", "model": nets.bert}
    userkind.train(with_pictures(accounts(60)), "role", settings=settings).save(tmp_path / "model")
    picture("other", 1).save(tmp_path / "face.png")
    (tmp_path / "new.csv").write_text("handle,avatar,bio\na,face.png,\nb,,sale discount shop\n")
    done = installed("predict", tmp_path / "new.csv", "--model", tmp_path / "model")
    assert [line.split(",")[2] for line in done.stdout.split()] == ["role", "other", "promotional"]


def test_the_base_install_predicts_and_explains_with_yun(installed, tmp_path):
    model = userkind.train(with_timelines(120), "role", recipe="yun", settings=SMALL_YUN)
    model.save(tmp_path / "model")
    (tmp_path / "new.csv").write_text("handle,bio,text\na,sale shop,hi @promotional_hub1\n")
    done = installed("predict", tmp_path / "new.csv", "--model", tmp_path / "model", "--explain")
    row = dict(zip(*(line.split(",") for line in done.stdout.splitlines()), strict=True))
    assert row["role"] == "promotional"
    assert {*row["role_words_description"].split()} == {"sale", "shop"}
