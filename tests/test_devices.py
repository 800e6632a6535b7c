"""A GPU is used when it is asked for, or the command stops."""

from pathlib import Path

import numpy as np
import pytest

import userkind
from made_up import SMALL_YUN, accounts, only, with_pictures, with_timelines
from userkind.devices import resolve

EXAMPLE = Path(__file__).parents[1] / "examples/campaign.csv"
HAS_GPU = resolve("auto") == "cuda"
without_gpu = pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
with_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU and onnxruntime-gpu")


@without_gpu
@pytest.mark.parametrize(
    "command",
    [
        ["predict"],
        ["report"],
        ["train", "--target", "lang", "-o", "m"],
        ["evaluate", "--target", "lang"],
    ],
    ids=lambda command: command[0],
)
def test_cuda_without_a_gpu_is_an_error_that_says_what_to_do(cli, command, tmp_path):
    done = cli(*command, EXAMPLE, "--device", "cuda", cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert "pip install" in line


@without_gpu
def test_both_packages_are_an_error_for_cuda_alone(cli, tmp_path):
    (record := tmp_path / "onnxruntime_gpu-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: onnxruntime-gpu\nVersion: 1\n")
    assert "both installed" in cli("predict", EXAMPLE, "--device", "cuda", cwd=tmp_path).stderr
    assert cli("predict", EXAMPLE, cwd=tmp_path).stdout == cli("predict", EXAMPLE).stdout


def test_another_device_is_refused():
    with pytest.raises(userkind.UserkindError, match='auto, cpu, cuda, not "gpu"'):
        userkind.load(device="gpu")


def numbers(model, rows):
    return model.predict(rows).to_polars().select("^.*_confidence$").to_numpy()


@with_gpu
def test_the_default_model_gives_the_same_on_a_gpu():
    rows = userkind.read(EXAMPLE)
    on_cpu, on_gpu = (numbers(userkind.load(device=device), rows) for device in ("cpu", "cuda"))
    assert on_gpu == pytest.approx(on_cpu, abs=1e-3)


@with_gpu
@pytest.mark.parametrize("epochs", [0, 2])
@pytest.mark.parametrize(("made_on", "precision"), [("cpu", "int8"), ("cuda", "fp16")])
@pytest.mark.parametrize(("plugin", "net"), [("image", "resnet"), ("transformer", "bert")])
def test_a_backbone_gives_the_same_on_both_devices(
    nets, plugin, net, made_on, precision, epochs, tmp_path, monkeypatch
):
    settings = only(plugin, model=getattr(nets, net), epochs=epochs)
    model = userkind.train(with_pictures(accounts(120)), "role", settings=settings, device=made_on)
    assert model.manifest.extractors["net"].backbone.conversions[0].precision == precision
    model.save(tmp_path / "model")
    rows, found = with_pictures(accounts(60, seed=1), seed=1), []
    for device in ("cpu", "cuda"):
        monkeypatch.setenv("USERKIND_CACHE", str(tmp_path / device))
        found.append(numbers(userkind.load(tmp_path / "model", device=device), rows))
    assert np.abs(found[0] - found[1]).mean() < 0.01


@with_gpu
def test_yun_learns_on_a_gpu_and_gives_the_same_on_both_devices(tmp_path):
    known, new = with_timelines(150), with_timelines(45, seed=1)
    model = userkind.train(known, "role", recipe="yun", settings=SMALL_YUN, device="cuda")
    assert model.manifest.scores["test"]["role"]["accuracy"] > 0.9
    model.save(tmp_path / "model")
    on_cpu, on_gpu = (
        numbers(userkind.load(tmp_path / "model", device=d), new) for d in ("cpu", "cuda")
    )
    assert on_gpu == pytest.approx(on_cpu, abs=1e-3)
