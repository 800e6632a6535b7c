"""Saving and opening models."""

import json
import shutil
from pathlib import Path

import pytest

import userkind

STORED = Path(__file__).parent / "fixtures/models/format-1"
ROWS = [{"follower_count": 50}, {"follower_count": 15_000}]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED, tmp_path / "model")


def edit_manifest(folder, **changes):
    file = folder / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_stored_model_gives_the_answers_that_it_was_saved_with():
    found = userkind.load(STORED).predict(ROWS)
    assert found["role"] == ["practitioner", "promotional"]
    assert found["role_confidence"] == pytest.approx([1.0, 1.0], abs=1e-4)


def test_saving_replaces_an_earlier_model_and_leaves_nothing_else(folder):
    default = userkind.load()
    default.save(folder)
    assert userkind.load(folder).predict(ROWS).to_dicts() == default.predict(ROWS).to_dicts()
    assert list(folder.parent.iterdir()) == [folder]


def test_saving_never_destroys_other_files(folder, cli):
    (notes := folder / "notes.csv").write_text("handle,role\nann,a\nbo,b\n")
    for place, message in [(folder, "notes.csv"), (notes, "is a file"), (folder.parent, "no part")]:
        with pytest.raises(userkind.UserkindError, match=message):
            userkind.load().save(place)
    assert "would replace" in cli("train", notes, "--target", "role", "-o", folder).stderr
    assert notes.exists()
    assert "role" in userkind.load(folder).targets


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model.onnx").write_bytes(b"x"), "model.onnx is damaged"),
        (lambda f: (f / "model.onnx").unlink(), "lacks its file model.onnx"),
        (lambda f: (f / "model.json").unlink(), "not a model folder"),
        (lambda f: (f / "model.json").write_text("{"), "model.json is damaged"),
        (lambda f: edit_manifest(f, targets=3), "model.json is damaged"),
        (lambda f: edit_manifest(f, targets={"party": {"classes": ["a", "b"]}}), "does not match"),
        (lambda f: edit_manifest(f, inputs={}), "does not match"),
        (lambda f: edit_manifest(f, format=99), "Upgrade userkind"),
        (lambda f: edit_manifest(f, checksums={"../model/CARD.md": ""}), "lacks its file"),
    ],
)
def test_a_damaged_model_is_refused(folder, damage, message):
    damage(folder)
    with pytest.raises(userkind.UserkindError, match=message):
        userkind.load(folder)


def test_notes_on_the_card_are_never_lost(folder):
    (folder / "CARD.md").write_text("Labelled in spring.")
    userkind.load(folder).save(folder.parent / "copy")
    assert (folder.parent / "copy/CARD.md").read_text() == "Labelled in spring."
    for place in (folder, folder.parent / "copy"):
        with pytest.raises(userkind.UserkindError, match="has been edited"):
            userkind.load().save(place)
