"""How fast a stream is followed: python benchmarks/campaigns.py DATA_FOLDER

The stream's servers are the tests' own, in this process, and share the cores with the watch.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from processes import announce
from tables import table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from services import Bluesky, post, running

USERKIND = (sys.executable, "-m", "userkind")
EVENTS, PROBES = 200_000, 20


def stream(data: Path, share: float) -> tuple[list[dict], int]:
    """Real events over and over, among which a `share` are the campaign's, at five an account."""
    lines = (data / "formats/bluesky-jetstream.jsonl").read_text("utf-8").splitlines()
    real = [
        event
        for event in map(json.loads, lines)
        if ".post" in event.get("commit", {}).get("collection", "")
    ]
    dice, events, posts = random.Random(0), [], 0
    for number in range(EVENTS):
        event = real[number % len(real)]
        if dice.random() < share and (record := event["commit"].get("record")):
            event = post(dice.randrange(int(EVENTS * share / 5)), number)
            event["commit"]["record"] = record | {"text": f"{record['text']} #CleanRivers"}
            posts += 1
        events.append(event)
    return events, posts


def watched(data: Path, folder: Path, share: float) -> list[str]:
    """A replay as fast as it is taken, until all is counted; then single posts by new accounts."""
    events, posts = stream(data, share)
    with running(Bluesky(events, step=100)) as service:
        where = ["--server", service.url, "--profiles", service.url, "--hashtag", "CleanRivers"]
        files = ["--save", folder / f"{share}.jsonl", "-o", folder / "live.html", "--json"]
        command = [*USERKIND, "watch", "bluesky", *where, *files]
        watch = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        updates = map(json.loads, watch.stdout)
        last = next(update for update in updates if update["totals"]["posts"] == posts)
        rate = EVENTS / (time.time() - service.connections[0][0])
        accounts, delays = last["totals"]["accounts"], []
        while sum(len(actors) for _, actors in service.asked) < accounts:
            last = next(updates)
        for probe in range(PROBES + 1):
            # Only its profile makes this account an individual, by stating "they/them".
            service.profile = lambda actor: {"did": actor, "handle": "a.b", "pronouns": "they/them"}
            service.add(post(f"new{probe}", 1))
            stated = last["targets"]["user_type"].get("individual", {"accounts": 0})["accounts"]
            while (
                last["targets"]["user_type"].get("individual", {"accounts": 0})["accounts"]
                <= stated
            ):
                last = next(updates)
            delays.append(time.time() - service.asked[-1][0])
            time.sleep(1.5)
        watch.kill()
    return [
        f"{share:.0%}",
        f"{accounts:,}",
        f"{rate:,.0f}",
        f"{median(delays):.2f} s",
        f"{max(delays):.2f} s",
    ]


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        announce("watch")
        rows = [watched(data, Path(folder), share) for share in (0.01, 0.1, 1)]
        print(
            table(
                ["The campaign's", "Accounts", "Events a second", "Profile to count", "At worst"],
                rows,
            )
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
