"""`export`, and the exported file in plain Python, Node and a browser."""

import json
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import onnx
import onnxruntime
import polars as pl
import pytest
from playwright.sync_api import expect

import userkind
from conftest import program
from made_up import QUICK, accounts, only, with_pictures

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples/embedding"
CASES = json.loads((EXAMPLES / "cases.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def home(cli, tmp_path_factory):
    unwanted = shutil.ignore_patterns("node_modules", "*.onnx")
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("app") / "own", ignore=unwanted)
    assert "It is portable" in cli("export", "-o", folder / "model.onnx").stderr
    return folder


@pytest.fixture(scope="module")
def npm(home):
    subprocess.run([program("npm"), "install", "--no-audit", "--silent"], cwd=home, check=True)


@pytest.fixture(scope="module")
def page(home, npm, browser):
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=home)
    )
    Thread(target=server.serve_forever, daemon=True).start()
    with server:
        page = browser.new_page()
        page.seen, page.home = [], f"http://127.0.0.1:{server.server_port}/"
        page.on("request", lambda request: page.seen.append(request.url))
        page.goto(page.home)
        expect(page.locator("output")).to_have_text("Type a profile.", timeout=60_000)
        yield page
        server.shutdown()


def in_userkind(rows, path=None):
    found = userkind.load(path).predict(rows)
    classes = ("female", "male", "organization")
    return [
        {"answer": row["user_type"], "probabilities": {c: row[f"user_type_{c}"] for c in classes}}
        for row in found
    ]


@pytest.fixture(params=["userkind", "plain", "node", "browser"])
def predict(request, home):
    if request.param == "userkind":
        return partial(in_userkind, path=home / "model.onnx")
    if request.param == "browser":
        page = request.getfixturevalue("page")
        return lambda rows: json.loads(
            page.evaluate(
                "async t => JSON.stringify(await predict(JSON.parse(t)))", json.dumps(rows)
            )
        )
    command = [sys.executable, "plain.py"]
    if request.param == "node":
        request.getfixturevalue("npm")
        command = [program("node"), "node.mjs"]

    def run(rows):
        given = json.dumps(rows).encode()
        return json.loads(subprocess.check_output([*command, "model.onnx"], cwd=home, input=given))

    return run


def check_alike(found, expected):
    assert [row["answer"] for row in found] == [row["answer"] for row in expected]
    gaps = [
        abs(ours["probabilities"][name] - share)
        for ours, theirs in zip(found, expected, strict=True)
        if theirs["answer"] != "unknown"
        for name, share in theirs["probabilities"].items()
    ]
    print(f"{len(found)} accounts, largest gap {max(gaps):.1e}")
    assert max(gaps) < 1e-4


def test_the_reference_cases(predict):
    check_alike(predict([case["account"] for case in CASES]), CASES)


def test_crowdflowers_fold_0(predict, data):
    frame = userkind.read(data / "crowdflower/accounts.csv.gz").to_polars()
    fields = ("handle", "description", "location", "text", "post_count", "likes_given")
    rows = frame.filter(pl.col("fold") == "0").select(fields).to_dicts()
    check_alike(predict(rows), in_userkind(rows))


def test_the_page_answers_as_you_type_and_sends_nothing(page):
    loaded = list(page.seen)
    page.get_by_label("Name").fill("John Park")
    expect(page.locator("output")).to_contain_text("male: 9")
    page.get_by_label("Bio").fill("she/her <b>")
    expect(page.locator("output")).to_contain_text("male: 0%")
    page.get_by_label("Name").press("Enter")
    assert page.seen == loaded
    assert all(address.startswith(page.home) for address in loaded)


def test_each_example_is_under_50_lines():
    files = ("plain.py", "node.mjs", "userkind.mjs", "index.html")
    assert max(len((EXAMPLES / name).read_text("utf-8").splitlines()) for name in files) < 50


def test_an_exported_file_is_sound_onnx_and_opens_as_the_same_model(cli, tmp_path):
    model = userkind.train(accounts(90), "role", settings=QUICK)
    about = userkind.export(model, path := tmp_path / "roles.onnx")
    onnx.checker.check_model(path)
    assert about["targets"]["role"]["answers"] == (
        "other",
        "practitioner",
        "promotional",
        "unknown",
    )
    opened = userkind.load(path)
    assert (opened.version, opened.files) == (model.version, model.files)
    opened.save(tmp_path / "folder")
    assert userkind.load(tmp_path / "folder").version == model.version != userkind.load().version
    assert (
        ",promotional," in cli("predict", "--model", path, stdin=b"handle,bio\na,sale shop").stdout
    )


def test_a_model_of_the_first_format_exports(tmp_path):
    userkind.export(old := ROOT / "tests/fixtures/models/format-1", path := tmp_path / "old.onnx")
    rows = accounts(9)
    assert list(userkind.load(path).predict(rows)) == list(userkind.load(old).predict(rows))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda b: b[:-9], "nor a whole file"),
        (lambda b: b[:999] + b"?" + b[1000:], "checksum differs"),
    ],
)
def test_a_damaged_file_is_refused(home, tmp_path, change, message):
    (path := tmp_path / "bad.onnx").write_bytes(change((home / "model.onnx").read_bytes()))
    with pytest.raises(userkind.UserkindError, match=message):
        userkind.load(path)


def test_a_model_that_is_not_portable_names_the_tensors_to_supply(cli, nets, tmp_path):
    settings = only("image", model=nets.resnet) | {"extractors.words": {"use": "liwc"}}
    userkind.train(with_pictures(accounts(60)), "role", settings=settings).save(tmp_path / "model")
    done = cli("export", tmp_path / "model", "-o", path := tmp_path / "model.onnx")
    names = [given.name for given in onnxruntime.InferenceSession(path).get_inputs()]
    assert sorted(names) == ["net:input", "net:present", "words:values"]
    assert all(f"  {name}  " in done.stderr for name in names)
    assert "from the extractor liwc of userkind" in done.stderr
    with pytest.raises(
        userkind.UserkindError, match="not portable: it lacks the work of net, words"
    ):
        userkind.load(path)


def test_export_never_replaces_a_models_own_graph(cli, tmp_path):
    userkind.load().save(folder := tmp_path / "model")
    assert "is part of a model" in cli("export", folder, "-o", folder / "model.onnx").stderr
    assert userkind.load(folder).version == userkind.load().version
