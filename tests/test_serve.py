"""`userkind serve`, as a real process on a port of its own."""

import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

import userkind
from made_up import accounts, only, picture, saved, with_pictures
from userkind.serve import limits
from userkind.serve.batching import Batcher
from userkind.serve.schema import Options

COLLECTED = Path(__file__).parent / "fixtures/collectors"
ADA = {"name": "Ada Byron", "bio": "Poet's daughter", "followers": "1.8K"}
MODEL = userkind.load()


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "userkind", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            server.port = int(re.search(r":(\d+)$", server.stderr.readline())[1])
            server.url = f"http://127.0.0.1:{server.port}"
            server.post = lambda body=None, query="", **more: requests.post(
                f"{server.url}/predict{query}", json=body, **more
            )
            yield server
        finally:
            server.terminate()
            server.log = server.stderr.read()


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        yield running
    assert {*running.log.splitlines()} <= {"WARNING:  Invalid HTTP request received."}


def rows(response):
    assert response.status_code == 200, response.text
    return response.json()["predictions"]


def test_one_account_or_a_list_gives_the_rows_of_predict(server):
    assert server.post(ADA).json() == {
        "model": {"name": "default", "version": MODEL.version},
        "predictions": list(MODEL.predict([ADA])),
    }
    many = [*accounts(700), {}, ADA, ADA, {"handle": "x", "notes": {"any": ["thing"]}}]
    assert rows(server.post(many)) == list(MODEL.predict(many))
    assert rows(server.post([])) == []


def test_options(server):
    found = rows(server.post(ADA, "?coarse=true&min_confidence=0.5&explain=1"))
    assert found == list(MODEL.predict([ADA], coarse=True, min_confidence=0.5, explain=True))


def test_the_model_is_described(server):
    about = requests.get(f"{server.url}/model").json()
    assert about["targets"]["user_type"]["classes"] == ["female", "male", "organization"]
    assert requests.get(f"{server.url}/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    "name", ["twitter-v1.jsonl", "twitter-v2-pages.jsonl", "mastodon.json", "bluesky-feed.json"]
)
def test_a_platforms_own_json(server, name):
    text = (COLLECTED / name).read_text("utf-8")
    record = json.loads(text.splitlines()[0] if name.endswith("l") else text)
    record = record[0] if isinstance(record, list) else record
    expected = list(MODEL.predict(userkind.read([record])))
    assert rows(server.post(record)) == expected
    assert rows(server.post([record, record])) == expected * 2  # never merged


