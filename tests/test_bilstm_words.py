"""Tokens, lemmas, and word vectors from users' files."""

import gzip

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from hypothesis import given
from hypothesis import strategies as st

import userkind
from userkind.plugin import Context, tokens
from userkind_bilstm import Bilstm

WORDS = ["the", "Pose", "pose", "Studio", "child", "❤️", "New_York"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 8)).astype(np.float32)


def fitted(paths, corpus=("children",), **options):
    extractor = Bilstm(Bilstm.Options(**options), Context(paths=paths))
    extractor.state = extractor.fit([extractor.Corpus(description=text) for text in corpus])
    return extractor


def vectors(extractor, text):
    (indices,) = extractor.transform([extractor.Input(description=text)])
    found = extractor.state["vectors"][indices].astype(np.float32)
    return found / np.linalg.norm(found, axis=1, keepdims=True)


def written(path, words=WORDS, table=TABLE, **form):
    (keyed := KeyedVectors(table.shape[1])).add_vectors(words, table)
    keyed.save_word2vec_format(str(path), **form)
    return path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I’m LOVING #Yoga w/ @Ann_1!", "i'm loving #yoga w @ann_1 !"),
        ("see https://t.co/x?a=1 and www.example.org/b.", "see and"),
        ("cool👍🏽👩‍👩‍👧 🇺🇸🇩🇪 ❤️ :) <3", "cool 👍🏽 👩‍👩‍👧 🇺🇸 🇩🇪 ❤ :) <3"),
        ("𝓨𝓸𝓰𝓪, covid-19; योग 瑜伽", "yoga covid-19 योग 瑜 伽"),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split()


@given(st.text(), st.text())
def test_a_line_break_parts_texts(first, second):
    assert tokens(f"{first} \n{second}") == tokens(f"{first} ") + tokens(f"\n{second}")


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("word2vec.bin", {"binary": True}),
        ("word2vec.bin.gz", {"binary": True}),
        ("misnamed.txt", {"binary": True}),
        ("fasttext.vec", {}),
        ("glove.txt", {"write_header": False}),
    ],
)
def test_each_format_gives_the_same_vectors(tmp_path, name, form):
    extractor = fitted({"vectors": written(tmp_path / name, **form)})
    expected = TABLE[[2, 3, 4, 5]] / np.linalg.norm(TABLE[[2, 3, 4, 5]], axis=1, keepdims=True)
    found = vectors(extractor, "The POSE http://pose.com studio children qwxz ❤")
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(("old", "new"), [(" ", "  "), (" ", "\t"), ("\n", " \r\n\r\n")])
def test_text_files_as_people_save_them(tmp_path, header, old, new):
    clean = written(tmp_path / "clean.txt", write_header=header)
    (untidy := tmp_path / "untidy.txt").write_bytes(
        clean.read_text("utf-8").replace(old, new).encode("utf-8-sig")
    )
    first, second = (fitted({"vectors": path}).state["vectors"] for path in (clean, untidy))
    assert (first == second).all()


def test_a_file_in_another_language_is_refused(tmp_path):
    with pytest.raises(userkind.UserkindError, match="has none of the accounts' words"):
        fitted({"vectors": written(tmp_path / "v")}, ["Kinder"])


def test_fasttexts_own_binary(tmp_path):
    model = FastText([["pose", "studio"]] * 5, vector_size=8, bucket=50, workers=1)
    save_facebook_model(model, str(path := tmp_path / "cc.bin"))
    expected = model.wv.get_vector("pose", norm=True)
    assert vectors(fitted({"vectors": path}, ["pose"]), "pose")[0] == pytest.approx(
        expected, abs=1e-3
    )


def test_emoji_vectors_stand_beside_learned_ones(tmp_path):
    emoji = written(tmp_path / "emoji.bin", ["🧘"], TABLE[:1], binary=True)
    extractor = fitted({"emoji": emoji}, ["poses cat", "pose cat", "shop", "shops"], dimensions=2)
    pose, cat, shop, lotus = vectors(extractor, "poses cat shop 🧘")
    assert (pose @ cat, pose @ shop) == pytest.approx((1, 0), abs=1e-2)
    assert lotus == pytest.approx(TABLE[0] / np.linalg.norm(TABLE[0]), abs=1e-3)


def test_the_real_emoji2vec(data):
    extractor = fitted({"emoji": data / "vectors/emoji2vec.bin"})
    heart, blue_heart, car = vectors(extractor, "❤️💙🚗")
    assert heart @ blue_heart > heart @ car + 0.1


def test_stop_words_and_lemmas_can_stay(tmp_path):
    extractor = fitted(
        {"vectors": written(tmp_path / "v")}, ["child"], stop_words=False, lemmas=False
    )
    assert extractor.words(extractor.Input(description="the child, the children")) == [
        "the",
        "child",
        "the",
    ]


@pytest.mark.parametrize(
    "content", [b"", b"word,x\npose,1", b"9 8\npose \x00\x01", gzip.compress(b"x")]
)
def test_a_broken_file_is_named(tmp_path, content):
    (path := tmp_path / "mine.bin").write_bytes(content)
    with pytest.raises(userkind.UserkindError, match=r"mine\.bin is not a whole word2vec"):
        fitted({"vectors": path})
