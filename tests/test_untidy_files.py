"""Labels, answers, campaign files, edges and word vectors, as people save them."""

from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind
from userkind import UserkindError
from userkind.labelling.answers import Answers
from userkind.readers.edges import read_edges
from userkind_bilstm.vector_files import read_vectors

ACCOUNTS = [{"id": f"65873000000000000{n}", "handle": h} for n, h in enumerate(("ann", "bo", "cy"))]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="file.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_labels_replace_the_inputs_own_in_any_spelling(saved, encoding):
    lines = ["Coded in spring", "", "ID;Handle;ROLE", "6,5873E+17;@Ann;café owner ", ";;"]
    lines += ["6,5873E+17;https://x.com/bo;1", ";ann;Café  Owner", ";bo;1.0"]
    rows = [row | {"role": "old"} for row in ACCOUNTS]
    data = userkind.read(rows, labels=saved("\r\n".join(lines), encoding))
    assert data.texts(data.header("role")) == ["café owner", "1", "old"]


def test_labels_that_go_unused_are_reported(saved, caplog):
    text = "handle,role,role\nann,a,x\nann,b,x\nbo,a,x\ndi,a,x\n"
    assert userkind.read(ACCOUNTS, labels=saved(text)).texts("role") == ["", "a", ""]
    for report in ("disagreed", "matched no account (line 5)", 'several columns "role"'):
        assert report in caplog.text
    with pytest.raises(UserkindError, match="lost digits"):
        userkind.read(ACCOUNTS, labels=saved("id,role\n6.5873e+17,a\n"))


def answers(path):
    return Answers(path, userkind.read(ACCOUNTS), {"role": ["café", "shop", "1"]}).by_account(
        "role"
    )


def test_answers_as_they_are_typed(saved):
    text = normalize("NFD", "Handle;Role;Asked\n@Ann;Café;\nbo;Ｓhop.;\ncy;1,0;\n")
    assert answers(saved(text)) == {0: {"": "café"}, 1: {"": "shop"}, 2: {"": "1"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Handle,handle,asked\nann,ann,random\n", "two columns for handle"),
        ("handle,role,Role,asked\nann,,shop,random\n", "two columns for role"),
        ("handle,role,asked\n", "no row below its header"),
    ],
)
def test_answers_that_cannot_be_read(saved, text, message):
    with pytest.raises(UserkindError, match=message):
        answers(saved(text))


@pytest.mark.parametrize(("form", "encoding"), [("NFD", "utf-8"), ("NFC", "cp1252")])
def test_a_keyword_keeps_its_accent(saved, form, encoding):
    path = saved(normalize(form, 'keywords = ["café"]\r\n'), encoding, "campaign.toml")
    posts = [{"tweet_id": n, "handle": w, "text": w} for n, w in enumerate(("café", "tea"), 1)]
    assert userkind.read(posts, campaign=path).texts("handle") == ["café"]


def test_a_quoted_cell_takes_no_edge_with_it(saved):
    text = 'source,target,text\nann,bo,"Hello\n#vegan"\ncy,di,"Vegan" cook\n'
    assert read_edges(saved(text)) == [("ann", "bo"), ("cy", "di")]
    with pytest.raises(UserkindError, match="line 5: a quotation mark"):
        read_edges(saved(text + 'ed,"flo\ngil,hal\n'))


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("2 2\ncat 0,1 0,2\ndog 0,3 0,4\n", "utf-8", "line 2 is not a word, then numbers"),
        ("Vectors 2024\ncat 0.1 0.2\n", "utf-8", "line 2 does not have"),
        ("1 3\ncat 0.1234567 0.1234567\n", "utf-8", "line 2"),
        ("cat 0.1 0.2\n", "utf-16", "is in UTF-16"),
    ],
)
def test_vectors_that_would_be_misread(saved, text, encoding, message):
    with pytest.raises(UserkindError, match=message):
        read_vectors(saved(text, encoding))


