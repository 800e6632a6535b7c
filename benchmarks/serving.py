"""Prints how the server does under load: python benchmarks/serving.py DATA [MINUTES]

It needs the program wrk, which shares the machine's cores with the server.
"""

import json
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import workload
from processes import announce
from tables import table
from timing import single_seconds

import userkind

EMPTY = """
import sys, fastapi, uvicorn
app = fastapi.FastAPI()
@app.post("/predict")
async def empty():
    return {}
uvicorn.run(app, port=int(sys.argv[-1]), log_level="warning", access_log=False, proxy_headers=False)
"""
SCRIPT = """
local requests, at = {}, 0
init = function()
  for body in io.lines("%s") do requests[#requests + 1] = wrk.format("POST", nil, nil, body) end
end
request = function() at = at %% #requests + 1; return requests[at] end
"""
CONNECTIONS, ROUNDS = 64, 3
BAD = [b"{", b"[1]", b'{"followers": "many"}', b'{"name": {"a": 1}}', b"[" * 9999, b"\xff\xfe"]


@contextmanager
def running(*command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, *command, str(port)]) as server:
        try:
            server.port = port
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield server
        finally:
            server.terminate()


def caller(server):
    connection = HTTPConnection("127.0.0.1", server.port)

    def post(body, query=""):
        connection.request("POST", f"/predict{query}", body)
        (response := connection.getresponse()).read()
        return response.status

    return post


def rate(server, script: Path) -> float:
    options = ["-t1", f"-c{CONNECTIONS}", "-d8s", "-s", script]
    address = f"http://127.0.0.1:{server.port}/predict"
    report = subprocess.check_output(["wrk", *options, address], text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec: *(\S+)", report)[1])


def speed(server, rows, folder: Path) -> str:
    ones = [json.dumps(row).encode() for row in rows[:2000]]
    (bodies := folder / "bodies").write_bytes(b"\n".join(ones))
    (script := folder / "post.lua").write_text(SCRIPT % bodies)
    batches, model = [rows[at : at + 1000] for at in range(0, len(rows), 1000)], userkind.load()
    with running("-c", EMPTY) as empty:
        pairs = [(rate(server, script), rate(empty, script)) for _ in range(ROUNDS)]
        alone = [single_seconds(caller(own), ones) * 1e3 for own in (server, empty)]
    loaded = list(map(median, zip(*pairs, strict=True)))
    sent = [json.dumps(batch).encode() for batch in batches]
    bulk = [
        1000 / single_seconds(*job)
        for job in ((caller(server), sent * 3), (model.predict, batches * 3))
    ]
    lines = [
        ["One account, alone", f"{alone[0]:.2f} ms", f"{alone[1]:.2f} ms, empty endpoint", "–"],
        [
            f"One account, {CONNECTIONS} callers",
            f"{loaded[0]:,.0f} requests/s",
            f"{loaded[1]:,.0f}, empty endpoint",
            f"{loaded[0] / loaded[1]:.2f}",
        ],
        [
            "Batches of 1,000",
            f"{bulk[0]:,.0f} accounts/s",
            f"{bulk[1]:,.0f}, in memory",
            f"{bulk[0] / bulk[1]:.2f}",
        ],
    ]
    return table(("Requests", "`serve`", "Beside", "Ratio"), lines)


def endurance(server, rows, data: Path, minutes: float) -> str:
    tweets = (data / "formats/twitter-v2-flat.jsonl").read_bytes().splitlines()
    end = time.monotonic() + 60 * minutes

    def mixed(seed):
        draw, post, statuses = random.Random(seed), caller(server), Counter()
        while time.monotonic() < end:
            size, start = (
                draw.choices([1, 20, 1000, 10_001], [900, 90, 9, 1])[0],
                draw.randrange(9999),
            )
            good = json.dumps(rows[start : start + size]).encode()
            body = draw.choices([good, draw.choice(BAD), draw.choice(tweets)], [80, 18, 2])[0]
            statuses[post(body, draw.choices(["", "?coarse=1", "?coarse=x"], [90, 8, 2])[0])] += 1
        return statuses

    memory = []
    with ThreadPoolExecutor(16) as callers:
        results = callers.map(mixed, range(16))
        for _ in range(10):
            time.sleep(6 * minutes)
            memory.append(int(subprocess.check_output(["ps", "-orss=", str(server.pid)])) // 1000)
        statuses = sum(results, Counter())
    return f"Statuses: {dict(sorted(statuses.items()))}\nMB after each tenth of the time: {memory}"


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    data, minutes = Path(sys.argv[1]), float((sys.argv[2:] or [10])[0])
    accounts = workload.profiles_with_posts(data, 20_000).to_dicts()
    with (
        tempfile.TemporaryDirectory() as scratch,
        running("-m", "userkind", "serve", "--port") as ours,
    ):
        announce("speed")
        print(speed(ours, accounts, Path(scratch)), flush=True)
        if minutes:
            announce("a long load")
            print(endurance(ours, accounts, data, minutes))
