"""Pictures read as a person sees them, and those that cannot be used count as missing."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import userkind
from made_up import accounts, only, picture, saved, with_pictures
from userkind.plugin import Context, Unusable
from userkind_image import Picture

PLAIN = picture("practitioner", 1)


@pytest.fixture(scope="module")
def seen(nets):
    plugin = Picture(Picture.Options(size=64), Context())
    plugin.state = plugin.configure(Path(nets.resnet))
    return lambda content: plugin.prepare(content).astype(int)


@pytest.fixture(scope="module")
def model(nets):
    settings = only("image", model=nets.resnet) | {"extractors.metadata": {}}
    return userkind.train(with_pictures(accounts(90)), "role", settings=settings)


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(PLAIN.rotate(90, expand=True), "JPEG", quality=95, exif=exif)


def see_through():
    """The grey becomes transparent, with black beneath it."""
    values = np.array(PLAIN.convert("RGBA"))
    values[(np.asarray(PLAIN) == 128).all(axis=2)] = 0
    return Image.fromarray(values)


ON_WHITE = Image.fromarray(
    np.where((np.asarray(PLAIN) == 128).all(axis=2, keepdims=True), 255, PLAIN).astype(np.uint8)
)
GREY = PLAIN.convert("L")
FORMS = {
    "CMYK": (saved(PLAIN.convert("CMYK"), "JPEG", quality=95), PLAIN),
    "EXIF rotation": (turned(), PLAIN),
    "WebP": (saved(PLAIN, "WEBP", lossless=True), PLAIN),
    "AVIF": (saved(PLAIN, "AVIF", quality=95), PLAIN),
    "moving GIF": (saved(PLAIN, "GIF", save_all=True, append_images=[picture("other", 2)]), PLAIN),
    "large JPEG": (saved(PLAIN.resize((1920, 1600), Image.Resampling.NEAREST), "JPEG"), PLAIN),
    "alpha": (saved(see_through()), ON_WHITE),
    "transparent GIF": (saved(see_through(), "GIF"), ON_WHITE),
    "transparent colour": (saved(PLAIN, transparency=(128, 128, 128)), ON_WHITE),
    "grey": (saved(GREY), GREY.convert("RGB")),
    "16-bit grey": (saved(Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)), GREY),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_picture_reads_as_a_person_sees_it(seen, form):
    content, expected = FORMS[form]
    assert np.abs(seen(content) - seen(saved(expected))).mean() < 5
    assert np.abs(seen(content) - seen(saved(expected.rotate(180)))).mean() > 10


@given(form=st.sampled_from(sorted(FORMS)), at=st.integers(0, 400), junk=st.binary(max_size=8))
def test_a_damaged_picture_is_read_or_missing(seen, form, at, junk):
    content = FORMS[form][0]
    try:
        assert seen(content[:at] + junk + content[at + 4 :]).shape == (64, 64, 3)
    except Unusable as problem:
        assert str(problem).startswith("is ")


UNUSABLE = {
    "cut.png": (saved(PLAIN)[:300], "is broken"),
    "empty.jpg": (b"", "is broken"),
    "page.jpg": (b"<html>Not found</html>", "not a picture"),
    "wide.png": (saved(Image.new("1", (9000, 9000))), "megapixels"),
    "bomb.png": (saved(Image.new("1", (20000, 20000))), "megapixels"),
    "long.png": (saved(PLAIN) + bytes(21 << 20), "20 MiB"),
    "blank.png": (saved(Image.new("RGBA", (48, 48))), "one flat colour"),
    "default_profile_normal.png": (saved(PLAIN), "default picture"),
    "missing.png": (saved(PLAIN), "default picture"),
    "absent.png": (None, "names no file"),
    "x" * 5000: (None, "names no file"),
    "https://pictures.example/a.jpg": (None, "fetch-avatars"),
    "https://pictures.example/default_profile_images/default_profile_3_normal.png": (
        None,
        "default",
    ),
}


@pytest.mark.parametrize("name", UNUSABLE, ids=lambda name: name[-25:])
def test_an_unusable_picture_counts_as_missing_and_is_named(
    model, name, tmp_path, monkeypatch, caplog
):
    content, reason = UNUSABLE[name]
    monkeypatch.chdir(tmp_path)
    if content is not None:
        Path(name).write_bytes(content)
    account = {"follower_count": 50}
    bad, again, none, good = model.predict(
        [account | {"image": image} for image in (name, name, None, saved(PLAIN))]
    )
    assert bad == again == none != good
    (warning,) = caplog.messages
    assert "for 2 of the accounts" in warning
    assert reason in warning


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_is_not_waited_for(model, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    assert model.predict([{"image": tmp_path / "pipe.png"}])[0]["role"] == "unknown"


@pytest.mark.parametrize("written", ["faces/{}.png", "faces\\{}.png", "./faces/{}.png"])
def test_a_path_starts_at_the_file_that_gives_it(model, tmp_path, written):
    rows = with_pictures(accounts(6, seed=5), seed=5)
    (tmp_path / "faces").mkdir()
    for row in rows:
        (tmp_path / "faces" / f"{row['handle']}.png").write_bytes(row["image"])
    table = pl.DataFrame(
        [{"handle": r["handle"], "image": written.format(r["handle"])} for r in rows]
    )
    table.write_csv(tmp_path / "pictures.csv")
    expected = model.predict(
        [{"handle": r["handle"], "image": r["image"]} for r in rows]
    ).to_dicts()
    assert model.predict(userkind.read(tmp_path / "pictures.csv")).to_dicts() == expected
    joined = userkind.read(table.select("handle", bio=None), labels=tmp_path / "pictures.csv")
    assert model.predict(joined).to_dicts() == expected


@pytest.mark.parametrize("form", [list, pl.DataFrame, pd.DataFrame])
def test_bytes_are_the_same_picture_after_reading(model, form):
    rows = [{"handle": "a", "image": saved(PLAIN)}, {"handle": "b", "image": None}]
    assert model.predict(userkind.read(form(rows))).to_dicts() == model.predict(rows).to_dicts()


def test_another_object_is_refused_by_its_type(model):
    with pytest.raises(userkind.UserkindError, match="a path or a file's bytes, not Image"):
        model.predict([{"image": PLAIN}])


def test_an_address_among_the_labels_never_replaces_a_file():
    rows = [{"handle": "a", "image": "a.png"}, {"handle": "b", "image": None}]
    labels = pl.DataFrame({"handle": ["a", "b"], "avatar": ["https://pictures.example/1"] * 2})
    assert userkind.read(rows, labels=labels).values("image") == ["a.png", labels["avatar"][1]]
