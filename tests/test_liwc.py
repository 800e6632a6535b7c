"""Dictionaries in LIWC's format, and models that use one."""

import pickle
import re
from collections import Counter

import liwc
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind
from userkind.plugin import Context
from userkind_liwc import Liwc
from userkind_liwc.dic_file import parse

# Made up, with every form that real dictionaries have.
DIC = """%
1\tperson (People)
\t2\tself (Oneself)
Other Things
\t3\tfeeling (Feelings)
\t\t4\tglad
5\thedge
6\twishing
%
i\t2
rower*\t1
row*\t5
rowdy\t3

Merry\t4
merry\t5
don't   05 06
would\t6
sort of\t5
sort\t1
fine\t<print>5/4
dig\t(02 6)4/5
(wishing) fancy*\t6
(i) fancy*\t4
(would not) fancy\t5
"""
RECIPE = "[recipes.words]\nextractors.bio = { use = 'liwc' }\n"


def features(text, dic=DIC):
    content = dic.encode() if isinstance(dic, str) else dic
    extractor = Liwc(Liwc.Options(), Context(assets={"liwc": content}))
    (row,) = extractor.transform([extractor.Input(description=text)])
    return dict(zip(extractor.output.columns, row.tolist(), strict=True))


def counts(text, dic=DIC):
    found, words = features(text, dic), len(text.split())
    names = ("person", "self", "feeling", "glad", "hedge", "wishing")
    return {name: round(found[name] * words / 100) for name in names if found[name]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I", {"person": 1, "self": 1}),
        ("rowers rowing rowdy arrow", {"person": 1, "hedge": 1, "feeling": 1}),
        ("MERRY!", {"feeling": 1, "glad": 1, "hedge": 1}),
        ("Don’t", {"hedge": 1, "wishing": 1}),
        ("sort of sort", {"hedge": 2, "person": 1}),
        ("fine print", {"hedge": 1}),
        ("print fine", {"feeling": 1, "glad": 1}),
        ("would dig", {"wishing": 1, "feeling": 1, "glad": 1}),
        ("dig would", {"wishing": 1, "hedge": 1}),
        ("would fancy", {"wishing": 2}),
        ("I fancy", {"person": 1, "self": 1, "feeling": 1, "glad": 1}),
        ("would not fancy", {"wishing": 1, "hedge": 1}),
        ("fancy that", {}),
    ],
)
def test_each_kind_of_entry(text, expected):
    assert counts(text) == expected
    assert counts(text, "\ufeff" + DIC.replace("\n", "\t \r\n")) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_dictionary_as_windows_saves_it(encoding):
    saved = f"{DIC}café\t1\nfröhlich*\t3\nl’été\t5\n".replace("\n", "\r\n").encode(encoding)
    assert counts("Café, fröhliche l'été", saved) == {"person": 1, "feeling": 1, "hedge": 1}


def test_quotes_around_an_entry_are_no_part_of_it():
    plain = "%\n1\tshop\n%\nin stock\t1\nsale*\t1\n"
    assert parse(plain.replace("in stock", '"in stock"').replace("sale*", '"sale*"')) == parse(
        plain
    )


def test_the_counts_that_need_no_dictionary():
    found = features("Merry rowers, everywhere! Really (yes)? https://example.org/a.b")
    assert (found["dic"], found["sixltr"], found["comma"], found["period"]) == (40, 20, 20, 0)
    assert found["allpunc"] == 100
    assert (found["wc"], found["wps"]) == pytest.approx((1.7918, 1.2528), abs=1e-4)


@given(st.lists(st.lists(st.sampled_from(re.findall(r"[a-z']+", DIC)) | st.text()), min_size=1))
def test_a_text_counts_the_same_in_any_batch(texts):
    extractor = Liwc(Liwc.Options(), Context(assets={"liwc": DIC.encode()}))
    rows = [extractor.Input(description=" ".join(words)) for words in texts]
    assert extractor.transform(rows).tolist() == [
        extractor.transform([r])[0].tolist() for r in rows
    ]


