"""The recipes yun and yun-classic, and the head that trains their networks jointly."""

import json
import logging
import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import userkind
from made_up import MOTIVES, ROLES, SMALL_YUN, WORDS, accounts, with_timelines, yun_with
from userkind.in_memory import as_accounts

TARGETS = ["role", "motive"]
KNOWN, NEW = with_timelines(150), with_timelines(45, seed=1)


def train(rows=KNOWN, target="role", recipe="yun", assets=None, **settings):
    return userkind.train(rows, target, recipe=recipe, settings=settings, assets=assets)


def accuracy(model, target, rows=NEW):
    return np.mean(
        [a == row[target] for a, row in zip(model.predict(rows)[target], rows, strict=True)]
    )


def probabilities(model, rows):
    return model.predict(rows).to_polars().select(pl.col(pl.Float64)).to_numpy()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    gaps = [row | {TARGETS[n % 2]: None} if n % 3 == 0 else row for n, row in enumerate(KNOWN)]
    train(gaps, TARGETS, **SMALL_YUN).save(path := tmp_path_factory.mktemp("yun") / "model")
    return path


@pytest.fixture(scope="module")
def model(folder):
    return userkind.load(folder)


def test_two_targets_with_gaps_in_their_labels_are_learned_at_once(model):
    assert [accuracy(model, target) > 0.9 for target in TARGETS] == [True, True]
    assert len(model.manifest.scores["runs"]) == 1


@pytest.mark.parametrize(
    ("part", "target"), [("description", "role"), ("posts", "motive"), ("network", "role")]
)
def test_each_sub_network_learns_alone(part, target):
    assert accuracy(train(target=target, **yun_with(part)), target) > 0.9


def test_a_plain_lstm_learns_the_order_of_words():
    rows = [{"location": place, "side": place[:3]} for place in ["new york", "york new"] * 40]
    rows += [{"location": "new"}, {"location": "york"}] * 9  # or both would have one vector
    model = train(rows, "side", **yun_with("location"))
    assert model.predict(rows[:2])["side"] == ["new", "yor"]


def test_the_split_is_60_20_20_and_the_folder_has_scores_and_curves(folder, model):
    (run,), test = model.manifest.scores["runs"], model.manifest.scores["test"]
    assert (run["training"], run["validation"]) == pytest.approx((90, 30), abs=3)
    assert test["role"]["n"] == pytest.approx(25, abs=3)
    assert f"accuracy {test['role']['accuracy']:.1%}" in (folder / "CARD.md").read_text()
    assert Image.open(folder / "curves.png").size == (840, 560)
    assert [path.name for path in folder.rglob("*.onnx")] == ["model.onnx"]


def test_a_model_holds_no_readable_handle_or_word(folder):
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    secrets = [KNOWN[0]["handle"], "other_hub1", "chakra"]
    assert [text for text in secrets if text.encode() in content] == []


@given(st.lists(st.sampled_from(range(len(NEW))), min_size=1, max_size=9), st.integers(1, 300))
def test_neither_padding_nor_company_changes_a_result(model, picked, length):
    long = {
        "description": "sale " * length,
        "location": "york " * length,
        "posts": ["mantra"] * length,
    }
    rows = [NEW[place] for place in picked]
    alone = np.vstack([probabilities(model, [row]) for row in rows])
    assert probabilities(model, [long, {}, *rows])[2:] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize(
    "account",
    [
        {"posts": '["chakra", "it\'s mantra"]'},
        {"posts": str(["chakra", "it's mantra"])},
        {"posts": "chakra it's mantra"},
        {"posts": [{"full_text": "chakra"}, None, {"text": "it's mantra"}]},
        {"tweets": ["chakra", "it's mantra"]},
    ],
)
def test_a_timeline_may_be_written_in_many_ways(model, account):
    assert model.predict([account])[0] == model.predict([{"posts": ["chakra", "it's mantra"]}])[0]


def test_a_network_that_learned_nothing_is_warned_of(caplog):
    train(KNOWN + KNOWN[::3], **yun_with("posts", head__learning_rate=1e-9, head__epochs=1))
    assert "no better than giving the commonest label" in caplog.text


def test_nothing_to_go_on_is_unknown(model):
    rows = [{"id": "7"}, {"location": "the Qwxz"}, {"location": "Paris"}]
    assert [a == "unknown" for a in model.predict(rows)["role"]] == [True, True, False]
    assert len(model.predict([])) == 0


def test_only_the_newest_tokens_of_a_long_timeline_count():
    model = train(target="motive", **yun_with("posts", extractors__posts__max_tokens=40))
    newest = ["chakra mantra"] * 20
    found = model.predict([{"posts": newest}, {"posts": newest + ["fitness strength"] * 3180}])
    assert found[0] == found[1]


