"""The published framework from files to predictions, and its table of modalities."""

import csv
import io
import json
import random
import re

import numpy as np
import polars as pl
import pytest

import userkind
from made_up import QUICK, accounts, picture, saved

TYPES = ("female", "male", "organization")
NAMES = {
    "female": ["Mary Stone", "Anna Field", "Sarah Brook"],
    "male": ["John Stone", "Peter Field", "David Brook"],
    "organization": ["Stonework Ltd", "Fieldhouse", "Brookside Trust"],
}
MODALITIES = {
    "name": ["name", "handle"],
    "text": ["description", "text"],
    "image": ["image"],
    "metadata": ["follower_count", "following_count", "post_count", "verified"],
}


def campaign(folder, count, seed):
    """A table in which each modality tells the type, with its pictures beside it."""
    draw, rows = random.Random(seed), accounts(count, TYPES, seed, "user_type")
    folder.mkdir()
    for number, row in enumerate(rows):
        kind = row["user_type"]
        (folder / f"{number}.jpg").write_bytes(saved(picture(kind, f"{seed} {number}"), "JPEG"))
        counts = {
            name: draw.randrange(10, 30) * 10 ** TYPES.index(kind)
            for name in MODALITIES["metadata"][:3]
        }
        row |= counts | {"verified": kind == "organization", "image": f"{number}.jpg"}
        row |= {"id": f"{seed}{number}", "name": draw.choice(NAMES[kind])}
    pl.DataFrame(rows).write_csv(folder / "accounts.csv")
    return folder / "accounts.csv"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    home = tmp_path_factory.mktemp("classic")
    return campaign(home / "labelled", 150, 1), campaign(home / "new", 30, 2)


@pytest.fixture(scope="module", params=["small", pytest.param("VGG16", marks=pytest.mark.hub)])
def model(request, cli, files, nets, hub):
    options = ["--set", f"extractors.image.model={nets.resnet}"]
    if request.param == "VGG16":
        options = [] if hub("timm/vgg16.tv_in1k") else options
    folder = files[0].parents[1] / request.param
    done = cli(
        "train", files[0], "--target", "user_type", "--recipe", "classic", *options, "-o", folder
    )
    assert done.returncode == 0, done.stderr
    assert all(
        line.startswith((str(files[0]), "Convert", "Learned", "Wrote"))
        for line in done.stderr.splitlines()
    ), done.stderr
    return folder


@pytest.mark.parametrize("missing", [None, *MODALITIES])
def test_it_predicts_with_every_modality_and_with_each_one_missing(cli, model, files, missing):
    table = pl.read_csv(files[1])
    table.drop("user_type", *MODALITIES.get(missing, [])).write_csv(
        file := files[1].with_name("part.csv")
    )
    rows, whole = (
        list(csv.DictReader(io.StringIO(cli("predict", path, "--model", model).stdout)))
        for path in (file, files[1])
    )
    assert np.mean([row["user_type"] for row in rows] == table["user_type"].to_numpy()) >= 0.7
    sure = [[row["user_type_confidence"] for row in found] for found in (rows, whole)]
    assert (sure[0] == sure[1]) == (missing is None)


def test_stated_pronouns_still_win(model):
    account = {"name": "John Stone", "description": "father and husband", "follower_count": 150}
    found = userkind.load(model).predict([account | {"pronouns": p} for p in ("he/him", "she/her")])
    assert found["user_type"] == ["male", "female"]