def test_words_that_are_not_in_utf_8_are_counted(saved, caplog):
    assert read_vectors(saved("cat 1 2\ncafé 3 4\n", "cp1252"))["cat"].tolist() == [1, 2]
    assert "1 of its words are not in UTF-8" in caplog.text


def test_a_campaign_of_many_phrases(saved):
    path = saved(f"keywords = {[f'{n} days' for n in range(150)]}", name="campaign.toml")
    posts = [{"tweet_id": n, "handle": f"u{n}", "text": f"{n} Days"} for n in (149, 150)]
    assert userkind.read(posts, campaign=path).texts("handle") == ["u149"]


def test_one_class_however_it_is_typed(saved):
    typed = [
        "café",
        "café",
        normalize("NFD", "Café"),
        "café.",
        "ｃafé",
        "café\u200b",
        "shop",
        "shop",
    ]
    rows = [{"followers": n, "role": label} for n, label in enumerate(typed * 4)]
    recipe = saved("[recipes.r]\nextractors.metadata = {}", name="recipe.toml")
    assert userkind.train(rows, "ROLE", recipe=recipe).targets["role"].classes == ("café", "shop")


def test_an_audit_whose_seed_is_no_number(saved):
    audit = saved("handle,user_type,seed\nann,female,NaN\nbo,male,NaN\n")
    assert userkind.report(ACCOUNTS, audit=audit).to_json()


def test_ids_that_a_spreadsheet_padded_with_zeros_merge_no_accounts(saved, caplog):
    rounded = saved(
        "id,handle\n658730000000001000,ann\n658730000000001000,bo\n658730000000002000,cy\n"
    )
    assert userkind.read(rounded).to_polars()["handle"].to_list() == ["ann", "bo", "cy"]
    assert '3 ids in "id" lost digits' in caplog.text


@pytest.mark.parametrize("ids", [["1929412345678910000"], [row["id"] for row in ACCOUNTS]])
def test_an_id_may_end_in_zeros(saved, ids):
    assert userkind.read(saved("\n".join(["id", *ids]))).to_polars()["id"].to_list() == ids


@given(
    st.integers(1000, 10**15 - 1), st.sampled_from(",.' \xa0"), st.sampled_from(["", ".00", ",0"])
)
def test_an_id_is_the_same_in_any_format_of_numbers(number, mark, decimals):
    spellings = [str(number), f"{number:,}".replace(",", mark) + decimals, f"{number}{decimals}"]
    data = userkind.read([{"user_id": id, "handle": "ann"} for id in spellings])
    assert data.to_polars()["id"].to_list() == [str(number)]


def test_row_numbers_are_not_taken_for_the_same_accounts(saved):
    first = saved("id,handle\n1,ann\n2,bo\n", name="a.csv")
    second = saved("id,handle,role\n1,cy,x\n2,ann,y\n", name="b.csv")
    with pytest.raises(UserkindError, match="only numbers the rows"):
        userkind.read(first, second)
    with pytest.raises(UserkindError, match="only numbers the rows"):
        userkind.read(first, labels=second)


@pytest.mark.parametrize("on_disk", [False, True])
def test_row_numbers_do_not_count_an_account_twice(saved, tmp_path, on_disk):
    rows = "".join(f"{10**9 + n},user{n}\n" for n in range(1000))
    real = saved(f"id,handle\n{rows}", name="real.csv")

    def accounts(sheet):
        work_dir = tmp_path / "work" if on_disk else None
        with userkind.scan(real, saved(sheet, name="sheet.csv"), work_dir=work_dir) as archive:
            return archive.totals()["accounts"]

    with pytest.raises(UserkindError, match=r"sheet.csv differ .* user7\. .* numbers the rows"):
        accounts("id,handle\n1,ann\n2,@User7\n")
    assert accounts("no,handle\n1,ann\n2,@User7\n") == 1001
    assert accounts("id,handle\n1,ann\n2,bo\n") == 1002


