"""Campaign files: `init`, the posts that they choose, and models from their rules."""

import json
import re
import tomllib
from pathlib import Path

import polars as pl
import pytest

import userkind
from made_up import QUICK
from services import Bluesky, post, repost, running, uri

TWO = "[targets.t.a]\n[targets.t.b]\n"


def written(folder, text):
    (path := folder / "campaign.toml").write_text(text, "utf-8")
    return path


@pytest.mark.parametrize("name", ["yoga", "Keto", "veganism", "activism", None])
def test_each_template_is_a_campaign_file_with_at_most_ten_keywords_a_class(tmp_path, name):
    userkind.init(name, path := tmp_path / "c.toml")
    campaign = userkind.read([{"handle": "ann"}], campaign=path).campaign
    assert "role" in campaign.targets
    assert max(len(c.keywords) for own in campaign.targets.values() for c in own.values()) <= 10
    with pytest.raises(userkind.UserkindError, match="exists"):
        userkind.init(name, path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_notepad_saves_it(tmp_path, encoding):
    (path := tmp_path / "c.toml").write_bytes('name = "Végétalisme"\r\n'.encode(encoding))
    assert userkind.read([{"handle": "ann"}], campaign=path).campaign.name == "Végétalisme"


def test_a_plugin_adds_a_template(cli, tmp_path):
    (tmp_path / "cycling.py").write_text(
        "from userkind.plugin import Template, hookimpl\n"
        f"class Cycling(Template): name, toml = 'cycling', {'# Mine' + chr(10) + TWO!r}\n"
        "class Flat(Template): name, toml = 'flat', 'hashtag = 1'\n"
        "userkind_templates = hookimpl(lambda: [Cycling, Flat])\n"
    )
    (record := tmp_path / "cycling-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: cycling\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[userkind]\ncycling = cycling\n")
    assert "cycling, flat, yoga, keto" in cli("init", "rowing", cwd=tmp_path).stderr
    cli("init", "cycling", cwd=tmp_path)
    assert (tmp_path / "campaign.toml").read_text() == "# Mine\n" + TWO
    assert cli("plugins", "check", "flat", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('hashtag = ["a"]', "hashtag: Extra inputs"),
        ("name = Vegans", "not valid TOML"),
        ("[targets.role.only]", "at least 2"),
        ("[targets.name.a]\n[targets.name.b]", 'cannot be called "name"'),
        ("[targets.t.unknown]\n[targets.t.b]", "would mean no label"),
        ("[targets.t.A]\n[targets.t.a]", "differ only in case"),
        ('keywords = ["*vegan"]', "does not end a word"),
        ('hashtags = ["plant based"]', "belongs among the keywords"),
    ],
)
def test_a_file_that_cannot_be_meant_is_refused(tmp_path, text, message):
    with pytest.raises(userkind.UserkindError, match=message):
        userkind.read([{"handle": "ann"}], campaign=written(tmp_path, text))


def test_hashtags_and_keywords_choose_the_posts(tmp_path):
    path = written(
        tmp_path, 'hashtags = "#Keto, lchf"\nkeywords = ["Low Carb", "veg*", "素食", "🥑"]'
    )
    chosen = ["#KETO", "a low-carb day", "#LowCarb", "Veggies!", "我吃素食了", "yum🥑"]
    others = ["keto", "#ketones", "slow carb", "low carbon", "lasvegas"]
    rows = [{"tweet_id": n, "handle": f"u{n}", "text": t} for n, t in enumerate(chosen + others)]
    rows.append({"tweet_id": 99, "handle": "fan", "retweeted_id": 0})
    data = userkind.read(rows, campaign=path)
    assert data.values("text") == [*chosen, None]
    assert userkind.read(rows, campaign=path, hashtags="ketones").values("text") == ["#ketones"]


def test_watch_follows_the_same_posts_as_report_reads(tmp_path):
    path = written(tmp_path, 'name = "Rivers"\nhashtags = ["rivers"]\nkeywords = ["clean up*"]')
    events = [
        post(0, 1, "#Rivers"),
        post(1, 2, "Clean-ups!"),
        post(2, 3, "Cleaner"),
        repost(3, 4, uri(1, 2)),
    ]
    with running(Bluesky(events)) as service:
        where = {"server": service.url, "profiles": service.url, "seconds": 1}
        live = userkind.watch("bluesky", tmp_path / "seen", campaign=path, **where)
    assert (live.title, live.totals["posts"], live.totals["reposts"]) == ("Rivers", 2, 1)
    assert userkind.report(tmp_path / "seen", campaign=path).totals == live.totals


RULES = """
[targets.role.practitioner]
keywords = ["went vegan", "my own tofu"]
[targets.role.promotional]
keywords = ["order now", "in stock", "never written"]
[targets.role.other]
keywords = ["study", "fad", "tofu"]
"""