@pytest.mark.hub
def test_vgg16_is_torchvisions(hub):
    import torch
    import torchvision
    from safetensors.torch import load_file

    from userkind.plugin import Context
    from userkind_image import Picture

    folder = hub("timm/vgg16.tv_in1k")
    theirs, weights = torchvision.models.vgg16().eval(), load_file(folder / "model.safetensors")
    renamed = {
        "classifier.0": "pre_logits.fc1",
        "classifier.3": "pre_logits.fc2",
        "classifier.6": "head.fc",
    }
    for name, weight in theirs.state_dict().items():
        layer, _, kind = name.rpartition(".")
        weight.copy_(weights[f"{renamed.get(layer, layer)}.{kind}"].reshape(weight.shape))
    plugin = Picture(Picture.Options(output="probabilities"), Context())
    plugin.state = plugin.configure(folder)
    image = picture("female", 0).resize((384, 320))
    with torch.no_grad():
        ours = plugin.network(folder)(torch.tensor(plugin.prepare(saved(image)))[None])
        expected = theirs(
            torchvision.models.VGG16_Weights.IMAGENET1K_V1.transforms()(image)[None]
        ).softmax(1)
    assert ours.argmax() == expected.argmax()
    assert (ours - expected).abs().sum() < 0.15  # the two resize with different rounding


def test_the_ablation_has_the_papers_rows(cli, files, nets):
    table = pl.read_csv(files[0]).with_columns(description=pl.lit("today"), text=pl.lit("today"))
    table.with_columns(pl.col("user_type").replace("organization", "Brand")).write_csv(
        file := files[0].with_name("mute.csv")
    )
    options = [
        "--recipe",
        "classic",
        "--set",
        f"extractors.image.model={nets.resnet}",
        "--folds",
        3,
    ]
    result = json.loads(
        cli("evaluate", file, "--target", "user_type", *options, "--ablate", "--json").stdout
    )
    rows = {(row["method"], row["head"]): row for row in result["ablation"]["user_type"]}
    baselines = ["Majority (female)", "Organization or individual", "Name database"]
    parts = ["Name", "Text", "Image", "Metadata", "All together"]
    assert list(rows) == [(name, None) for name in baselines] + [
        (p, h) for p in parts for h in ("svm", "forest")
    ]
    assert rows["Majority (female)", None]["f1"] == {"Brand": 0, "female": 0.5, "male": 0}
    assert rows["Name database", None]["f1"] == {"Brand": 0, "female": 1, "male": 1}
    organizations = rows["Organization or individual", None]["f1"]
    assert organizations["Brand"] > 0 == organizations["female"]
    for head in ("svm", "forest"):
        assert rows["Text", head]["accuracy"] < 0.4  # so no other modality came into it
        assert min(rows[part, head]["accuracy"] for part in parts if part != "Text") > 0.8
    assert result["targets"]["user_type"]["accuracy"] == rows["All together", "svm"]["accuracy"]


def test_any_recipe_can_be_ablated_and_scores_as_it_does_alone():
    rows = [{k: v for k, v in row.items() if k != "text"} for row in accounts(90)]
    settings = QUICK | {"extractors.place": {"use": "ngrams", "field": "location"}}
    plain, ablated = (
        userkind.evaluate(rows, "role", settings=settings, folds=3, ablate=a) for a in (False, True)
    )
    found = {row.method: row.accuracy for row in ablated.ablation["role"]}
    assert list(found) == ["Majority (practitioner)", "Text", "Metadata", "place", "All together"]
    assert found["All together"] == plain.targets["role"].accuracy > found["Metadata"] > 0.5
    assert re.search(r"\nplace +logistic +no input\n", str(ablated))


def test_a_field_that_only_some_classes_have_does_not_decide(files, nets, caplog):
    table = userkind.read(files[0]).to_polars().drop("description", "text")
    lopsided = table.with_columns(pl.when(pl.col("user_type") != "organization").then("image"))
    settings = {"extractors.image": {"model": nets.resnet, "output": "features"}}
    people = userkind.read(files[1]).to_polars().filter(pl.col("user_type") != "organization")

    model = userkind.train(lopsided, "user_type", recipe="classic", settings=settings)
    assert model.predict(people.drop("image"))["user_type"] == people["user_type"].to_list()
    assert "what others lack: image" in caplog.text


def test_a_modality_may_name_only_extractors():
    with pytest.raises(userkind.UserkindError, match="a modality has nope"):
        userkind.evaluate(accounts(9), "role", settings={"modalities.Text": ["nope"]}, ablate=True)
