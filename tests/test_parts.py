"""However an input is cut into parts, the answers are those for the whole."""

import csv
import gzip
import json
import random
from contextlib import contextmanager

import networkx as nx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import userkind
from userkind import UserkindError


@contextmanager
def cut_small():
    """Blocks of a few rows, and several rounds of sorting."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("userkind.readers.source.STEP", 1500)
        patch.setattr("userkind.readers.blocks.LINES", 15)
        patch.setattr("userkind.readers.delimited._SMALL", 0)
        patch.setattr("userkind.parts.workplace.FAN", 2)
        yield


@pytest.fixture(scope="module")
def model():
    return userkind.load()


def write(path, rows, **style):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **style)
        writer.writeheader()
        writer.writerows(rows)
    return path


def tangled(folder, seed):
    """Posts with and without ids, reposts of posts in other files, and handles that moved."""
    pick = random.Random(seed).choice
    names = ["Ann Lee", "Bob Ray", "River Trust", "Eve Day", "City News", ""]
    tags = ["#rivers", "#lakes", "", ""]

    def post(number, with_id):
        who, other = pick(range(24)), pick(range(30))
        cited = pick(["", "", pick(range(90))])
        words = pick([f"@u{other} yes", f"see @u{other}", 'a "line",\nand more', "plain"])
        return {
            **({"user_id": who, "platform": pick(["twitter", ""])} if with_id else {}),
            "handle": f"U{who % 20}",
            "name": names[who % 6],
            "tweet_id": pick([number, number, pick(range(90))]),
            "text": f"RT @u{other}: cut…" if cited != "" else f"{words} {pick(tags)}",
            "retweeted_id": cited,
            "reply_to_status_id": pick(["", "", pick(range(90))]),
            "created_at": f"2024-03-{pick(range(1, 28)):02} {pick(range(24)):02}:00:00",
            "retweet_count": pick(["", 1, 5]),
            "team": pick(["Red", "red", "blue", ""]),
        }

    write(folder / "a.csv", [post(number, True) for number in range(55)])
    write(folder / "b.csv", [post(number, False) for number in range(55, 90)], delimiter=";")
    profiles = ({"id": str(n), "handle": f"u{n}", "bio": "she/her"} for n in range(18, 28))
    (folder / "c.jsonl").write_text("\n".join(map(json.dumps, profiles)))
    return [{"handle": f"u{n}", "side": pick(["left", "right"])} for n in range(4, 16)]


@pytest.mark.parametrize(
    ("seed", "options", "by"),
    [(0, {}, "team"), (1, {"hashtags": ["rivers"]}, "file"), (2, {"since": "2024-03-09"}, "side")],
)
def test_parts_give_the_answers_of_the_whole(tmp_path, model, seed, options, by):
    (posts := tmp_path / "posts").mkdir()
    options = options | {"labels": tangled(posts, seed)}
    whole = userkind.read(posts, **options)
    expected = userkind.report(whole, model, by=by, name_individuals=True).to_dict()
    with cut_small(), userkind.scan(posts, work_dir=tmp_path / "work", **options) as archive:
        assert len(archive.parts) > 2
        report = userkind.report(archive, model, by=by, name_individuals=True)
        userkind.predict(archive, tmp_path / "out.parquet", model, keep=["side", "post_count"])
        assert userkind.inspect(archive).to_dict() == userkind.inspect(whole).to_dict()
        mentioned = [
            part().with_history(["mentioned"], 1) for part in archive.parts_with(["mentioned"])
        ]
    assert report.to_dict() == expected
    assert not report.unsupported
    predictions = model.predict(whole, keep=["side", "post_count"]).to_polars()
    assert pl.read_parquet(tmp_path / "out.parquet").equals(predictions)
    assert sorted(names for part in mentioned for names in part.values("mentioned")) == sorted(
        whole.with_history(["mentioned"], 1).values("mentioned")
    )
    assert not list((tmp_path / "work").iterdir())


cells = st.text(st.sampled_from('ab é",;\n'), max_size=60)


@settings(max_examples=25)
@given(
    st.lists(cells, min_size=1, max_size=8), st.sampled_from(["\r\n", "\n", "\r"]), st.booleans()
)
def test_no_block_ends_inside_a_cell(tmp_path_factory, bios, ending, in_utf_16):
    rows = [{"id": n, "bio": f"x{bios[n % len(bios)]}x", "name": "Zoë"} for n in range(300)]
    path = tmp_path_factory.mktemp("cells") / "a.csv"
    write(path, rows, lineterminator=ending, quoting=csv.QUOTE_NONNUMERIC)
    if in_utf_16:
        path.write_bytes(path.read_bytes().decode().encode("utf-16"))
    with cut_small():
        data = userkind.read(path, strict=True)
    assert data.values("description") == [row["bio"] for row in rows]
    assert {*data.values("name")} == {"Zoë"}


@settings(max_examples=20)
@given(st.lists(st.text('a{}"\\\n', max_size=30), min_size=1), st.sampled_from([None, 1]))
def test_no_block_ends_inside_a_record_of_an_array(tmp_path_factory, bios, indent):
    rows = [{"id": n, "more": {"a": {}}, "bio": f"x{bios[n % len(bios)]}x"} for n in range(200)]
    (path := tmp_path_factory.mktemp("array") / "a.json").write_text(
        json.dumps(rows, indent=indent)
    )
    with cut_small(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("userkind.readers.blocks.BYTES", 2000)
        patch.setattr("userkind.readers.blocks.MAX_WHOLE", 8000)
        data = userkind.read(path, strict=True)
    assert data.values("description") == [row["bio"] for row in rows]


def test_a_fault_in_a_later_block_is_named_by_its_line(tmp_path, caplog):
    rows = [f'u{n},"two\nlines",{"many" if n == 250 else n}' for n in range(300)]
    rows[3] = 'u3,5" tall,3'  # a quotation mark that opens nothing
    path = tmp_path / "a.csv"
    path.write_text("\n".join(["A title", "handle,bio,followers", *rows, "Total,,44850"]))
    with cut_small():
        assert len(userkind.read(path)) == 299
    assert 'line 502: followers is "many"' in caplog.text
    assert caplog.text.count("a row of totals") == 1


def test_a_late_date_shows_the_order_of_the_early_ones(tmp_path):
    days = [2] * 200 + [13]
    rows = [
        {"handle": f"u{n}", "date": f"{day}/01/2024", "text": "Hi"} for n, day in enumerate(days)
    ]
    path = write(tmp_path / "a.csv", rows)
    with cut_small():
        assert len(userkind.read(path, until="2024-01-10")) == 200
        with userkind.scan(path, until="2024-01-10", work_dir=tmp_path) as archive:
            assert archive.totals()["accounts"] == 200


def test_a_field_that_json_first_has_in_a_later_block_is_read(tmp_path):
    rows = [{"handle": f"u{n}"} | ({"bio": "poet"} if n > 150 else {}) for n in range(200)]
    packed = gzip.compress("\n".join([*map(json.dumps, rows), " " * 30_000]).encode())
    (path := tmp_path / "a.jsonl.gz").write_bytes(packed[:-4])
    with cut_small():
        data = userkind.read(path)
    assert data.values("description") == [row.get("bio") for row in rows]
    assert data.files[0].skipped == 1  # that it is cut short, said once


def test_folders_and_patterns_are_inputs(tmp_path, cli):
    for name in ("b/2.csv", "a/1.csv", ".hidden/3.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"handle\nu{name[-5]}\n")
    (tmp_path / "notes.md").write_text("What I collected")
    assert userkind.read(tmp_path).values("handle") == ["u1", "u2"]
    assert userkind.read(f"{tmp_path}/*/2.csv", tmp_path / "b").values("handle") == ["u2"]
    done = cli("predict", tmp_path, "-o", tmp_path / "a/out.csv")
    assert "would be one of the inputs" in done.stderr
    assert "notes.md" in cli("inspect", tmp_path).stderr


def test_labels_in_an_input_folder_add_no_accounts(tmp_path):
    (tmp_path / "a.csv").write_text("handle\nann\n")
    (labels := tmp_path / "labels.csv").write_text("handle,role\nann,cook\nbo,fan\n")
    assert userkind.read(tmp_path, labels=labels).values("role") == ["cook"]
    assert userkind.read(labels, labels=labels).values("role") == ["cook", "fan"]


def test_a_report_outlasts_its_archive(tmp_path, model):
    with userkind.scan([{"handle": "ann"}], work_dir=tmp_path) as archive:
        report = userkind.report(archive, model)
    for suffix in ("html", "json", "csv", "gexf"):
        report.save(tmp_path / f"report.{suffix}")
    assert not nx.read_gexf(tmp_path / "report.gexf")


def test_an_archive_is_not_used_after_its_block(tmp_path):
    with userkind.scan([{"handle": "ann"}], work_dir=tmp_path) as archive:
        pass
    with pytest.raises(UserkindError, match="inside its `with` block"):
        userkind.report(archive)


@settings(max_examples=15)
@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 14)), min_size=3, max_size=45))
def test_centralities_are_those_of_networkx(tmp_path_factory, model, pairs):
    edges = [(f"u{a}", f"u{b}") for a, b in sorted(pairs) if a != b] + [("u0", "u1")]
    posts = [{"handle": a, "tweet_id": n, "text": f"hi @{b}"} for n, (a, b) in enumerate(edges)]
    path = tmp_path_factory.mktemp("graph") / "graph.gexf"
    userkind.report(posts, model, name_individuals=True).save(path)
    found = {own["label"]: own for own in nx.read_gexf(path).nodes.values()}
    graph, accounts = nx.DiGraph(edges), {a for a, _ in edges}
    between = nx.betweenness_centrality(nx.DiGraph(e for e in edges if e[1] in accounts))
    for name, rank in nx.pagerank(graph, tol=1e-12, max_iter=999).items():
        assert found[name]["pagerank"] == pytest.approx(rank)
        assert found[name]["betweenness"] == pytest.approx(between.get(name, 0))
