"""Large runs with real processes: on every core, on Dask, and when something is killed."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import polars as pl
import psutil
import pytest

import userkind

COMMAND = (sys.executable, "-m", "userkind")
FILES, ROWS, ACCOUNTS = 4, 80_000, 20_000


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    """Over the size that is read in memory. Each account's posts lie in every file."""
    folder = tmp_path_factory.mktemp("posts")
    number, who = pl.col("tweet_id"), pl.col("tweet_id") * 7919 % ACCOUNTS
    for file in range(FILES):
        frame = pl.select(tweet_id=pl.int_range(file * ROWS, (file + 1) * ROWS)).with_columns(
            handle=pl.format("u{}", who),
            name=pl.lit(pl.Series(["Ann Lee", "Bob Ray", "River Trust"])).gather(who % 3),
            created_at=1_700_000_000 + number,
            text=pl.format("No. {} #tag{} @u{}", number, number % 7, number % 50),
        )
        frame.write_csv(folder / f"{file}.csv")
    return folder


@pytest.fixture(scope="module")
def whole(posts):
    return userkind.read(posts)


@pytest.fixture(scope="module")
def expected(whole, tmp_path_factory):
    path = tmp_path_factory.mktemp("expected") / "out.csv"
    userkind.predict(whole, path)
    assert len(pl.read_csv(path)) == ACCOUNTS
    return path.read_text()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def running(*command, **options):
    quiet = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*map(str, command)], **quiet | options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_a_large_input_goes_through_the_cache_and_leaves_nothing(posts, expected, cli, tmp_path):
    replacing_workers = {"LOKY_MAX_MEMORY_LEAK_SIZE": "-1e12"}
    done = cli(
        "predict", posts, env=os.environ | replacing_workers | {"USERKIND_CACHE": str(tmp_path)}
    )
    assert done.stdout == expected
    assert "Warning" not in done.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["large"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_goes_on_from_its_parts(posts, expected, cli, tmp_path, ending):
    (output := tmp_path / "out.csv").write_text("earlier")
    arguments = ("predict", posts, "-o", output, "--work-dir", work := tmp_path / "work")
    with running(*COMMAND, *arguments) as run:
        wait_for(lambda: list(work.glob("*/parts/done/Sorting*/0")))
        os.killpg(run.pid, ending)
        assert "Traceback" not in run.communicate()[1]
    assert output.read_text() == "earlier"
    assert all(folder.stat().st_mode & 0o077 == 0 for folder in work.iterdir())
    # Were any file read again, this would be written over.
    note = next(work.glob("*/parts/summaries/0/0.json"))
    note.write_text(note.read_text().replace('"CSV"', '"left by the first run"'))
    done = cli(*arguments)
    assert "left by the first run" in done.stderr
    assert output.read_text() == expected
    assert not list(work.iterdir())


def test_a_changed_file_is_not_taken_for_an_interrupted_one(tmp_path):
    (path := tmp_path / "a.csv").write_text("handle\nann\n")
    with pytest.raises(KeyboardInterrupt), userkind.scan(path, work_dir=tmp_path / "work"):
        raise KeyboardInterrupt
    path.write_text("handle\nbob\n")
    with userkind.scan(path, work_dir=tmp_path / "work") as archive:
        userkind.predict(archive, tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["handle"].to_list() == ["bob"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("is_large", [False, True])
def test_a_full_disk_leaves_the_earlier_output(posts, cli, tmp_path, is_large, suffix):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    (output := tmp_path / f"out{suffix}").write_text("earlier")
    done = cli("predict", posts if is_large else posts / "0.csv", "-o", output, preexec_fn=limit)
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "earlier"


def test_local_workers_give_the_same_and_listen_on_this_machine_only(posts, whole, tmp_path):
    output, work, addresses = tmp_path / "out.json", tmp_path / "work", []
    with running(
        *COMMAND, "report", posts, "--workers", 2, "--work-dir", work, "-o", output
    ) as run:
        wait_for(lambda: list(work.glob("*/parts/done")))
        for process in (own := psutil.Process(run.pid), *own.children(recursive=True)):
            addresses += [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
        told = run.communicate()[1]
    assert {*addresses} == {"127.0.0.1"}
    assert told.count("\n") == FILES, told
    assert json.loads(output.read_text()) == userkind.report(whole).to_dict()


def test_ctrl_c_as_local_workers_start_leaves_no_traceback(posts, tmp_path):
    with running(*COMMAND, "predict", posts, "--workers", 2, "-o", tmp_path / "out.csv") as run:
        wait_for(lambda: len(psutil.Process(run.pid).children()) > 1)
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=120)[1]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, as a user starts them."""
    from distributed import Client

    dask, file = (sys.executable, "-m", "dask"), tmp_path / "scheduler.json"
    here = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
    here += ("--scheduler-file", file)
    worker = (*dask, "worker", *here, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path)
    quiet = {"stderr": subprocess.DEVNULL}
    with (
        running(*dask, "scheduler", *here, "--port", 0, **quiet),
        running(*worker, **quiet) as doomed,
        running(*worker, **quiet),
        Client(scheduler_file=file, timeout=120, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, 120)
        yield client, doomed


def test_a_cluster_outlives_a_worker_and_loads_the_model_once(cluster, posts, expected, tmp_path):
    client, doomed = cluster

    def count_models():
        import userkind

        own, userkind.loads = userkind.Model.__init__, []
        userkind.Model.__init__ = lambda *given: userkind.loads.append(own(*given))

    client.run(count_models)
    output, work = tmp_path / "out.csv", tmp_path / "work"
    where = ("--scheduler", client.scheduler.address, "--work-dir", work)
    with running(*COMMAND, "predict", posts, *where, "-o", output) as run:
        wait_for(lambda: list(work.glob("*/parts/done/Joining*/0")))
        assert all(client.processing().values())
        doomed.kill()
        assert run.wait() == 0, run.stderr.read()
    assert output.read_text() == expected
    assert [*client.run(lambda: len(sys.modules["userkind"].loads)).values()] == [1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--workers", 2, "--scheduler", "127.0.0.1:1"), "either --workers"),
        (("--scheduler", "nonsense://127.0.0.1"), "no Dask scheduler"),
    ],
)
def test_a_wrong_cluster_gets_a_message(cli, options, message):
    assert message in cli("predict", *options, stdin=b"handle\nann\n").stderr