def test_a_platforms_short_ids_are_not_row_numbers():
    users = [{"id_str": str(n % 2 + 1), "screen_name": f"name{n}"} for n in range(4)]
    post = {"text": "Hi", "created_at": "Sun Jan 05 10:00:00 +0000 2025"}
    tweets = [post | {"id_str": str(n + 10), "user": user} for n, user in enumerate(users)]
    assert userkind.read(tweets).to_polars()["id"].to_list() == ["1", "2"]


def test_labels_whose_ids_have_slipped_a_row_are_refused(saved):
    ann, bo, _ = (row["id"] for row in ACCOUNTS)
    with pytest.raises(UserkindError, match="has slipped"):
        userkind.read(ACCOUNTS, labels=saved(f"id,handle,role\n{ann},bo,x\n{bo},cy,y\n"))
    renamed = saved(f"id,handle,role\n{ann},old_ann,x\n{bo},old_bo,y\n")
    assert userkind.read(ACCOUNTS, labels=renamed).to_polars()["role"].to_list() == ["x", "y", None]


def test_labels_that_overrule_others_are_counted(saved, caplog):
    first = saved("handle,role\nann,x\nbo,x\n", name="a.csv")
    second = saved("handle,role\n\u200bann,X\ntwitter.com/#!/bo,y\ncy,y\n", name="b.csv")
    data = userkind.read(ACCOUNTS, labels=[first, second])
    assert data.to_polars()["role"].to_list() == ["X", "y", "y"]
    assert "1 row replaced another role (line 3)" in caplog.text


def test_a_folder_in_which_one_file_is_unlike_the_others(saved, caplog, tmp_path):
    saved("handle,text,date,likes\nann,Hi,2025-01-05,3\n", name="a.csv")
    saved("handle;text;Datum;likes\nbo;Hi;45662,5;4\n", name="b.csv")
    saved("", name="c.csv")
    userkind.read(tmp_path)
    assert "b.csv had no time" in caplog.text
    assert f"being empty: {tmp_path / 'c.csv'}" in caplog.text
    with pytest.raises(UserkindError, match=r"b\.csv has none"):
        userkind.read(tmp_path, since="2025-01-05")
    data = userkind.read(
        tmp_path, since="2025-01-05", until="2025-01-05", columns={"time": "Datum"}
    )
    assert data.totals()["likes_received"] == 7


def test_exports_that_were_joined_end_to_end(saved):
    first = "handle,text,likes,retweets\nann,Hi,5,1\n"
    alike = saved(f"{first}\ufeffHandle,Text,Likes,Retweets\nbo,Hi,7,2\n")
    assert userkind.read(alike, strict=True).totals()["likes_received"] == 12
    with pytest.raises(UserkindError, match="line 3: the header comes again"):
        userkind.read(saved(f"{first}handle,text,retweets,likes\nbo,Hi,2,7\n"))


def test_rows_may_be_in_two_encodings(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        "handle,name\na,Zoë\n".encode() + b"b,Ren\xe9e Dupr\xe9\n"
    )
    assert userkind.read(path).values("name") == ["Zoë", "Renée Dupré"]


def test_a_name_that_lost_a_letter_is_reported(tmp_path, caplog):
    (path := tmp_path / "a.csv").write_bytes("handle,name\na,Zoë ❤️\n".encode() + b"b,Jos\xe9 B\n")
    assert userkind.read(path).values("name") == ["Zoë ❤️", "Jos\ufffd B"]
    assert "1 name with damaged characters" in caplog.text


@pytest.mark.parametrize(("name", "encoding"), [("Ирина", "cp1251"), ("Ελένη", "cp1253")])
def test_names_in_a_code_page_that_is_not_read_are_reported(saved, caplog, name, encoding):
    userkind.read(saved(f"handle,name\na,{name}\n", encoding))
    assert "1 name with damaged characters" in caplog.text
