"""What the host does for a backbone: weights, precision, the cache and fine-tuning."""

import multiprocessing
import os
import pickle
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import userkind
from made_up import FILLER, ROLES, WORDS, accounts, only, with_pictures
from userkind import UserkindError, cache
from userkind_image import Picture

TRAINING, NEW = with_pictures(accounts(120)), with_pictures(accounts(45, seed=1), seed=1)
PLUGINS = {"resnet": "image", "vit": "image", "bert": "transformer"}


def trained(nets, net, rows=TRAINING, **options):
    settings = only(PLUGINS[net], **{"model": getattr(nets, net), **options})
    return userkind.train(rows, "role", settings=settings)


def accuracy(model):
    return userkind.evaluate(NEW, "role", model=model).targets["role"].accuracy


def probabilities(model, rows=NEW):
    return model.predict(rows).to_polars().select(f"role_{role}" for role in ROLES).to_numpy()


def graph_of(model):
    return model.manifest.extractors["net"].backbone


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("USERKIND_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def decoded(monkeypatch):
    """The pictures that have been decoded."""
    sources, prepare = [], Picture.prepare
    monkeypatch.setattr(Picture, "prepare", lambda self, s: sources.append(s) or prepare(self, s))
    return sources


@pytest.mark.parametrize("net", PLUGINS)
def test_int8_is_the_default_and_agrees_with_full_precision(nets, net):
    small, full = trained(nets, net), trained(nets, net, precision="full")
    assert graph_of(small).frozen.precision == "int8"
    assert 0 < graph_of(small).frozen.error < 0.1
    assert accuracy(small) >= 0.9
    assert np.abs(probabilities(small) - probabilities(full)).mean() < 0.02


def test_fp16_agrees_with_full_precision(nets):
    half, full = (trained(nets, "bert", precision=name) for name in ("fp16", "full"))
    assert len(half.files[graph_of(half).frozen.file]) < 0.6 * len(
        full.files[graph_of(full).frozen.file]
    )
    assert probabilities(half) == pytest.approx(probabilities(full), abs=0.01)


def test_a_precision_that_loses_accuracy_is_refused(nets, tmp_path, caplog):
    from small_networks import save_bert

    def add_outlier(model):
        model.embeddings.LayerNorm.bias[0] = 3e4
        model.encoder.layer[0].attention.output.dense.bias[0] = -3e4
        attention = model.encoder.layer[0].attention
        attention.output.dense.weight *= 300
        for layer in (attention.self.query, attention.self.key, attention.self.value):
            layer.weight[:, 0] = 0

    folder = save_bert(tmp_path / "touchy", add_outlier)
    with pytest.raises(UserkindError, match=r"int8 is refused .* its error is"):
        trained(nets, "bert", model=folder, precision="int8")
    with caplog.at_level("INFO", "userkind"):
        assert graph_of(trained(nets, "bert", model=folder)).frozen.precision == "full"
    assert "int8 is refused" in caplog.text


def test_too_few_inputs_to_check_leave_full_precision(nets):
    assert graph_of(trained(nets, "resnet", TRAINING[:9])).frozen.precision == "full"


@pytest.mark.parametrize("net", PLUGINS)
def test_an_answer_does_not_depend_on_its_neighbours(nets, net, monkeypatch, tmp_path):
    model = trained(nets, net)
    rows = [
        row | {"description": row["description"] + " new" * (n % 3)} for n, row in enumerate(NEW)
    ]
    together = probabilities(model, rows)
    monkeypatch.setenv("USERKIND_CACHE", str(tmp_path))
    assert np.vstack([probabilities(model, [row]) for row in rows]) == pytest.approx(
        together, abs=1e-4
    )


def test_a_saved_model_predicts_with_no_weights_cache_or_torch(nets, tmp_path, empty_cache):
    weights = [shutil.copytree(folder, tmp_path / name) for name, folder in vars(nets).items()]
    settings = only("image", model=str(weights[1]))
    for field in ("description", "text"):
        settings[f"extractors.{field}"] = {
            "use": "transformer",
            "model": str(weights[2]),
            "field": field,
        }
    model = userkind.train(TRAINING, "role", settings=settings)
    model.save(tmp_path / "model")
    graphs = list((tmp_path / "model/backbones").iterdir())
    assert len(graphs) == 2  # the two texts share one
    assert not any(b"site-packages" in graph.read_bytes() for graph in graphs)
    expected = probabilities(model, NEW[:1])[0, 0]
    assert probabilities(pickle.loads(pickle.dumps(model)), NEW[:1])[0, 0] == expected
    for folder in (*weights, empty_cache):
        shutil.rmtree(folder)
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['torch', 'timm', 'transformers', 'onnx', 'sklearn']))\n"
        f"import userkind; print(userkind.load('model').predict({NEW[:1]})[0]['role_practitioner'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert float(done.stdout or "nan") == pytest.approx(expected, abs=1e-4), done.stderr