def test_files_and_dicts_give_the_same_answers_without_torch_or_gensim(folder, model, tmp_path):
    (path := tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, NEW)))
    code = (
        "import sys, userkind;"
        "sys.modules.update(torch=None, gensim=None, scipy=None, simplemma=None);"
        f"print(userkind.load({str(folder)!r}).predict(userkind.read({str(path)!r}))['motive_health'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert json.loads(done.stdout) == pytest.approx(model.predict(NEW)["motive_health"], abs=1e-5)


@pytest.mark.parametrize(("precision", "tolerance"), [("full", 1e-4), ("int8", 0.1)])
def test_onnx_agrees_with_torch_at_other_sizes_and_lengths(monkeypatch, precision, tolerance):
    from userkind.inference.feeds import sequences
    from userkind.training.joint.network import JointNetwork

    networks, write = [], JointNetwork.graph
    monkeypatch.setattr(JointNetwork, "graph", lambda self: networks.append(self) or write(self))
    parts = ("description", "location", "posts")
    model = train(target="motive", **yun_with(*parts, head__precision=precision))
    rows = [row | {"posts": row["posts"] * n, "location": "york " * n} for n, row in enumerate(NEW)]
    given = as_accounts(rows)
    for branch in networks[0].branches.values():
        branch.inputs = sequences(branch._extractor, given)
        branch.present = np.array([len(own) > 0 for own in branch.inputs])
    odds = np.diff(networks[0].scores(np.arange(len(rows))).numpy())[:, 0]
    found = np.array(model.predict(rows)["motive_spirit"])
    surest = np.abs(found - 0.5).argmin()  # the calibration is one factor on the log odds
    slope = np.log(found[surest] / (1 - found[surest])) / odds[surest]
    assert found == pytest.approx(1 / (1 + np.exp(-odds * slope)), abs=tolerance)


def test_a_seed_repeats_the_run():
    settings = yun_with("description", "network", head__epochs=2)
    first, again, other = (train(**settings, **{"training.seed": seed}) for seed in (1, 1, 2))
    assert first.files == again.files
    assert first.files["model.onnx"] != other.files["model.onnx"]


def test_training_stops_early_and_keeps_the_best_epoch():
    noise = [row | {"role": ROLES[int(row["handle"][1:], 16) % 3]} for row in KNOWN]
    (run,) = train(noise, **yun_with("posts", head__epochs=60)).manifest.scores["runs"]
    losses = [epoch["role"]["validation"]["loss"] for epoch in run["epochs"]]
    assert run["best_epoch"] == 1 + np.argmin(losses) == len(losses) - 3


def test_a_killed_run_goes_on_to_the_same_model(cli, tmp_path):
    (data := tmp_path / "known.jsonl").write_text("\n".join(map(json.dumps, KNOWN)))
    settings = yun_with("posts", "network", head__epochs=25, head__patience=25)
    options = [f"--set={key}={json.dumps(value)}" for key, value in flat(settings)]
    arguments = ["train", data, "--target=role", "--recipe=yun", *options, "-o", tmp_path / "model"]
    environment = os.environ | {"USERKIND_CACHE": str(tmp_path)}

    def entries():
        return list(tmp_path.glob("runs/[!.]*"))

    with subprocess.Popen([sys.executable, "-m", "userkind", *arguments], env=environment) as run:
        while len(entries()) < 3 and run.poll() is None:
            time.sleep(0.005)
        run.send_signal(signal.SIGKILL)
    done = cli(*arguments, env=environment)
    assert "Resuming with what network had learned" in done.stderr
    assert "Resuming after epoch" in done.stderr
    assert entries() == []
    whole = train(data, **settings)
    assert (tmp_path / "model/model.onnx").read_bytes() == whole.files["model.onnx"]


def flat(settings, prefix=""):
    for key, value in settings.items():
        yield from (
            flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )


def test_class_weights_bring_out_a_class_of_five_percent():
    # A fifth of those who write "mantra" are of the rare class, and no one else is.
    rows = [
        {
            "description": "mantra" if n % 4 == 0 else "posture",
            "kind": "rare" if n % 20 == 0 else "usual",
        }
        for n in range(400)
    ]
    models = (train(rows, "kind", **yun_with("description", head__balance=b)) for b in (0, 1))
    assert [model.predict(rows[:2])["kind"] for model in models] == [
        ["usual", "usual"],
        ["rare", "usual"],
    ]


def test_a_parents_label_teaches_its_children_together_and_pronouns_win():
    rows = accounts(180, ("female", "male", "organization"))
    rows += [{"description": "breathe morning", "role": "individual"}] * 30
    model = train(rows, **yun_with("description"))
    assert model.predict([{"description": "morning, breathe"}], coarse=True)["role"] == [
        "individual"
    ]
    bios = [WORDS["male"], f"{WORDS['male']} she/her"]
    assert model.predict([{"description": bio} for bio in bios])["role"] == ["male", "female"]


def test_a_fixed_vector_joins_the_network():
    rows = [row | {"large": row["role"] == "promotional"} for row in accounts(240)]
    rows = [row | {"location": "York", "follower_count": 10 + 9000 * row["large"]} for row in rows]
    model = train(rows, "large", **yun_with("location", extractors__counts={}, head__blend=0))
    assert model.predict(rows[:3])["large"] == ["False", "True", "False"]


def test_the_search_tries_the_grid_and_keeps_a_better_point():
    settings = yun_with(
        "network", head__optimiser="adadelta", head__epochs=2, head__learning_rate=0.005
    )
    plain, searched = (
        train(**settings, **{"head.search": s}).manifest.scores["runs"][0] for s in (False, True)
    )
    assert searched["learning_rate"] == 0.5
    assert searched["decay"] in (0, 1e-4, 1e-3, 1e-2)
    losses = [run["epochs"][-1]["role"]["validation"]["loss"] for run in (searched, plain)]
    assert losses[0] < losses[1]


def test_classic_is_the_published_network_for_one_target_at_a_time(tmp_path):
    import onnx

    words = " ".join([*WORDS.values(), *MOTIVES.values(), "paris york"]).split()
    table = np.random.default_rng(0).normal(size=(len(words), 300))
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, table, strict=True))
    (vectors := tmp_path / "glove.txt").write_text("\n".join(lines))
    quick = {"head.epochs": 1, "extractors.network.length": 5}
    with pytest.raises(userkind.UserkindError, match="--asset vectors=PATH"):
        train(recipe="yun-classic", **quick)
    train(KNOWN, TARGETS, "yun-classic", {"vectors": vectors}, **quick).save(tmp_path / "model")
    vectors.unlink()
    model = userkind.load(tmp_path / "model")
    assert [list(run["epochs"][0]) for run in model.manifest.scores["runs"]] == [
        ["role"],
        ["motive"],
    ]
    shapes = [tuple(w.dims) for w in onnx.load(tmp_path / "model/model.onnx").graph.initializer]
    layers = [(2, 600, 300), (1, 600, 300), (300, 300), (300, 150), (900, 600), (600, 200)]
    assert [shapes.count(shape) for shape in layers] == [4, 2, 4, 2, 2, 2]
    assert model.predict([{"handle": "new", "mentioned": ["other_hub1"]}])["role"] == ["unknown"]


