"""The contract's checks: each built-in plugin passes them, and each can fail."""

import csv
import sys
from pathlib import Path

import pytest

import userkind
from made_up import only
from userkind import discovery
from userkind.checks import CheckFailed, checks_of
from userkind.serve.intake import Intake

BUILT_IN = [row["name"] for row in userkind.plugins() if row["package"] == "userkind"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a module's entry point where discovery finds it, for this test alone."""

    def installed(name, source):
        (record := tmp_path / f"{name}-1.dist-info").mkdir()
        (record / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (record / "entry_points.txt").write_text(f"[userkind]\n{name} = {name}\n")
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, name, raising=False)
        discovery.catalogue.cache_clear()

    yield installed
    discovery.catalogue.cache_clear()


@pytest.fixture
def wrong(install):
    install("wrong", (Path(__file__).parent / "fixtures/wrong_plugins.py").read_text())


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_plugin_passes(name, nets):
    options = {"image": {"model": nets.resnet}, "transformer": {"model": nets.bert}}
    checks = checks_of(name, options.get(name))
    assert len([check() for check in checks]) >= 3


@pytest.mark.parametrize(
    ("prefix", "check"),
    [
        (prefix, str(check))
        for prefix, name in (("", "counts"), ("head_", "bayes"), ("reader_", "mastodon"))
        for check in checks_of(name)
    ],
)
def test_each_check_fails_for_its_own_fault_and_says_what_to_do(wrong, prefix, check):
    checks = {str(each): each for each in checks_of(prefix + check.replace(" ", "_"))}
    with pytest.raises(CheckFailed) as failure:
        checks[check]()
    assert str(failure.value).endswith(" ".join(checks[check].test.__doc__.split()))
    if not prefix:  # the same plugin without the fault
        next(each for each in checks_of("sound") if str(each) == check)()


def test_the_command_names_the_odd_value_and_fails(wrong, cli, tmp_path):
    done = cli("plugins", "check", "odd_input", cwd=tmp_path)
    assert done.returncode == 1
    assert "FAILED  odd input: With description = ' '" in done.stdout
    assert "wrong.py, line " in done.stdout
    assert done.stdout.count("ok      ") == 10


def test_fields_of_many_types_get_made_up_values(wrong):
    assert [check() for check in checks_of("varied")][-1].endswith("accounts/s")


def test_a_plugins_own_list_may_be_a_cell_of_a_table(wrong, tmp_path):
    lines = ['pro,1,2024-01-01,0,"[""a"", ""b""]",two', "pro,1,2024-01-01,0,a,one"] * 20
    rows = [
        dict(zip(("plan", "mood", "joined", "share", "tags", "count"), row, strict=True))
        | {"mood": 1}
        for row in csv.reader(lines)
    ]
    model = userkind.train(rows, "count", settings=only("varied"))
    assert model.predict([rows[0] | {"tags": tags} for tags in (["x", "y"], ["x"])])["count"] == [
        "two",
        "one",
    ]


def test_the_server_hands_no_plugin_a_path(wrong, tmp_path):
    rows = [
        {"docs": [Path(__file__)], "size": "large"},
        {"docs": [tmp_path / "wrong-1.dist-info/METADATA"], "size": "small"},
    ]
    intake = Intake(userkind.train(rows * 20, "size", settings=only("opener")))
    with pytest.raises(userkind.UserkindError, match=r"docs takes .* no path"):
        intake.accounts([{"docs": [__file__]}], plain=True)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("userkind_contract = 2", "written for version 2 of the plugin contract"),
        ("def userkind_extractors(): return []", "@hookimpl"),
        (
            "from userkind.plugin import *\nuserkind_heads = hookimpl(lambda: [int])",
            "no subclass of Head",
        ),
        ("raise SystemExit(1)", "SystemExit"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_nothing_else(install, source, reason):
    install("newer", source)
    states = {row["name"]: row["state"] for row in userkind.plugins()}
    assert reason in states.pop("newer")
    assert set(states.values()) == {"ready"}


def test_opening_a_model_imports_nothing_that_it_names(tmp_path, monkeypatch):
    (tmp_path / "lurker.py").write_text("raise AssertionError")
    monkeypatch.syspath_prepend(tmp_path)
    userkind.load().save(folder := tmp_path / "model")
    text = (folder / "model.json").read_text().replace('"portable": true', '"portable": false')
    text = text.replace('"use": "name"', '"use": "lurker"').replace('": "userkind"', '": "lurker"')
    (folder / "model.json").write_text(text)
    with pytest.raises(userkind.UserkindError, match=r"from the package lurker\. Install that"):
        userkind.load(folder)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ngrams", "taken by userkind"),
        ("../up", "will not do"),
        ("Mine", "lower-case"),
        ("old", "there already"),
    ],
)
def test_a_scaffold_never_takes_a_name_or_a_folder(cli, tmp_path, name, message):
    (tmp_path / "userkind-old").mkdir()
    assert message in cli("plugins", "new", name, cwd=tmp_path).stderr
    assert list(tmp_path.rglob("*")) == [tmp_path / "userkind-old"]