def test_a_picture_is_computed_once_whatever_its_name_or_the_run(nets, request, tmp_path):
    model = trained(nets, "resnet")
    home, decoded = (request.getfixturevalue(name) for name in ("empty_cache", "decoded"))
    (file := tmp_path / "a.png").write_bytes(NEW[0]["image"])
    first = probabilities(model, [NEW[0], NEW[1], {"image": file}, NEW[0]])
    assert len(decoded) == 2
    shutil.copytree(home, tmp_path / "later")  # so that nothing in memory can serve
    request.getfixturevalue("monkeypatch").setenv("USERKIND_CACHE", str(tmp_path / "later"))
    assert (probabilities(model, NEW[:2]) == first[:2]).all()
    assert len(decoded) == 2
    file.write_bytes(NEW[1]["image"])
    assert (probabilities(model, [{"image": file}]) == first[1]).all()


def test_the_cache_keeps_backbones_and_their_settings_apart(nets, monkeypatch, tmp_path):
    models = [trained(nets, "resnet", precision="full", size=size) for size in (64, 96)]
    shared = [probabilities(model) for model in models]
    monkeypatch.setenv("USERKIND_CACHE", str(tmp_path))
    assert probabilities(models[1]) == pytest.approx(shared[1], abs=1e-5)


@pytest.mark.parametrize("state", ["off", "damaged", "a file"])
def test_a_cache_that_cannot_be_used_changes_no_answer(nets, state, tmp_path, monkeypatch, caplog):
    model = trained(nets, "resnet")
    expected = probabilities(model)
    monkeypatch.chdir(tmp_path)
    Path("damaged").mkdir()
    for name in ("damaged/features.sqlite", "a file"):
        Path(name).write_text("something else " * 100)
    monkeypatch.setenv("USERKIND_CACHE", state)
    assert probabilities(model) == pytest.approx(expected, abs=1e-5)
    assert caplog.text.count("is not used") == (state != "off")
    assert not Path("off").exists()


def test_the_cache_drops_its_oldest_to_stay_within_its_size(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ON_DISK", 200_000)
    keys = [str(number).encode() for number in range(300)]
    for key in keys:
        cache.features().put({key: bytes(3000)})
    assert (empty_cache / "features.sqlite").stat().st_size < 220_000
    assert set(cache.features().get([keys[0], keys[-1]])) == {keys[-1]}


@pytest.mark.parametrize(
    ("net", "options"), [("resnet", {}), ("vit", {}), ("vit", {"tune": "all"}), ("bert", {})]
)
def test_fine_tuning_learns(nets, net, options, tmp_path):
    model = trained(nets, net, epochs=3, learning_rate=3e-4, **options)
    assert (graph_of(model).frozen is not None) == (net != "bert" and not options)
    model.save(tmp_path / "model")
    assert accuracy(userkind.load(tmp_path / "model")) >= 0.9
    assert b"fine-tuned" in model.files["CARD.md"]


def test_fine_tuning_learns_what_the_frozen_network_cannot_give(nets):
    def rows(count, seed):  # the label is whether two words are on the same side
        draw, sides = random.Random(seed), ("sale", "cats", "king", "team")
        pairs = [(draw.randrange(2), draw.randrange(2)) for _ in range(count)]
        return [
            {
                "description": " ".join([sides[a], sides[2 + b], *draw.sample(FILLER, 2)]),
                "role": f"{a == b}",
            }
            for a, b in pairs
        ]

    models = [trained(nets, "bert", rows(300, 0), epochs=n, learning_rate=2e-3) for n in (0, 25)]
    frozen, tuned = (
        userkind.evaluate(rows(200, 1), "role", model=m).targets["role"] for m in models
    )
    assert tuned.accuracy > max(0.9, frozen.accuracy + 0.1)


def test_a_network_that_has_learned_noise_by_heart_is_not_believed(nets):
    draw = random.Random(0)
    noise = [row | {"role": draw.choice(ROLES)} for row in TRAINING]
    model = trained(nets, "bert", noise, epochs=30, learning_rate=2e-3)
    assert probabilities(model).max(axis=1).mean() < 0.55


def test_a_weak_wide_modality_does_not_drown_a_strong_narrow_one(nets):
    draw = random.Random(0)
    rows = [
        {
            "follower_count": 10 ** (1 + n % 3),
            "role": ROLES[n % 3],
            "description": row["description"],
        }
        for n, row in enumerate(draw.sample(accounts(90), 90))
    ]
    settings = only("transformer", model=nets.bert) | {"extractors.counts": {}, "head": "svm"}
    stacked, plain = (
        userkind.evaluate(rows, "role", settings=settings | {"training.fusion": fusion}, folds=3)
        for fusion in ("stacked", "plain")
    )
    assert stacked.targets["role"].accuracy > 0.9 > 0.7 > plain.targets["role"].accuracy


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sha256": "0" * 64}, "has the SHA-256 [0-9a-f]{64}, and not 0000"),
        ({"model": "./no/such/folder"}, "neither a folder nor a name"),
        ({"model": "resnet19"}, "neither a folder nor in timm"),
        ({"model": "."}, "has no model.safetensors, config.json"),
        ({"epochs": -1}, "epochs: Input should be greater"),
    ],
)
def test_weights_that_cannot_be_used_are_named(nets, options, message):
    with pytest.raises(UserkindError, match=message):
        trained(nets, "resnet", **options)


