"""Time, hashtags, ties, rankings and groups, on campaigns small enough to work out by eye."""

import json

import networkx as nx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import userkind
from services import post, repost, uri

# Stated pronouns settle the types, however the model was trained.
BIOS = {"ann": "Mum, she/her", "eve": "Nurse, she/her", "bob": "Dad, he/him", "max": "Me, he/him"}


@pytest.fixture(scope="module")
def model():
    return userkind.load()


def posts(*rows):
    return [
        {"tweet_id": n, "handle": handle, "bio": BIOS[handle], "text": text, **dict(*more)}
        for n, (handle, text, *more) in enumerate(rows, 1)
    ]


def nonzero(table):
    return {(a, b): n for a, row in table.items() for b, n in row.items() if n}


def test_each_tie_has_one_kind_and_reposted_words_make_none(model):
    rows = posts(
        ("ann", "Thanks @Bob and @bob, @ann, @stranger; write to me@eve.org"),
        ("bob", "@ann yes, ask @max"),
        ("max", "RT @eve: hello @ann @bob"),
        ("eve", "No name in this reply", {"in_reply_to_id": 2}),
        ("eve", "So true QT @max Hello @bob"),
        ("bob", "Words", {"retweeted_id": 1}),
    )
    ties = userkind.report(rows, model).interactions["user_type"]
    assert nonzero(ties["mentions"]) == {
        ("female", "male"): 2,
        ("female", "(outside)"): 1,
        ("male", "male"): 1,
    }
    assert nonzero(ties["replies"]) == {("male", "female"): 1, ("female", "male"): 1}
    assert nonzero(ties["reposts"]) == {("male", "female"): 2}


def test_the_replied_and_the_quoted_need_not_be_in_the_text_or_the_input(model):
    rows = posts(
        (
            "ann",
            "Agreed, ask @bob",
            {"in_reply_to_status_id": 98, "in_reply_to_screen_name": "eve"},
        ),
        ("bob", "2/2 with @ann", {"in_reply_to_status_id": 97, "in_reply_to_screen_name": "bob"}),
        ("eve", "Look", {"quoted_status_id": 99, "quoted_screen_name": "stranger"}),
    )
    ties = userkind.report(rows, model).interactions["user_type"]
    assert nonzero(ties["replies"]) == {("female", "female"): 1}
    assert set(nonzero(ties["mentions"])) == {
        ("female", "male"),
        ("male", "female"),
        ("female", "(outside)"),
    }


def test_a_repost_that_is_cut_short_has_its_originals_hashtags(model):
    cut = [(handle, "RT @bob: Long words #Riv…", {"retweeted_id": 1}) for handle in ("ann", "eve")]
    tags = userkind.report(posts(("bob", "Long words #Rivers"), *cut), model).hashtags["user_type"]
    assert [(tag["hashtag"], tag["accounts"]) for tag in tags["female"]] == [("rivers", 2)]


def test_a_handful_of_accounts_is_counted_and_has_an_empty_graph(model, tmp_path):
    report = userkind.report(posts(("ann", "Hi"), ("eve", "Hi"), ("bob", "Hi")), model)
    assert report.findings[1:] == ["The model types 2 as female and 1 as male: too few for shares."]
    report.save(tmp_path / "graph.gexf")
    assert len(nx.read_gexf(tmp_path / "graph.gexf")) == 0


def test_bluesky_addresses_name_the_author_of_a_post_that_is_absent(model):
    events = [post(0, 1), post(1, 2), repost(1, 3, uri(0, 99)), repost(1, 4, uri(7, 1))]
    events[0]["commit"]["record"]["reply"] = {"parent": {"uri": uri(1, 98)}}
    network = userkind.report([e | {"time_us": 1} for e in events], model).network
    assert (network["nodes"], network["edges"], network["outsiders"]) == (3, 3, 1)


@settings(max_examples=12)
@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 14)), min_size=1, max_size=40))
def test_the_rankings_are_those_of_networkx(model, edges):
    rows = [{"tweet_id": n, "handle": f"u{n}", "text": "Hello"} for n in range(12)]
    rows += [{"tweet_id": f"{a} {b}", "handle": f"u{a}", "text": f"Hi @u{b}"} for a, b in edges]
    graph = nx.DiGraph((f"u{a}", f"u{b}") for a, b in edges if a != b)
    network = userkind.report(rows, model, name_individuals=True).network
    if not graph:
        assert network is None
        return
    inner = nx.DiGraph((a, b) for a, b in graph.edges if int(b[1:]) < 12)
    expected = {
        "in_degree": dict(graph.in_degree),
        "pagerank": nx.pagerank(graph),
        "betweenness": nx.betweenness_centrality(inner),
    }
    for measure, scores in expected.items():
        wanted = {n: s for n, s in scores.items() if s and int(n[1:]) < 12 and graph.in_degree[n]}
        found = {one["name"]: one["score"] for one in network["top"][measure]["named"]}
        assert found == pytest.approx(wanted, abs=1e-4)