def test_the_ablation_has_the_papers_rows(nets):
    stand_in = {"model": nets.bert, "epochs": 1, "max_tokens": 16}
    settings = SMALL_YUN | {"head.epochs": 2, "baselines.Tweets_MiniLM.train": stand_in}
    settings |= {f"baselines.{name}_MiniLM": False for name in ("Description", "Location")}
    found = userkind.evaluate(
        KNOWN, TARGETS, recipe="yun", settings=settings, test_fold=0, ablate=True
    )
    assert [row.method for row in found.ablation["motive"] if row.n == 51][1:] == [
        *("Tweets_MiniLM", "Description", "Location", "Tweets", "Network", "Des + Loc"),
        *("Des + Loc + Twt", "Des + Loc + Net", "Des + Loc + Twt + Net", "Bags of words"),
        "All together",
    ]
    assert "MiniLM stands in for BERT" in found.method


@pytest.mark.parametrize(("place", "low", "high"), [("none", 0, 0), ("new", 0.9, 1)])
def test_unseen_keeps_the_tested_accounts_out_of_the_graph(place, low, high):
    rows = [row | {"mentioned": [KNOWN[n - 3]["handle"]]} for n, row in enumerate(KNOWN)]
    settings = yun_with("network", extractors__network__place=place)
    found = userkind.evaluate(
        rows, "role", recipe="yun", settings=settings, test_fold=0, unseen=True
    )
    assert low <= found.targets["role"].accuracy <= high
    assert "all accounts but the tested ones: network" in found.method


def test_bios_alone_train_and_the_idle_networks_are_named(caplog):
    with caplog.at_level(logging.WARNING, "userkind"):
        model = train([row | {"text": None} for row in accounts(120)], **SMALL_YUN)
    assert accuracy(model, "role", accounts(30, seed=1)) > 0.9
    assert "location (location), posts (posts), network" in caplog.text


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (KNOWN, {"head": "logistic"}, "needs a joint head. Set head=neural"),
        (KNOWN[:3], SMALL_YUN, "Too few accounts"),
        (KNOWN, yun_with("posts", extractors__posts__lemmas="xx"), 'no lemmas for "xx"'),
        (KNOWN, yun_with("network", extractors__network__p=2), "p and q need"),
        (accounts(30), yun_with("location"), "No labelled account has a field"),
    ],
)
def test_mistakes_are_named(rows, settings, message):
    with pytest.raises(userkind.UserkindError, match=message):
        train(rows, **settings)
