"""`watch`, as a real process against local services."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from aiohttp import web

import userkind
from services import Bluesky, Mastodon, deletion, did, post, repost, running, status, uri

COUNTS = ("accounts", "posts", "reposts")
EXAMPLE = Path(__file__).parents[1] / "examples/campaign.csv"


class Watch:
    def __init__(self, folder, *args, token=""):
        self.saved, self.log = folder / "seen.jsonl", folder / "log.txt"
        command = [sys.executable, "-m", "userkind", "watch", *args, "--save", self.saved, "--json"]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {"MASTODON_TOKEN": token},
            )
        self.updates = []
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.updates.append(json.loads(line))

    def until(self, test):
        deadline = time.time() + 60
        while not test():
            assert time.time() < deadline, (self.updates[-1:], self.log.read_text())
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)

    def reaches(self, *totals, **types):
        def test():
            last = self.updates[-1]
            found = {kind: last["targets"]["user_type"][kind]["accounts"] for kind in types}
            return (tuple(last["totals"][n] for n in COUNTS), found) == (totals, types)

        self.until(lambda: self.updates and test())
        return self.updates[-1]

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(60)
        self._reader.join()
        assert "Traceback" not in self.log.read_text()
        return self.process.returncode


@pytest.fixture
def start(tmp_path):
    started = []

    def begin(service, *args, **options):
        source = ["-"]
        if service:
            source = [type(service).__name__, "--hashtag", "#CleanRivers", "--server", service.url]
            source += ["--profiles", service.url] * isinstance(service, Bluesky)
        started.append(Watch(tmp_path, *source, *args, **options))
        return started[-1]

    yield begin
    for watch in started:
        watch.stop(signal.SIGKILL)


def agrees_with_report(update, saved):
    report = userkind.report(saved)
    for kind, row in report.targets["user_type"].items():
        assert [update["targets"]["user_type"][kind][n] for n in COUNTS] == [row[n] for n in COUNTS]
    for kind, row in report.estimates["user_type"]["corrected"].items():
        live = update["estimates"]["user_type"]["corrected"][kind]
        assert live["accounts"] == pytest.approx(row["accounts"], abs=1e-5)
    assert report.skipped == 0
    return report


def test_bluesky_is_followed_and_deletions_leave_nothing(start, tmp_path):
    tagged = {"facets": [{"features": [{"tag": "cleanrivers"}]}]}
    events = [
        post(0, 1),
        post(1, 2, "My secret #cleanrivers"),
        post(2, 3),
        post(3, 4, "#CleanRiversX"),
    ]
    events += [repost(4, 5, uri(0, 1)), repost(5, 6, uri(3, 4)), '{"did": 7', post("bad", 7)]
    events += [post(6, 8, "No tag in the text")]
    events[-1]["commit"]["record"] |= tagged
    with running(Bluesky(events)) as service:
        watch = start(service, "-o", page := tmp_path / "live.html", "--every", "1")
        watch.reaches(6, 5, 1)
        watch.until(lambda: page.exists() and 'http-equiv="refresh"' in page.read_text())
        assert "My secret" in watch.saved.read_text()
        closed = {"did": did("bad"), "account": {"active": False, "status": "deleted"}}
        service.add(deletion(1, 2), deletion(3, 4), closed, post(1, 2, "My secret #cleanrivers"))
        update = watch.reaches(4, 3, 1, female=2, male=1, organization=1)
        assert watch.stop() == 0
    report = agrees_with_report(update, watch.saved)
    assert report.interactions["user_type"]["reposts"]["male"]["female"] == 1
    assert "secret" not in watch.saved.read_text()
    assert did(3) not in watch.saved.read_text()
    assert page.read_text() == report.to_html()
    assert watch.updates[-1]["targets"] == report.targets
    assert "Skipped 1 broken record" in watch.log.read_text()


def test_killed_and_restarted_it_loses_and_repeats_nothing(start):
    events = [post(n % 90, n, f"Number {n} #CleanRivers") for n in range(600)]
    events += [deletion(n % 90, n) for n in range(0, 600, 20)]
    with running(Bluesky(events, faults=[50, 120], pause=0.004)) as service:
        for posts in (150, 350):
            watch = start(service)
            watch.until(lambda: any((u["totals"]["posts"] or 0) > posts for u in watch.updates))  # noqa: B023
            watch.stop(signal.SIGKILL)
            with watch.saved.open("ab") as file:
                file.write(b'{"userkind_watch":1,"activity":{"kind":"po')
        watch = start(service)
        update = watch.reaches(90, 570, 0, female=30, male=30, organization=30)
        assert watch.stop(signal.SIGTERM) == 0
        calls = len(service.asked)
        start(service).reaches(90, 570, 0, female=30)
    agrees_with_report(update, watch.saved)
    assert watch.saved.read_text().count("Number ") == 570
    assert len(service.asked) == calls, "profiles are cached"
    cursors = [int(query.get("cursor", 0)) for _, query in service.connections]
    assert cursors[0] == 0 and cursors[1] == service.times[49] - 5_000_000
    assert cursors[-1] == service.times[-1] - 5_000_000


def test_it_backs_off_and_obeys_rate_limits(start):
    resets = []

    def limited():
        resets.append(int(time.time()) + 3)
        return web.Response(status=429, headers={"RateLimit-Reset": str(resets[0])})

    faults = [web.Response(status=502), web.Response(status=503)]
    events = [post(n, n) for n in range(60)]
    with running(Bluesky(events, faults, [lambda: web.Response(text="<p>"), limited])) as service:
        start(service).reaches(60, 60, 0, female=20, male=20, organization=20)
    first, second, third = (moment for moment, _ in service.connections)
    assert second - first >= 0.5 and third - second >= 1
    assert service.asked[2][0] >= resets[0]
    assert [len(actors) for _, actors in service.asked[2:]] == [25, 25, 10]


def test_mastodon_fills_the_gap_after_a_drop_and_keeps_its_token(start):
    reset = []

    def spent():
        reset.append(time.time() + 1.5)
        when = datetime.fromtimestamp(reset[0], UTC).isoformat()
        return web.Response(status=429, headers={"X-RateLimit-Reset": when})

    with running(Mastodon([status(1, 0)])) as service:
        watch = start(service, token=service.token)
        watch.reaches(1, 1, 0, female=1)
        service.live += [("update", status(2, 1, text="Oops")), ("update", status(3, 2))]
        watch.reaches(3, 3, 0)
        service.timeline += [status(3, 2), *(status(n, n % 6) for n in range(4, 104))]
        service.faults.append(spent)
        service.live += [("delete", "2"), ("delete", "9999"), ("update", "{"), ("hang up", "")]
        watch.reaches(6, 102, 0)
        service.live += [("status.update", status(3, 2, text="Edited")), ("update", status(200, 6))]
        update = watch.reaches(7, 103, 0, female=3, male=2, organization=2)
        watch.stop()
    assert agrees_with_report(update, watch.saved).totals["likes_received"] is None
    assert "Edited #cleanrivers" in userkind.read(watch.saved).activity["text"]
    gap = [moment for moment, address in service.requests if "min_id=3" in address]
    assert gap[1] >= reset[0] - 0.001
    assert set(service.tags) == {"cleanrivers"}
    written = watch.saved.read_text() + watch.log.read_text() + str(service.requests)
    assert "sesame" not in written and "Oops" not in written


def test_mastodon_with_no_token_is_polled(tmp_path):
    with running(Mastodon([status(1, 0), status(2, 1, "other"), status(3, 2, "third")])) as service:
        tags, saved = ["cleanrivers", "other"], tmp_path / "seen.jsonl"
        report = userkind.watch("mastodon", saved, tags, server=service.url, seconds=2)
        assert report.totals["posts"] == 2
        with pytest.raises(userkind.UserkindError, match=r"is a watch of 127\.0\.0\.1"):
            userkind.watch("bluesky", saved, tags, server=service.url, profiles=service.url)


def test_it_runs_in_a_notebook_until_the_kernel_is_interrupted(tmp_path, ctrl_c):
    async def cell():
        options = {"server": service.url, "seconds": 60, "on_update": ctrl_c}
        return userkind.watch("mastodon", tmp_path / "seen.jsonl", ["cleanrivers"], **options)

    began = time.monotonic()
    with running(Mastodon([status(1, 0)])) as service, closing(asyncio.new_event_loop()) as kernel:
        assert kernel.run_until_complete(cell()).totals["posts"] == 1
    assert time.monotonic() - began < 50


def test_a_refused_token_ends_it_and_is_not_shown(start):
    with running(Mastodon()) as service:
        watch = start(service, token="wrong-sesame")
        assert watch.process.wait(60) == 1
    assert "HTTP 401. Check that the token" in watch.log.read_text()
    assert "sesame" not in watch.log.read_text()


def test_stdin_is_counted_as_it_comes_and_a_second_watch_is_refused(start, cli):
    rows = pl.read_csv(EXAMPLE).write_ndjson().encode()
    watch = start(None)
    watch.process.stdin.write(rows + b"not JSON\n" + rows + rows[:50])
    watch.process.stdin.flush()
    update = watch.reaches(12, 21, 4)
    assert "Another watch" in cli("watch", "-", "--save", watch.saved).stderr
    watch.process.stdin.close()
    assert watch.process.wait(60) == 0
    report, expected = agrees_with_report(update, watch.saved), userkind.report(EXAMPLE)
    for section in ("targets", "timeline", "hashtags", "interactions", "network"):
        assert getattr(report, section) == getattr(expected, section)


def test_another_file_is_never_appended_to(cli, tmp_path):
    (mine := tmp_path / "mine.jsonl").write_text('{"handle": "ann"}')
    assert "not what a watch saves" in cli("watch", "-", "--save", mine).stderr
    assert mine.read_text() == '{"handle": "ann"}'
    assert "plain JSON Lines" in cli("watch", "-", "--save", tmp_path / "a.jsonl.gz").stderr
    assert cli("watch", "-", "--save", tmp_path / "a", stdin=b"handle\nann\n").returncode == 1


@pytest.mark.parametrize(
    "name",
    [
        "formats/bluesky-jetstream.jsonl",
        "formats/twitter-v2-pages.jsonl",
        "campaigns/keto-stream.txt",
    ],
)
def test_a_real_stream_on_stdin_gives_its_files_figures(cli, data, tmp_path, name):
    cli("watch", "-", "--save", tmp_path / "seen.jsonl", stdin=(data / name).read_bytes())
    saved, whole = userkind.report(tmp_path / "seen.jsonl"), userkind.report(data / name)
    for section in ("targets", "hashtags", "interactions"):
        assert getattr(saved, section) == getattr(whole, section)


def test_the_services_real_records_are_followed(data, tmp_path):
    lines = (data / "formats/bluesky-jetstream.jsonl").read_text("utf-8").splitlines()
    records = [json.loads(line).get("commit", {}).get("record", {}) for line in lines]
    facets = [[f for facet in r.get("facets", []) for f in facet["features"]] for r in records]
    tags = [[f["tag"] for f in features if "tag" in f] for features in facets]
    profiles = json.loads((data / "formats/bluesky-profiles.json").read_text("utf-8"))
    with running(Bluesky(lines)) as service:
        service.profile = lambda actor: profiles[0] | {"did": actor}
        where = {"server": service.url, "profiles": service.url, "seconds": 2}
        report = userkind.watch(
            "bluesky", tmp_path / "b", [t for own in tags for t in own], **where
        )
    assert report.totals["posts"] == len(list(filter(None, tags))) > 0
    assert report.fields["name"] == 1

    statuses = json.loads((data / "formats/mastodon-hashtag.json").read_text("utf-8"))
    timeline = [s | {"tags": [{"name": "rstats"}]} for s in reversed(statuses)]
    with running(Mastodon(timeline)) as service:
        report = userkind.watch("mastodon", tmp_path / "m", "rstats", server=service.url, seconds=2)
    assert (report.totals["accounts"], report.totals["posts"]) == (5, 5)
