"""A full disk, a closed pipe or Ctrl-C leaves earlier output and models as they were."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import userkind

pytest.importorskip("resource")

ROOT = Path(__file__).parents[1]
COMMANDS = {
    "train": "train in.csv --target role --recipe recipe.toml -o model",
    "export": "export model -o out.onnx",
    "init": "init keto -o campaign.toml",
    "label": "label in.csv --audit 9 --model model",
    "report": "report in.csv --model model -o out.json",
}
# Each is what happens to the real command, once it has begun to write.
MISHAPS = {
    "File too large": "resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))",
    "Aborted!": "signal.signal(2, signal.default_int_handler); "
    "os.fsync = lambda _: signal.raise_signal(signal.SIGINT)",
}


@pytest.fixture
def home(tmp_path):
    rows = "".join(f"u{n},{n * (1 + n % 2 * 50)},{'ab'[n % 2]}\n" for n in range(30))
    (tmp_path / "in.csv").write_text(f"handle,followers,role\n{rows}")
    (tmp_path / "recipe.toml").write_text("[recipes.r]\nextractors.metadata = {}\n")
    shutil.copytree(ROOT / "tests/fixtures/models/format-1", tmp_path / "model")
    for name in ("out.onnx", "out.json"):
        (tmp_path / name).write_text("earlier")
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def run(home, command, mishap="pass", **streams):
    script = f"import os, resource, signal; {mishap}; import userkind.__main__"
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, *command.split()],
        cwd=home,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        stderr=subprocess.PIPE,
        text=True,
        **streams,
    )
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr
    return done


@pytest.mark.parametrize("message", MISHAPS)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_write_that_fails_changes_nothing(home, command, message):
    before = contents(home)
    done = run(home, COMMANDS[command], MISHAPS[message])
    assert message in done.stderr.splitlines()[-1]
    assert (done.returncode, contents(home)) == (1, before)


def test_a_closed_pipe_ends_a_report_quietly(home):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert "Error" not in run(home, "report in.csv --model model", stdout=pipe).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_stdout_gives_one_line(home):
    with Path("/dev/full").open("w") as full:
        done = run(home, "report in.csv --model model", stdout=full)
    assert (done.returncode, done.stderr.count("No space left")) == (1, 1)


@pytest.mark.parametrize("steps", [1, 2])
def test_ctrl_c_while_folders_change_places_leaves_one_whole_model(home, monkeypatch, steps):
    names, rename, done = sorted(home.iterdir()), Path.rename, []

    def interrupted(source, target):
        done.append(rename(source, target))
        if len(done) == steps:
            raise KeyboardInterrupt
        return done[-1]

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        userkind.load(home / "model").save(home / "model")
    assert sorted(home.iterdir()) == names
    userkind.load(home / "model")
