"""The page in a real browser, and what a report or a prediction gives away."""

import hashlib
import os
import re

import polars as pl
import pytest

import userkind
from made_up import QUICK, accounts

KEY = "a key that is long enough"


def opened(browser, path, width=1200):
    """The page's text, once it is known to have asked for nothing and to fit the window."""
    page, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda what: trouble.append(getattr(what, "url", what)))
    page.goto(path.as_uri())
    assert trouble == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("script, img, a, iframe").count() == 0
    return page


@pytest.fixture(scope="module")
def report(veganism):
    truth = pl.read_csv(veganism / "truth.csv")
    data = userkind.read(veganism / "veganism.csv", labels=truth.drop("user_type"))
    return userkind.report(data, audit=truth[:80], by="role")


def test_every_section_shows_wide_narrow_and_in_print(browser, report, veganism, tmp_path):
    report.save(path := tmp_path / "report.html")
    for width in (1200, 360):
        page = opened(browser, path, width)
        assert page.locator("h2").count() == 9
        assert page.locator("svg").count() == 11
    text = page.inner_text("body")
    assert text.index(report.findings[0]) < text.index("Shares") < text.index(report.methods)
    assert hashlib.sha256((veganism / "veganism.csv").read_bytes()).hexdigest() in text
    assert "Not shown" not in text and str(veganism) not in path.read_text()
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("campaigns/climate.csv", [696, 968, 0, 2213, 5342]),
        ("campaigns/veganism.csv.gz", [4251, 7750, 4, 15912, 104976]),
        ("campaigns/keto-stream.txt", [133, 76, 79, 165, 371]),
        ("congress/posts.jsonl.gz", [1053, 131128 - 37593, 37593]),
    ],
)
def test_real_campaigns(browser, data, tmp_path, name, totals):
    userkind.report(data / name).save(path := tmp_path / "report.html")
    shown = opened(browser, path, 360).locator(".totals dd").all_inner_texts()
    assert shown == [f"{total:,}" for total in totals]
    assert path.stat().st_size < 3e6


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ([{"name": "Ann Lee"}], ["The input lists accounts, and no posts."] * 5),
        ([{"id": 1, "tweet_id": 2}], ["The posts have no dates.", "No two", "No post", "No post"]),
        ([{"handle": "a", "text": "Hi @b", "date": "2025-01-01 10:00"}], ["No two"]),
    ],
)
def test_a_section_without_data_says_so(browser, tmp_path, rows, lines):
    userkind.report(rows).save(path := tmp_path / "report.html")
    shown = re.findall("Not shown. (.*)", opened(browser, path).inner_text("body"))
    assert [text[: len(line)] for text, line in zip(shown, lines, strict=True)] == lines


def test_users_text_stays_text(browser, tmp_path):
    odd = "</style></svg><script>alert(1)</script><img src=x> $\\frac$ 日本 \x01"
    rows = [row | {"role": row["role"] + odd, "=team": "=1+1" + odd} for row in accounts(60)]
    model = userkind.train(rows, "role", settings=QUICK)
    for n, row in enumerate(rows):
        row |= {"tweet_id": n, "handle": f"={odd}{n}", "in_reply_to_id": n // 3, "hashtags": "<b>"}
    report = userkind.report(rows, model, by="=team", name_individuals=True)
    for end in ("html", "csv", "gexf"):
        report.save(tmp_path / f"report.{end}")
    assert "<script>alert(1)</script>" in opened(browser, tmp_path / "report.html").inner_text(
        "body"
    )
    cells = pl.read_csv(tmp_path / "report.csv", infer_schema=False).unpivot(value_name="cell")[
        "cell"
    ]
    assert cells.str.starts_with("'=").any() and not cells.str.starts_with("=").any()
    assert "\x01" not in (tmp_path / "report.gexf").read_text("utf-8")


def test_no_output_names_a_person_unless_asked(report, veganism, tmp_path):
    truth = pl.read_csv(veganism / "truth.csv")
    rows = pl.read_csv(veganism / "veganism.csv").join(truth, left_on="user_id", right_on="id")
    people = set(rows.filter(pl.col("user_type") != "organization")["screen_name"])
    everyone = userkind.report(veganism / "veganism.csv", name_individuals=True)
    for end in ("html", "json", "csv", "gexf"):
        for own in (report, everyone):
            own.save(path := tmp_path / f"report.{end}")
            named = set(re.findall(r"\w+", path.read_text("utf-8"))) & set(rows["screen_name"])
            assert named - people
            assert bool(named & people) == own.name_individuals


def test_a_model_of_other_types_names_the_same_organizations_and_an_audit_overrules(veganism):
    def named(**options):
        top = userkind.report(veganism / "veganism.csv", **options).network["top"]["in_degree"]
        return [one["name"] for one in top["named"]]

    usual = named()
    assert named(model=userkind.train(accounts(60), "role", settings=QUICK)) == usual != []
    assert named(audit=[{"handle": usual[0], "user_type": "individual"}]) == usual[1:]


def test_groups_do_not_single_anyone_out(veganism):
    with pytest.raises(userkind.UserkindError, match="would show single accounts"):
        userkind.report(veganism / "veganism.csv", by="Screen Name")
    rows = pl.read_csv(veganism / "veganism.csv").with_columns(owner="name")
    assert list(userkind.report(rows, by="owner").groups["groups"]) == ["(others)"]


def test_pseudonyms_are_keyed_and_stable():
    rows = [{"id": "7", "handle": "AnnLee", "bio": "Poet"}, {"handle": "annlee"}, {"id": "annlee"}]
    model = userkind.load()
    found = model.predict(rows, pseudonymise=KEY, explain=True)
    assert (
        found["handle"][0]
        == found["handle"][1]
        != model.predict(rows, pseudonymise=KEY * 2)["handle"][0]
    )
    assert found["id"][2][1:] != found["handle"][0][1:] and found["id"][1] is None
    assert "annlee" not in str(found.to_dicts()).lower()
    assert found["user_type"] == model.predict(rows)["user_type"]
    for column in ("bio", "replyToName", "remark"):
        rows[0] |= {"replyToName": "bob", "remark": "ask @annlee"}
        with pytest.raises(userkind.UserkindError, match="would undo the pseudonyms"):
            model.predict(rows, pseudonymise=KEY, keep=[column])
    with pytest.raises(userkind.UserkindError, match="needs 16 characters"):
        model.predict(rows, pseudonymise="1234")


def test_the_command_makes_a_private_key_and_keeps_to_it(cli, tmp_path):
    def run(*args, **variables):
        env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "USERKIND_KEY": ""} | variables
        return cli("predict", "--pseudonymise", *args, stdin=b"Screen Name,team\nann,a\n", env=env)

    first = run("--keep", "team").stdout
    assert run("--keep", "team").stdout == first != run("--keep", "team", USERKIND_KEY=KEY).stdout
    assert "ann" not in first and first.endswith(",a\n")
    assert (tmp_path / "userkind/key").stat().st_mode & 0o077 == 0
    assert "would undo" in run("--keep", "screen_name").stderr
