"""Whom accounts mention, the walks, the vectors, and users' edge lists."""

import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import userkind
from made_up import only
from userkind.in_memory import as_accounts
from userkind.plugin import Context
from userkind.readers.edges import read_edges
from userkind_node2vec import Node2Vec
from userkind_node2vec.graph import adjacency
from userkind_node2vec.walks import Walker

CLUBS = [
    {"id": f"{club}{n}", "handle": f"{name}{n}", "club": name}
    | {"mentioned": [f"{name}{(n + step) % 20}" for step in (1, 3)] + [f"fan_of_{name}{n}"]}
    for club, name in enumerate(["ann", "bob"], 1)
    for n in range(20)
]


def mentioned(data):
    return as_accounts(data, ["mentioned"]).values("mentioned")


def fitted(rows=CLUBS, **options):
    extractor = Node2Vec(Node2Vec.Options(dimensions=8, **options), Context())
    extractor.state = extractor.fit([extractor.Input(**row) for row in rows])
    return extractor


def vector(extractor, **account):
    row = extractor.Input(**account)
    return extractor.transform([row])[0] / 8**0.5 if extractor.knows(row) else None


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Hi @Ann, (@bob_1) and .@Cy's", "ann bob_1 cy"),
        ("RT @Ann: with @bob and @cutsh…", "ann bob"),
        ("Well said QT @Ann yes", "ann"),
        ("me@example.org https://medium.com/@ann @", ""),
        ("@ann@social.example. @bo-b.bsky.social ＠cy", "ann@social.example bo-b.bsky.social cy"),
    ],
)
def test_mentions_are_the_same_in_dicts_and_files(text, names):
    post = {"handle": "me", "tweet_id": "1", "text": text}
    assert mentioned([post]) == mentioned(userkind.read([post])) == [names.split()]
    assert mentioned([{"posts": ["hello", text]}]) == [names.split()]


@given(st.text(st.sampled_from("@ab_ .-/…é:\n")))
def test_python_and_polars_find_the_same_mentions(text):
    post = {"handle": "me", "tweet_id": "1", "text": f"x {text} x"}
    assert mentioned([post]) == mentioned(userkind.read([post]))


def test_a_nested_repost_links_to_its_author(tmp_path):
    def status(number, handle, **more):
        account = {"id": str(number), "acct": handle, "username": handle, "display_name": ""}
        return {
            "id": f"9{number}",
            "account": account,
            "content": "<p>@cy</p>",
            "visibility": "public",
            **more,
        }

    original = status(2, "Bob@far.example")
    posts = [
        status(1, "ann", reblog=original, content=""),
        status(3, "di", mentions=[{"acct": "cy@far.example"}]),
    ]
    (path := tmp_path / "toots.json").write_text(json.dumps(posts))
    assert mentioned(userkind.read(path)) == [["bob@far.example"], ["cy@far.example"]]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7))))
def test_the_graph_is_undirected_unweighted_and_has_no_loops(edges):
    expected = np.zeros((8, 8))
    for a, b in edges:
        expected[a, b] = expected[b, a] = a != b
    assert (adjacency(edges, 8).toarray() == expected).all()


REFERENCE = json.loads((Path(__file__).parent / "fixtures/node2vec_steps.json").read_text())


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: f"p {case['p']} q {case['q']}")
def test_steps_are_as_frequent_as_the_node2vec_package_has_them(case):
    """benchmarks/node2vec_peers.py writes the package's probabilities, which needs NumPy 1."""
    copies = 2000  # side by side, so that every step is often the second of a walk
    edges = np.array(case["edges"]) + 8 * np.arange(copies)[:, None, None]
    walker = Walker(adjacency(edges, 8 * copies), case["p"], case["q"], seed=0)
    walks = np.vstack([walker.walks(4) % 8 for _ in range(10)])
    counts = Counter(map(tuple, np.vstack([walks[:, :3], walks[:, 1:]]).tolist()))
    for before, here, expected in case["steps"]:
        found = np.array([counts[before, here, node] for node in range(8)])
        share, total = np.array(expected), found.sum()
        assert total > 3000
        assert (
            abs(found - share * total) <= 4.5 * np.sqrt(total * share * (1 - share)) + (share > 0)
        ).all()