@pytest.fixture(scope="module")
def truth(veganism):
    return pl.read_csv(veganism / "truth.csv")["id", "role"]


@pytest.fixture(scope="module")
def trained(veganism, tmp_path_factory):
    def train(labels=None, rules=RULES):
        path = written(tmp_path_factory.mktemp("rules"), rules)
        return userkind.train(
            veganism / "veganism.csv", campaign=path, labels=labels, settings={"head": "logistic"}
        )

    return train


def right(model, veganism, truth):
    return truth["role"] == pl.Series(
        model.predict(userkind.read(veganism / "veganism.csv"))["role"]
    )


def test_rules_alone_reach_the_accounts_where_none_fires(trained, veganism, truth):
    rules = RULES.replace(', "tofu"', "")
    model = trained(rules=rules)
    words = [w for own in tomllib.loads(rules)["targets"]["role"].values() for w in own["keywords"]]
    posts = pl.read_csv(veganism / "veganism.csv").group_by("user_id", maintain_order=True)
    silent = ~posts.agg(pl.col("text").str.contains("(?i)" + "|".join(words)).any())["text"]
    assert silent.sum() > 50
    assert right(model, veganism, truth).filter(silent).mean() > 0.75
    assert "**Its accuracy for `role` is unmeasured.**" in model.files["CARD.md"].decode()
    report = userkind.report(veganism / "veganism.csv", model)
    for text in (" ".join(str(report).split()), " ".join(report.findings), report.to_html()):
        assert "accuracy for role is unmeasured" in text


def test_each_rules_coverage_and_conflicts(cli, tmp_path):
    bios = ["I study", "I study tofu", "My own tofu", "Order now", "In stock: order now"] * 4
    pl.DataFrame({"bio": bios}).write_csv(tmp_path / "a.csv")
    options = ["--campaign", written(tmp_path, RULES), "-o", tmp_path / "model"]
    done = cli("train", tmp_path / "a.csv", *options)
    rows = {
        row[1]: row[2:]
        for line in done.stdout.splitlines()[2:-1]
        for row in [re.split("  +", line)]
    }
    assert rows["tofu"] == ["40.0%", "50.0%"] and rows["my own tofu"] == ["20.0%", "100.0%"]
    assert rows["order now"] == ["40.0%", "0.0%"] and rows["never written"] == ["0.0%"]
    assert "The accuracy of role is unmeasured" in done.stderr
    assert "`tofu`" in (tmp_path / "model/CARD.md").read_text()
    assert (
        json.loads((tmp_path / "model/model.json").read_text())["scores"]["weak"]["role"]["labels"]
        == 0
    )


def test_labels_outweigh_wrong_rules_and_random_ones_only_measure(trained, veganism, truth):
    swapped = (
        RULES.replace("practitioner]", "@")
        .replace("promotional]", "practitioner]")
        .replace("@", "promotional]")
    )
    asked = pl.Series("asked", ["model"] * 120 + ["random"] * 40)
    model = trained(truth[:160].with_columns(asked), swapped)
    found = right(model, veganism, truth)
    assert found[160:].mean() > 0.9
    scores = model.manifest.scores
    assert scores["weak"]["role"]["labels"] == 120
    assert (scores["test"]["role"]["n"], scores["test"]["role"]["accuracy"]) == (
        40,
        found[120:160].mean(),
    )
    assert "unmeasured" not in model.files["CARD.md"].decode()


def test_random_answers_are_held_out_without_a_campaign_too(veganism, truth):
    labels = truth[:90].with_columns(asked=pl.Series(["model", "model", "Random"] * 30))
    labels[0, "role"] = "Unsure"
    labels = pl.concat([labels, labels[2].with_columns(asked=pl.lit("model"))])
    model = userkind.train(veganism / "veganism.csv", "role", labels=labels, settings=QUICK)
    assert sum(model.manifest.trained_on["role"].values()) == 59
    assert model.manifest.scores["test"]["role"]["n"] == 30


def test_what_cannot_be_learnt_is_refused(trained, truth):
    with pytest.raises(userkind.UserkindError, match='"seller" is not one of'):
        trained(truth.with_columns(pl.col("role").replace("promotional", "seller")))
    with pytest.raises(userkind.UserkindError, match="t has no labels"):
        trained(rules=TWO)
    with pytest.raises(userkind.UserkindError, match="The rules that fire are: none"):
        trained(rules=TWO + 'keywords = ["never written"]')


def test_ten_keywords_a_class_tell_real_organizations_from_people(data):
    rows = userkind.read(data / "humanizr/accounts.csv.gz").to_polars()
    campaign = Path(__file__).parents[1] / "benchmarks/campaign_files/humanizr.toml"
    model = userkind.train(rows.filter(fold="1").drop("label"), campaign=campaign)
    assert (
        userkind.evaluate(rows.filter(fold="2"), "label", model=model).targets["label"].accuracy
        > 0.85
    )
