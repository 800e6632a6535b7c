"""The manual's examples run, and show what the program really prints."""

import re
from pathlib import Path

import pytest

import userkind

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readmes_table_is_the_reports():
    table = str(userkind.report(ROOT / "examples/campaign.csv")).split("\n\n")[0]
    assert table in (ROOT / "README.md").read_text("utf-8")


def test_the_tutorial_shows_the_examples_own_code():
    source = (ROOT / "examples/userkind-rhythm/userkind_rhythm/__init__.py").read_text("utf-8")
    lines = examples("docs/tutorial.md").splitlines()
    assert len(lines) > 15
    assert [line for line in lines if line not in source.splitlines()] == []


def test_the_example_plugins_learn(cli, tmp_path):
    offers = (
        "userkind_extractors = hookimpl(lambda: [Shouting, PortableShouting, Letters])\n"
        "userkind_heads = hookimpl(lambda: [Centroids])\n"
    )
    (tmp_path / "shouting.py").write_text(f"{examples('docs/plugins.md')}\n{offers}")
    (record := tmp_path / "shouting-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: shouting\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[userkind]\nshouting = shouting\n")
    (tmp_path / "voices.csv").write_text("bio,voice\n" + "HI,loud\nhi,soft\n" * 20)
    heads = {"shouting": "centroids", "portable_shouting": "centroids", "letters": "neural"}
    for name, head in heads.items():
        recipe = f'[recipes.r]\nhead = "{head}"\nextractors.{name} = {{}}'
        (tmp_path / "r.toml").write_text(recipe)
        options = ["--target", "voice", "--recipe", "r.toml", "--test-fold", "0"]
        done = cli("evaluate", "voices.csv", *options, cwd=tmp_path)
        assert re.search(r"accuracy +100.0%", done.stdout), done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for file, anchor in links:
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
