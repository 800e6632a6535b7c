"""Tables as people save them give the clean table's accounts, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import date

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind
from userkind import UserkindError

HEADER = ["id", "screen_name", "name", "bio", "followers"]
ROWS = [
    ["1311853262681841664", "zoe_marl", "Zoë Marl", "Potter, cyclist\nand aunt", "1200"],
    ["7", "NA", "Nolan Ash", "", "0"],
    ["8", "=cmd", "Café Wrenfield", 'The "best" café; ask anyone', ""],
]
EXPECTED = {
    "id": ["1311853262681841664", "7", "8"],
    "handle": ["zoe_marl", "NA", "=cmd"],
    "name": ["Zoë Marl", "Nolan Ash", "Café Wrenfield"],
    "description": ["Potter, cyclist\nand aunt", None, 'The "best" café; ask anyone'],
    "follower_count": [1200, 0, None],
}
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/accounts.csv", content)
        archive.writestr("__MACOSX/._accounts.csv", "")
    return packed.getvalue()


def workbook(rows):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Accounts")
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(packed)
    return packed.getvalue()


def parquet():
    frame = pl.DataFrame(RECORDS).cast({"id": pl.Int64, "followers": pl.Float64}, strict=False)
    frame.write_parquet(packed := io.BytesIO())
    return packed.getvalue()


SAVED = {
    "csv": delimited(),
    "tabs": delimited(delimiter="\t"),
    "semicolons": "sep=;\n" + delimited(delimiter=";"),
    "title and empty rows": delimited([["Posts"], [], HEADER, [""] * 5, *ROWS, []]),
    "header in other case": delimited([["ID", " Screen Name", "NAME", "Bio ", "Followers"], *ROWS]),
    "header repeated": delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "row of totals": delimited([HEADER, *ROWS, ["Total", "", "", "", "1200"]]),
    "whole numbers with a point": delimited([HEADER, *([f"{r[0]}.0", *r[1:]] for r in ROWS)]),
    "byte-order mark": delimited().encode("utf-8-sig"),
    "windows-1252": delimited().encode("cp1252"),
    "utf-16": delimited(delimiter="\t").encode("utf-16"),
    "gzip": gzip.compress(delimited().encode()),
    "bzip2": bz2.compress(delimited().encode()),
    "xz": lzma.compress(delimited().encode()),
    "zip": zipped(delimited()),
    "excel": workbook([["Our accounts"], [], HEADER, *ROWS]),
    "parquet": parquet(),
    "json lines": "\n".join(json.dumps({**r, "id": int(r["id"])}) for r in RECORDS),
    "json array": json.dumps(RECORDS),
    "indented json": json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "json in an envelope": json.dumps({"count": 3, "accounts": RECORDS}),
    "json by column": json.dumps({h: dict(enumerate(r[h] for r in RECORDS)) for h in HEADER}),
    "json by key": json.dumps({record["id"]: record for record in RECORDS}),
    "nested json": json.dumps([{"user": record, "seen": 1} for record in RECORDS]),
}


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return userkind.read(path, **options)

    return read_content


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_accounts(read, way):
    data = read(SAVED[way], strict=True)
    assert {field: data.values(field) for field in EXPECTED} == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, encoding):
    plain = "".join(f"user{n},{'a' * 90}\n" for n in range(3000))
    data = read(f"handle,name\n{plain}zoe,Zoë Müller\n".encode(encoding))
    assert data.values("name")[-1] == "Zoë Müller"


@pytest.mark.parametrize(
    ("encoding", "bio"),
    [
        ("cp932", "ヨガを教えながら、毎日の食事について書いています"),
        ("cp949", "요가를 가르치고 건강한 음식에 대해 글을 씁니다"),
        ("gbk", "我教瑜伽，也写关于健康饮食的文章"),
        ("big5", "我教瑜伽，也寫關於健康飲食的文章"),
    ],
)
def test_east_asian_code_pages(read, encoding, bio):
    assert read(f"handle,bio\nann,{bio}\n".encode(encoding)).values("description") == [bio]


@pytest.mark.parametrize("bio", ["Café owner in Zürich", "She’s “vegan” ❤️😀", "Йога 🧘"])
def test_one_damaged_byte_spoils_no_other_cell(read, bio):
    data = read(f"handle,bio\nann,{bio}\n".encode() + b"bo,Jos\xe9 here\n")
    assert data.values("description")[0] == bio


@pytest.mark.parametrize("code_page", ["cp1252", "mac-roman"])
@pytest.mark.parametrize("save", [delimited, workbook])
def test_utf_8_that_a_spreadsheet_garbled(read, save, code_page):
    row = ["zoe", "Zoë Müller", "It’s a café 🌱"]
    garbled = [cell.encode().decode(code_page) for cell in row]
    data = read(save([["handle", "name", "bio"], garbled]))
    assert [data.values(field)[0] for field in ("handle", "name", "description")] == row


@pytest.mark.parametrize("bio", ["NESTLÉ™ fan", "CAFÉ…", "Её блог", "«Я»", "√2 and ¬p"])
def test_words_that_only_look_garbled_stay(read, bio):
    assert read(f"handle,bio\nann,{bio}\n").values("description") == [bio]


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        ("1,234", 1234),
        ("1.234", 1234),
        ("1 234", 1234),
        ("135.0", 135),
        ("1.2K", 1200),
        ("10K+", 10_000),
        ("NA", None),
    ],
)
def test_counts_as_people_write_them(read, cell, count):
    assert read(f'handle,followers\nann,"{cell}"\n').values("follower_count") == [count]


def test_a_handle_may_be_written_as_an_address(read):
    data = read("handle\n@Ann\nhttps://x.com/bo?s=20\nhttps://example.social/@cy\nANN\n")
    assert data.values("handle") == ["ANN", "bo", "cy@example.social"]


@pytest.mark.parametrize("header", ["user_id,status_id", "User ID,Status ID"])
def test_rtweets_x_is_no_part_of_an_id(read, header):
    data = read(f"{header},text\nx1,x11,Hi\n")
    assert (data.values("id"), data.activity["id"].to_list()) == (["1"], ["11"])


def test_ids_that_a_spreadsheet_ruined_merge_nothing(read, caplog):
    data = read("user_id,handle,tweet_id,text\n6.58E+17,a,1.3e+18,x\n6.58E+17,b,1.3e+18,x\n")
    assert (data.values("id"), data.totals()["posts"]) == ([None, None], 2)
    assert "lost digits" in caplog.text
    numeric = read(workbook([["id", "handle"], [1311853262681841664, "a"], [42, "b"]]))
    assert numeric.values("id") == [None, "42"]


BROKEN = 'handle,name,followers\nann,"Ann\nLee",1\nbo,Bo,many\ncy,"Cy,3\ndi,Di,4,5\ned,"Ed",6\n'


def test_broken_rows_are_named_by_line_and_the_rest_are_read(read, caplog):
    data = read(BROKEN)
    assert data.values("handle") == ["ann", "ed"]
    assert data.files[0].skipped == 3
    for problem in (
        'line 4: followers is "many"',
        "line 5: a quotation mark",
        "line 6: the row has",
    ):
        assert f"input, {problem}" in caplog.text


def test_strict_stops_at_a_broken_row(read):
    with pytest.raises(UserkindError, match=r"input, line \d"):
        read(BROKEN, strict=True)


def test_a_compressed_file_that_is_cut_short_gives_what_it_holds(read, caplog):
    lines = "".join(f'{{"handle": "user{n * n}"}}\n' for n in range(5000))
    packed = gzip.compress(lines.encode())
    assert 1000 < len(read(packed[: len(packed) // 2])) < 5000
    assert "cut short" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("handle,bio\n", "no usable record. Its columns are: handle, bio"),
        ("colour,size\nred,3\n", "Its columns are: colour, size"),
        ('"handle,bio\nann,x\n', "line 1: a quotation mark"),
        ("[1, 2, 3]", "no column"),
        ('{"handle": ' + "[" * 5000, "nested too deeply"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not text"),
        (b"PAR1 and no more", "not a readable Parquet"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(UserkindError, match=message):
        read(content)


def test_columns_can_be_named_and_the_rest_are_kept(read):
    data = read(
        "Konto;Über;Gruppe\nann;Malerin;A\n", columns={"handle": "konto", "description": "Über"}
    )
    assert [data.values(name) for name in ("handle", "description", "Gruppe")] == [
        ["ann"],
        ["Malerin"],
        ["A"],
    ]
    with pytest.raises(UserkindError, match=r'"story".*columns are: handle'):
        read("handle\nann\n", columns={"description": "story"})
    with pytest.raises(UserkindError, match='no field "story"'):
        read("handle\nann\n", columns={"story": "handle"})


def test_id_and_likes_follow_what_the_rows_are(read):
    table = "id,username,text,likes\n1,ann,Hello,5\n2,ann,Again,7\n"
    posts, accounts = read(table), read(table, rows="accounts")
    assert (posts.values("id"), posts.values("likes_given")) == ([None], [None])
    assert posts.totals()["likes_received"] == 12
    assert (accounts.values("id"), accounts.values("likes_given")) == (["1", "2"], [5, 7])


def test_an_id_that_stays_while_the_text_changes_is_the_authors(read):
    data = read("id,handle,text\n1,ann,Hello\n1,ann,Again\n2,bo,Hi\n")
    assert (data.values("id"), data.totals()["posts"]) == (["1", "2"], 3)


def test_what_a_name_column_holds_is_told_from_its_cells(read):
    assert read("name,bio\nann_1,x\nbo,y\n").values("handle") == ["ann_1", "bo"]
    assert read("name,bio\nAnn,x\nAnn,y\n").values("name") == ["Ann", "Ann"]
    both = read("user_name,user_screen_name\nAnn Lee,ann\n")
    assert (both.values("name"), both.values("handle")) == (["Ann Lee"], ["ann"])


def test_a_first_name_stands_in_for_a_name(read):
    assert read("First Name,Last Name\nAnn,Lee\n").values("name") == ["Ann"]
    assert read("first_name,name\nAnn,Ann Lee\n").values("name") == ["Ann Lee"]


def test_handles_that_a_spreadsheet_ran_merge_nothing(read):
    data = read("handle,name\n#NAME?,Ann\n#NAME?,Bo\n")
    assert (data.values("handle"), data.values("name")) == ([None, None], ["Ann", "Bo"])


@pytest.mark.parametrize(
    "printed",
    [str("Zoë 🌿".encode()), "Zo<U+00EB> <U+0001F33F>", "Zoë <U+D83C><U+DF3F>", "<p>Zoë 🌿</p>"],
)
def test_text_that_a_script_printed(read, printed):
    assert read(delimited([["bio"], [printed]])).values("description") == ["Zoë 🌿"]


@pytest.mark.parametrize("notation", [repr, lambda user: json.dumps(user, default=str)])
def test_a_profile_in_one_cell(read, notation):
    user = {"id": 2**60 + 1, "username": "ann", "created": date(2020, 1, 1), "followersCount": 3}
    data = read(delimited([["id", "user", "content"], [5, notation(user), "Hi"]]))
    found = [data.values(field) for field in ("id", "handle", "follower_count", "text")]
    assert found == [[str(2**60 + 1)], ["ann"], [3], ["Hi"]]


WORDS = st.text(st.sampled_from("ab ,;|\t\n\"'é中🌿"), max_size=12).map("A{}z".format)
ACCOUNTS = st.lists(
    st.tuples(st.integers(1, 10**20), WORDS, WORDS, st.integers(0, 10**9)),
    min_size=1,
    max_size=5,
    unique_by=lambda account: account[0],
)


@given(ACCOUNTS, st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_any_text_survives_any_dialect(tmp_path_factory, accounts, separator, end, quote_all):
    header = ("id", "name", "description", "follower_count")
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    text = delimited([header, *accounts], delimiter=separator, lineterminator=end, quoting=quoting)
    (path := tmp_path_factory.getbasetemp() / "dialect").write_bytes(text.encode())
    found = userkind.read(path, strict=True).to_polars().select(header).rows()
    assert found == [(str(id_), *rest) for id_, *rest in accounts]


def test_a_file_that_unpacks_beyond_the_limit_is_refused(read):
    with pytest.raises(UserkindError, match="unpacks to over 1,000 times"):
        read(bz2.compress(b'{"a":"') + bz2.compress(b"a" * 2**20) * 300)


def test_an_account_may_list_its_posts(read):
    record = {
        "handle": "ann",
        "posts": [{"text": "old", "time": "2024-01-01"}, {"text": "new", "time": "2024-02-01"}],
    }
    data = read(json.dumps(record), max_posts=5)
    assert [post.text for post in data.values("posts")[0]] == ["new", "old"]


@given(st.sampled_from(list(SAVED)), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, way, draws):
    content = SAVED[way] if isinstance(SAVED[way], bytes) else SAVED[way].encode()
    start = draws.draw(st.integers(0, len(content)))
    junk = draws.draw(st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b"{", b"]"]))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:start] + junk + content[start + draws.draw(st.integers(0, 40)) :])
    try:
        assert len(userkind.read(path)) >= 1
    except UserkindError as error:
        assert "damaged" in str(error)


def test_a_header_that_looks_like_a_pattern_is_only_a_name(tmp_path):
    (file := tmp_path / "odd.csv").write_text("^id$,^handle$,^bio$\n5,ann,Potter\n")
    data = userkind.read(file)
    assert [data.values(f) for f in ("id", "handle", "description")] == [["5"], ["ann"], ["Potter"]]