@pytest.mark.parametrize("leaves", ["trained", "placed"])
@pytest.mark.parametrize("options", [{"method": "fast"}, {"p": 0.5, "q": 2, "epochs": 5}])
def test_clubs_part_and_new_accounts_join_them(options, leaves):
    extractor = fitted(leaves=leaves, **options)
    anns, bobs = (
        np.array([vector(extractor, handle=f"{n}{k}") for k in range(20)]) for n in ("ann", "bob")
    )
    assert (anns @ anns.T).mean() > (anns @ bobs.T).mean() + 0.2
    for new in ({"handle": "cy", "mentioned": ["ann3", "nobody"]}, {"handle": "Fan_of_Ann3"}):
        assert (anns @ vector(extractor, **new)).max() > (bobs @ vector(extractor, **new)).max()
    assert vector(extractor, handle="cy", mentioned=["nobody"]) is None


@pytest.mark.parametrize("method", ["fast", "walks"])
@given(st.lists(st.sampled_from(list(combinations(range(6), 2))), max_size=7))
def test_every_account_with_an_edge_gets_a_vector(method, edges):
    rows = [{"handle": n, "mentioned": [str(b) for a, b in edges if a == n]} for n in range(6)]
    extractor = fitted(rows, method=method, leaves="placed", length=4, walks=1)
    assert {n for n in range(6) if vector(extractor, handle=n) is not None} == {*sum(edges, ())}


def test_a_gap_in_a_column_of_ids_loses_no_account():
    model = userkind.train(CLUBS, "club", settings=only("node2vec", method="fast", dimensions=4))
    assert model.predict(pl.DataFrame({"id": [13, None, 23]}).to_pandas())["club"] == [
        "ann",
        "unknown",
        "bob",
    ]


def test_an_id_outlasts_a_handle_and_different_ids_never_merge():
    extractor = fitted(method="fast")
    ann = vector(extractor, handle="@ANN3")
    assert (vector(extractor, id="13", handle="renamed") == ann).all()
    assert vector(extractor, id="999", handle="ann3") is None
    twins = fitted([*CLUBS, {"id": "999", "handle": "ann3", "mentioned": ["bob1"]}], method="fast")
    assert vector(twins, id="999") @ vector(twins, id="21") > vector(twins, id="999") @ vector(
        twins, id="13"
    )


PAIRS = [("ann", "1234567890123456789"), ("bob", "cy")]


@pytest.mark.parametrize(
    "text",
    [
        "source,target\nann,1234567890123456789\nbob,cy\n",
        "ann 1234567890123456789\n\nbob   cy",
        "# Nodes: 4, Edges: 2\nann\t1234567890123456789\t0.5\nbob\tcy\t2\n",
        '"from" "to"\n"1" "ann" "1234567890123456789"\n"2" "bob" "cy"',
        "user,mentioned\nann,1234567890123456789\ndi,NA\nbob,\"['cy']\"\ned,[]\nflo,",
        "ann 1234567890123456789 {}\nbob cy {'weight': 1}",
        "Our graph, 2024\r\n\r\nType;Target;Source\r\nx;'1234567890123456789;@Ann\r\n;;\r\nx; cy ;https://x.com/Bob",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edge_lists_as_people_save_them(tmp_path, text, encoding):
    (path := tmp_path / "edges.txt").write_bytes(text.encode(encoding))
    assert read_edges(path) == PAIRS


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_edge_lists_in_typed_tables(tmp_path, suffix):
    frame = pl.DataFrame(PAIRS, ["From", "To"], orient="row").to_pandas()
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path := tmp_path / f"e.{suffix}")
    assert read_edges(path) == PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("111 222 333 444\n222 333", "which two of 111, 222"),
        ("target,weight\nann,3", "which two of target, weight"),
        ("source,target\nann,6.5873E+17", "line 2: a spreadsheet has dropped digits"),
        ("kind,a,b\nreply,ann,bob", "which two of kind, a, b"),
        ("source,target\n", "holds no edge"),
        ("source,target\nx,y", "No edge of .* names an account"),
    ],
)
def test_a_bad_edge_list_is_named(tmp_path, text, message):
    (path := tmp_path / "edges.csv").write_text(text)
    with pytest.raises(userkind.UserkindError, match=message):
        userkind.train(
            CLUBS, "club", settings=only("node2vec", method="fast"), assets={"edges": path}
        )


def test_an_edge_list_serves_any_head_and_is_not_needed_to_predict(tmp_path):
    lines = [f"{row['id']},{name}" for row in CLUBS for name in row["mentioned"]]
    (path := tmp_path / "edges.csv").write_text("\n".join(lines))
    rows = [row | {"mentioned": None} for row in CLUBS]
    settings = only("node2vec", method="fast", dimensions=4)
    userkind.train(rows, "club", settings=settings, assets={"edges": path}).save(tmp_path / "model")
    new = [{"handle": "fan_of_bob2"}, {"text": "hi @ann4"}, {"handle": "stranger"}]
    assert userkind.load(tmp_path / "model").predict(new)["club"] == ["bob", "ann", "unknown"]