def test_medians_and_the_top_ten(model):
    likes = [1000, *range(1, 14)]
    rows = [
        {"tweet_id": n, "handle": f"u{n}", "bio": BIOS["ann" if n % 2 else "bob"], "likes": n}
        for n in likes
    ]
    report = userkind.report(rows, model)
    assert report.targets["user_type"]["male"]["medians"]["likes_received"] == 8
    top = report.top_ten["likes_received"]
    assert top["share"] == (1000 + sum(range(5, 14))) / sum(likes)
    assert top["makeup"]["user_type"] == {"female": 5, "male": 5}


def test_the_timeline_has_empty_days_and_leaves_out_what_is_undated(model):
    days = ["2025-03-01 10:00", "2025-03-01 23:00", "2025-03-07 09:00", "", "1970-01-05 00:00"]
    rows = posts(*(("ann", "Hi", {"date": day}) for day in days + days[:1] * 30))
    timeline = userkind.report(rows, model).timeline
    assert (timeline["unit"], timeline["left_out"]) == ("day", 2)
    assert timeline["targets"]["user_type"]["female"] == {
        "accounts": [1, 0, 0, 0, 0, 0, 1],
        "activity": [32, 0, 0, 0, 0, 0, 1],
    }


def test_dates_that_read_two_ways_give_no_timeline(model):
    report = userkind.report(posts(("ann", "Hi", {"date": "01/02/2024"})), model)
    assert report.timeline is None
    assert '"01/02/2024" may have their day or their month first' in report.unsupported["timeline"]


def test_hashtags_lead_by_accounts_and_one_accounts_own_are_left_out(model):
    rows = posts(
        ("ann", "#Rivers #rivers #AnnLee #1 http://a.org/#top #Été"),
        ("ann", "#AnnLee (#Rivers)"),
        ("eve", "RT @bob: #RIVERS #été #1 http://a.org/#top #Ann…"),
        ("bob", "#Rivers"),
    )
    tags = userkind.report(rows, model).hashtags["user_type"]
    assert [list(tag.values()) for tag in tags["female"]] == [["rivers", 2, 3, 1], ["été", 2, 2, 1]]
    assert tags["male"] == []


def group_totals(report, *names):
    return {k: [g["totals"][n] for n in names] for k, g in report.groups["groups"].items()}


def test_a_column_of_posts_divides_an_accounts_posts(model):
    rows = posts(
        ("ann", "a", {"Campaign": "Spring", "likes": 1}),
        ("ann", "b", {"Campaign": "autumn", "likes": 10}),
        ("bob", "c", {"Campaign": "spring ", "likes": 100}),
        ("eve", "d", {"Campaign": "Spring", "likes": 1000}),
        ("max", "e", {"Campaign": "autumn", "likes": 0}),
    )
    assert list(userkind.report(rows, model, by="campaign").groups["groups"]) == ["(others)"]
    report = userkind.report(rows, model, by="campaign", name_individuals=True)
    assert group_totals(report, "accounts", "likes_received") == {
        "Spring": [3, 1101],
        "autumn": [2, 10],
    }
    assert "== campaign: autumn" in str(report)


def test_files_side_by_side_are_each_as_if_alone(model, veganism, tmp_path):
    rows = pl.read_csv(veganism / "veganism.csv")
    rows[:1500].write_csv(first := tmp_path / "first.csv")
    rows[1200:].write_csv(second := tmp_path / "second.csv")
    groups = userkind.report([first, second], model, by="file").groups["groups"]
    assert groups["first.csv"]["totals"] == userkind.report(first, model).totals
    alone = userkind.report(second, model).totals
    assert [groups["second.csv"]["totals"][n] for n in alone] == list(alone.values())


def test_a_label_divides_the_accounts(model, veganism):
    data = userkind.read(veganism / "veganism.csv", labels=veganism / "truth.csv")
    sizes = dict(pl.read_csv(veganism / "truth.csv")["role"].value_counts().rows())
    report = userkind.report(data, model, by="Role")
    assert group_totals(report, "accounts") == {role: [n] for role, n in sizes.items()}
    assert sum(n for (n,) in group_totals(report, "posts").values()) == report.totals["posts"]


def test_csv_json_and_gexf_hold_the_same_figures(cli, veganism, tmp_path):
    outputs = [part for end in ("json", "csv", "gexf") for part in ("-o", tmp_path / f"r.{end}")]
    assert cli("report", veganism / "veganism.csv", *outputs).returncode == 0
    figures = json.loads((tmp_path / "r.json").read_text())
    table = pl.read_csv(tmp_path / "r.csv", schema_overrides={"value": pl.Float64})

    def value(**keys):
        return table.filter(**keys)["value"].sum()

    female = figures["targets"]["user_type"]["female"]
    assert value(section="counts", type="female", measure="posts") == female["posts"]
    assert value(section="corrected", measure="accounts") == pytest.approx(1, abs=1e-5)
    assert value(section="timeline", measure="activity") == 2400
    graph = nx.read_gexf(tmp_path / "r.gexf")
    assert (len(graph), graph.size()) == (figures["network"]["nodes"], figures["network"]["edges"])
    assert graph.size("weight") == value(section="interactions")
    assert {kind for _, kind in graph.nodes(data="user_type")} == {"female", "male", "organization"}