def test_no_weights_are_needed_for_a_field_that_no_account_has(caplog):
    settings = only("image", model="./no/such/folder") | {"extractors.metadata": {}}
    assert list(userkind.train(accounts(30), "role", settings=settings).manifest.extractors) == [
        "metadata"
    ]
    assert "net (image)" in caplog.text


@pytest.mark.hub
def test_a_multilingual_encoder_carries_labels_to_another_language(hub):
    hub(name := "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    model = userkind.train(
        accounts(150), "role", settings=only("transformer", model=name, pooling="mean")
    )
    bios = [
        "Jeden Morgen atmen und dehnen bei Sonnenaufgang",
        "Descuento y envío gratis en nuestra tienda",
        "Футбол, музыка и политика",
    ]
    assert model.predict([{"description": bio} for bio in bios])["role"] == list(ROLES)
    assert b"Apache-2.0" in model.files["CARD.md"]


def test_a_precision_is_checked_on_each_data_set(nets):
    alike = [
        row | {"description": "today " * 40 + word}
        for row, word in zip(TRAINING, " ".join(WORDS.values()).split(), strict=False)
    ]
    errors = [graph_of(trained(nets, "bert", rows)).frozen.error for rows in (TRAINING, alike)]
    assert errors[0] != errors[1]
    assert graph_of(trained(nets, "bert", TRAINING[:9])).frozen.precision == "full"


def test_a_model_holds_no_path_of_its_weights(nets, tmp_path):
    trained(nets, "resnet", model=Path(nets.resnet)).save(tmp_path / "model")
    for file in (tmp_path / "model").rglob("*.*"):
        assert Path(nets.resnet).parent.name.encode() not in file.read_bytes(), file


def test_accounts_that_share_a_picture_stay_on_one_side(nets, tmp_path):
    draw, rows = random.Random(0), []
    for row in TRAINING[:45]:
        label = draw.choice(ROLES)
        for _ in range(3):
            (file := tmp_path / f"{len(rows)}.png").write_bytes(row["image"])
            rows.append({"image": str(file), "role": label})
    settings = only("image", model=nets.resnet) | {"head": "forest"}
    assert userkind.evaluate(rows, "role", settings=settings).targets["role"].accuracy < 0.55


def test_the_cache_drops_old_graphs_and_nothing_else(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ON_DISK", 250)
    (empty_cache / "backbones").mkdir(parents=True)
    for age, name in enumerate(["mine.onnx", *(f"{digit * 64}.onnx" for digit in "012")]):
        cache.write(f"backbones/{name}", bytes(100))
        os.utime(empty_cache / "backbones" / name, (age, age))
    assert sorted(file.name[0] for file in (empty_cache / "backbones").iterdir()) == ["1", "2", "m"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_model_that_has_run_can_go_to_forked_processes(nets):
    model = trained(nets, "resnet")
    rows = with_pictures(accounts(30, seed=7), seed=7)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(answers, (model, rows)).get(timeout=60)
    assert found == answers(model, rows)


def answers(model, rows):
    return model.predict(rows)["role"]