@pytest.mark.parametrize(
    ("dic", "message"),
    [
        ("merry\t1\n", "between two lines of %"),
        ("%\n%\nmerry\t1\n", "no category"),
        ("%\n1\tglad\n%\nmerry\t2\n", "line 4 has the category 2"),
        ("%\n1\tglad\n%\nmerry\n", 'line 4, "merry"'),
        (bytes(range(256)), "not plain text"),
        ("%\n1\tglad\n1\tsad\n%\n", "number 1 to two categories"),
    ],
)
def test_a_bad_dictionary_is_refused_by_line(dic, message):
    with pytest.raises(userkind.UserkindError, match=message):
        features("merry", dic)


def test_a_model_needs_its_dictionary_and_does_not_hold_it(cli, tmp_path):
    (tmp_path / "mine.dic").write_text(DIC)
    (tmp_path / "other.dic").write_text(DIC + "jolly\t4\n")
    (tmp_path / "recipe.toml").write_text(RECIPE)
    (tmp_path / "in.csv").write_text("bio,mood\n" + "rowdy,loud\nrowed,calm\n" * 20)

    def run(*args):
        return cli(*args, cwd=tmp_path)

    options = ["--target", "mood", "--recipe", "recipe.toml"]
    assert "Nothing uses" in run("train", "in.csv", *options, "--asset", "x=y", "-o", "m").stderr
    run("train", "in.csv", *options, "--asset", "liwc=mine.dic", "-o", "m")
    found = run("predict", "in.csv", "--model", "m", "--asset", "liwc=mine.dic").stdout
    assert pl.read_csv(found.encode())["mood"].to_list() == ["loud", "calm"] * 20
    assert "--asset liwc=PATH" in run("report", "in.csv", "--model", "m").stderr
    with pytest.raises(userkind.UserkindError, match="not the file"):
        userkind.load(tmp_path / "m", {"liwc": tmp_path / "other.dic"})
    sent = pickle.loads(
        pickle.dumps(userkind.load(tmp_path / "m", {"liwc": tmp_path / "mine.dic"}))
    )
    assert sent.predict([{"bio": "rowdy"}])["mood"] == ["loud"]
    stored = b"".join(file.read_bytes() for file in (tmp_path / "m").iterdir())
    assert not re.search(rb"rowdy|mine\.dic", stored)


def test_empath_is_the_default_and_reaches_unseen_words(tmp_path):
    (recipe := tmp_path / "recipe.toml").write_text(RECIPE)
    words = {"dance": ["ballet", "waltz", "disco"], "office": ["laptop", "clipboard", "fax"]}
    rows = [{"bio": word, "topic": topic} for topic in words for word in words[topic]] * 7
    model = userkind.train(rows, "topic", recipe=recipe)
    assert model.predict([{"bio": "choreography"}, {"bio": "folder"}])["topic"] == [*words]


def test_real_dictionaries_count_as_in_the_liwc_package(data):
    file = data / "lexicons/mfd2.0.dic"
    categories_of, names = liwc.load_token_parser(file)
    listed = Counter(line.split("\t")[0] for line in file.read_text().splitlines())
    # The package keeps only the last line of a word that has several, and finds no phrase.
    words = [word for word, lines in listed.items() if lines == 1 and word.isalpha()]
    expected = Counter(name for word in words for name in categories_of(word))
    found = features(" zz ".join(words), file.read_bytes())
    assert {n: round(found[n] * (2 * len(words) - 1) / 100) for n in names} == expected
    # The package cannot open this one, whose header has spaces for tabs.
    original = features("offending", (data / "lexicons/mft_original.dic").read_bytes())
    assert original["dic"] == 100


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        (":)", "great:) then"),
        ("<3", "you <3 me"),
        ("❤", "you❤️me"),
        ("b/c", "ab/c, B/C"),
        ("mr.", "Mr. Smith came"),
        ("f**k*", "a f**king day"),
        ("खुशी", "बहुत खुशी प्यार"),
        ("cafe\u0301", "un café noir"),
    ],
)
def test_every_entry_can_match(entry, text):
    found = features(text, f"%\n1\tfound\n%\n{entry}\t1\n")
    assert found["found"] == pytest.approx(100 / 3)


def test_a_stray_space_in_the_header_nests_nothing():
    found = features("sad", "%\n1\tgood\n 2\tbad\n%\nsad\t2\n")
    assert (found.get("good", 0), found["bad"]) == (0, 100)
