"""`fetch-avatars`, on a local server and a mocked resolver. No test can reach anything else."""

import asyncio
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl
import pytest

import userkind
from userkind.campaign import downloads

PUBLIC = "93.184.216.34"  # never contacted: `network` sends it to the local server


class Pictures(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, time.time()))
        first = sum(path == self.path for path, _ in self.server.seen) == 1
        status, headers, body = 200, {"Content-Type": "image/png"}, self.path.encode()
        match self.path.split("/", 2)[1:]:
            case ["gone"]:
                status = 404
            case ["page"]:
                headers = {"Content-Type": "text/html"}
            case ["huge"]:
                body = bytes(11 << 20)
            case ["cut"]:
                headers["Content-Length"] = "999"
            case ["slow"]:
                time.sleep(2)
            case ["busy", seconds] if first:
                status, headers = 429, {"Retry-After": seconds}
            case ["to", target]:
                status, headers = 302, {"Location": target}
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Pictures) as running:
        running.seen, running.handle_error = [], lambda *_: None
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.fixture
def network(server, monkeypatch):
    """Names resolve as the test says, and every connection goes to the local server instead."""
    names, asked = {"pictures.test": PUBLIC}, []

    def resolve(host, port, *_, **__):
        if ":" in names[host]:
            return [(socket.AF_INET6, socket.SOCK_STREAM, 6, "", (names[host], port, 0, 0))]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (names[host], port))]

    async def connect(loop, sock, address):
        asked.append(address[0])
        sock.setblocking(True)
        sock.connect(server.server_address)
        sock.setblocking(False)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(asyncio.SelectorEventLoop, "sock_connect", connect)
    return names, asked


def fetch(folder, *addresses, **options):
    rows = [{"handle": f"u{n}", "image": address} for n, address in enumerate(addresses)]
    return userkind.fetch_avatars(rows, folder, **options)


def test_the_command_fetches_each_address_once_and_goes_on_from_there(cli, server, tmp_path):
    def run(*paths, flags=("--allow-private",)):
        rows = "".join(f"u{n},{server.url}/{path}\n" for n, path in enumerate(paths))
        (tmp_path / "in.csv").write_text("handle,avatar\nnone,\n" + rows)
        return cli("fetch-avatars", "in.csv", "-o", "out", *flags, cwd=tmp_path)

    refused = run("a", flags=())
    assert (refused.returncode, server.seen) == (1, [])
    assert "not on a public host" in refused.stderr
    run("a", "a", "gone")
    assert "Fetched 1 picture, and had 1 already" in run("a", "b").stderr
    assert sorted(path for path, _ in server.seen) == ["/a", "/b", "/gone"]
    joined = userkind.read(tmp_path / "in.csv", labels=tmp_path / "out/avatars.csv")
    files = joined.values("image")[1:]
    assert [(tmp_path / "out" / name).read_bytes() for name in files] == [b"/a", b"/b"]


def test_each_failure_is_named_and_leaves_no_file(server, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_SECONDS", 1)
    expected = {"gone": "404", "page": "not a picture", "huge": "10 MiB", "slow": "took over"}
    expected |= {"cut": "could not be reached", "to/file:///x": "could not be reached"}
    table = fetch(tmp_path, *(f"{server.url}/{path}" for path in expected), allow_private=True)
    assert all(part in told for part, told in zip(expected.values(), table["problem"], strict=True))
    assert [file.name for file in tmp_path.iterdir()] == ["avatars.csv"]


def test_a_short_pause_is_kept_and_a_long_one_ends_the_run(server, tmp_path):
    assert fetch(tmp_path, f"{server.url}/busy/1", allow_private=True)["image"].count() == 1
    (_, refused), (_, again) = server.seen
    assert again - refused >= 1
    table = fetch(
        tmp_path, *(f"{server.url}/busy/{900 + n}" for n in range(40)), allow_private=True
    )
    assert table["problem"].str.contains("rate limit").all()
    assert len(server.seen) <= 2 + 4


def test_ctrl_c_does_not_wait_for_a_servers_pause(server, tmp_path, ctrl_c):
    def interrupt():
        while not server.seen:
            time.sleep(0.01)
        ctrl_c()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, f"{server.url}/busy/20", allow_private=True)
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    "private",
    ["127.0.0.1", "10.1.2.3", "169.254.1.1", "100.64.0.1", "::1", "fd00::1", "::ffff:10.1.2.3"],
)
def test_a_private_host_is_never_contacted_by_name_or_by_redirect(network, tmp_path, private):
    names, asked = network
    names["inside.test"] = private
    literal = f"[{private}]" if ":" in private else private
    inside = [f"http://{host}/a" for host in ("inside.test", literal)]
    redirects = [f"http://pictures.test/to/{url}" for url in (inside[0], "/a")]
    table = fetch(tmp_path, *inside, *redirects)
    assert table["problem"].to_list() == ["is not on a public host"] * 3 + [None]
    assert set(asked) == {PUBLIC}


def test_it_runs_inside_an_event_loop_and_spares_a_users_own_table(network, tmp_path):
    async def in_notebook():
        return fetch(tmp_path, "http://pictures.test/a")

    assert asyncio.run(in_notebook())["image"].count() == 1
    pl.DataFrame({"mine": [1]}).write_csv(tmp_path / "avatars.csv")
    with pytest.raises(userkind.UserkindError, match="not an earlier run's"):
        fetch(tmp_path, "http://pictures.test/a")


def test_accounts_that_could_not_be_joined_again_are_refused(server, tmp_path):
    with pytest.raises(userkind.UserkindError, match="an id or a handle"):
        userkind.fetch_avatars([{"bio": "hi", "image": server.url}], tmp_path, allow_private=True)
    assert server.seen == []


def test_the_table_given_after_the_input_puts_files_in_place_of_addresses(server, tmp_path):
    paths = ("a", "gone", "sticky/default_profile_images/default_profile_normal.png")
    rows = [
        {"handle": f"u{n}", "text": "#hi", "avatar": f"{server.url}/{p}"}
        for n, p in enumerate(paths)
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "posts.csv")
    table = userkind.fetch_avatars(tmp_path / "posts.csv", tmp_path / "out", allow_private=True)
    assert table["problem"].to_list() == [None, "got HTTP 404", "is the platform's default"]
    assert len(server.seen) == 2
    both = userkind.read(tmp_path / "posts.csv", tmp_path / "out/avatars.csv", hashtags=["hi"])
    found, *others = both.values("image")
    assert (Path(found).read_bytes(), others) == (b"/a", [row["avatar"] for row in rows[1:]])