@pytest.mark.parametrize(
    ("body", "query", "status", "message"),
    [
        (
            b'[{"name": "a"}, {"follower_count": "many"}]',
            "",
            422,
            'Item 1: follower_count is "many"',
        ),
        (b'{"name": "a", "description": ["b"]}', "", 422, "description"),
        (b'{"name": {"first": "a"}}', "", 422, "name"),
        (b'{"posts": [{"time": "noon"}]}', "", 422, "posts"),
        (b'{"follower_count": 1e300}', "", 422, "follower_count"),
        (b'{"follower_count": 1%s}' % (b"0" * 400), "", 422, "follower_count"),
        (b'{"nmae": "a"}', "", 422, "nmae"),
        (b'[{}, "ada"]', "", 422, "[1]"),
        (b"{}", "?min_confidence=2", 422, "min_confidence"),
        (b"{}", "?corse=1", 422, "corse"),
        (b'{"name": "\xff"}', "", 400, "not JSON"),
        (b'{"a":' * 100_000, "", 400, "not JSON"),
        (b"[" + b"{}," * limits.MAX_ACCOUNTS + b"{}]", "", 413, "10,000 accounts"),
        (b" " * (limits.MAX_BODY + 1), "", 413, "32 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named(server, body, query, status, message):
    response = server.post(query=query, data=body)
    assert (response.status_code, message in response.json()["detail"]) == (status, True), (
        response.text
    )


def test_each_event_of_a_stream_gets_a_row(server):
    lines = (COLLECTED.parent / "jetstream.jsonl").read_text("utf-8").splitlines()
    events = list(map(json.loads, lines))
    found = rows(server.post(events))
    assert found == [row for event in events for row in rows(server.post(event))]
    assert len(found) == len(events) > sum(row["id"] is not None for row in found) > 0


def test_concurrent_callers_each_get_their_own_answer_and_a_bad_one_harms_none(server):
    bodies = [
        row | {"follower_count": "x"} if n % 7 == 0 else row for n, row in enumerate(accounts(140))
    ]
    with ThreadPoolExecutor(16) as callers:
        responses = list(callers.map(server.post, bodies))
    for n, (body, response) in enumerate(zip(bodies, responses, strict=True)):
        if n % 7:
            assert rows(response) == [pytest.approx(MODEL.predict([body])[0], abs=1e-5)]
        else:
            assert "Item 0: follower_count" in response.json()["detail"]


def test_waiting_requests_run_as_one_batch_and_the_queue_is_bounded(monkeypatch):
    model, sizes = userkind.load(), []
    monkeypatch.setattr(
        model, "predict", lambda given, **o: sizes.append(len(given)) or MODEL.predict(given)
    )
    monkeypatch.setattr(limits, "MAX_WAITING", 50)

    async def crowd():
        batcher = Batcher(model)
        answers = [batcher.submit([ADA], Options()) for _ in range(50)]
        with pytest.raises(Exception, match="503"):
            batcher.submit([ADA], Options())
        await asyncio.gather(*answers)
        await batcher.submit([ADA], Options())

    asyncio.run(crowd())
    assert sizes == [50, 1]


def test_pictures_come_as_bytes_and_no_path_or_address_is_opened(nets, tmp_path):
    known = [row | {"photo": row.pop("image")} for row in with_pictures(accounts(60))]
    userkind.train(known, "role", settings=only("image", model=nets.resnet, field="photo")).save(
        tmp_path / "m"
    )
    (path := tmp_path / "face.png").write_bytes(content := saved(picture("other", 1)))
    encoded = b64encode(content).decode()
    with (
        serving("--model", tmp_path / "m") as server,
        socket.create_server(("127.0.0.1", 0)) as trap,
    ):
        given = [encoded, f"data:image/png;base64,{encoded}", b64encode(b"Ada's secret").decode()]
        answers = [row["role"] for row in rows(server.post([{"photo": p} for p in given]))]
        assert answers == ["other", "other", "unknown"]
        for place in str(path), f"http://127.0.0.1:{trap.getsockname()[1]}/a.png":
            assert "photo takes a file's bytes" in server.post({"photo": place}).json()["detail"]
        tweet = json.loads((COLLECTED / "twitter-v1.jsonl").read_text("utf-8").splitlines()[0])
        mixed = server.post([tweet, {"handle": "a", "photo": str(path)}])
        assert [row["role"] for row in rows(mixed)] == ["unknown", "unknown"]
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    assert server.log == ""


def test_another_interface_needs_a_token(cli, monkeypatch):
    monkeypatch.delenv("USERKIND_TOKEN", raising=False)
    assert (
        "Set USERKIND_TOKEN" in cli("serve", "--host", "0.0.0.0", "--port", "0", timeout=60).stderr
    )
    monkeypatch.setenv("USERKIND_TOKEN", "sesame")
    with serving() as server:
        tried = ({}, {"Authorization": "Bearer sésame"}, {"Authorization": "bearer sesame"})
        assert [server.post(ADA, headers=h).status_code for h in tried] == [401, 401, 200]
        statuses = [requests.get(f"{server.url}/{p}").status_code for p in ("model", "health")]
        assert statuses == [401, 200]


def test_a_page_of_another_site_cannot_read_it(server):
    hosts = ("rebound.example", f"localhost:{server.port}")
    assert [server.post(ADA, headers={"Host": host}).status_code for host in hosts] == [400, 200]


def test_a_port_in_use_is_one_line(cli, server):
    assert cli("serve", "--port", server.port).stderr.startswith("Error: Cannot listen")


def test_shutdown_finishes_what_was_accepted():
    body = json.dumps(accounts(2000)).encode()
    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    head += "Expect: 100-continue\r\n\r\n"
    with serving() as server, socket.create_connection(("127.0.0.1", server.port)) as caller:
        caller.sendall(head.encode())
        assert b"100 Continue" in caller.recv(100)
        server.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        caller.sendall(body)
        response = caller.makefile("rb").read()
        assert len(json.loads(response.partition(b"\r\n\r\n")[2])["predictions"]) == 2000
        server.wait(30)


def test_schemathesis_finds_nothing(server, tmp_path):
    # A platform's record may be any object, so the schema admits some that are rightly refused.
    options = ["--exclude-checks=positive_data_acceptance", "--max-examples=30", "--seed=0"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
