"""`userkind watch`."""

from __future__ import annotations

import json
import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from userkind.cli.inputs import OPTIONS, Answering, model_options, show
from userkind.cli.report import naming_option

if TYPE_CHECKING:
    from userkind.campaign.live import Running

_CLEAR_BELOW, _NO_WRAP, _WRAP = "\x1b[J", "\x1b[?7l", "\x1b[?7h"


@click.command("watch")
@click.argument("source", type=click.Choice(["bluesky", "mastodon", "-"], case_sensitive=False))
@click.option(
    "--hashtag", "hashtags", multiple=True, metavar="TAG", help="One to follow. Repeatable."
)
@click.option(
    "--save",
    required=True,
    metavar="FILE.jsonl",
    help="Append what is seen here, and resume from it.",
)
@click.option(
    "--server", metavar="HOST", help="The Mastodon server, or another Jetstream instance."
)
@click.option("--profiles", metavar="HOST", help="Another AppView, for Bluesky's profiles.")
@OPTIONS["campaign"]
@OPTIONS["columns"]
@OPTIONS["rows"]
@model_options
@click.option("-o", "--output", "page", metavar="FILE.html", help="Keep the report fresh here.")
@click.option(
    "--every",
    type=click.IntRange(1),
    default=30,
    metavar="SECONDS",
    help="How often. 30 by default.",
)
@naming_option
@click.option("--for", "seconds", type=click.FloatRange(0), metavar="SECONDS", help="Then stop.")
@click.option("--json", "as_json", is_flag=True, help="Print each update as a line of JSON.")
def command(answering: Answering, as_json: bool, **arguments: Any) -> None:
    """Follow a campaign live on Bluesky or Mastodon, or as JSON Lines on standard input (-).

    Mastodon's stream needs an access token in MASTODON_TOKEN. Stop with Ctrl-C.
    """
    from userkind.campaign.live import watch

    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    in_place = sys.stdout.isatty() and not as_json
    shown = _as_json if as_json else _as_tables if in_place else _as_line
    report = watch(model=answering.load(), on_update=shown, **answering.options, **arguments)
    if report is None:
        click.echo("Nobody has taken part yet.", err=True)
    elif as_json:
        show(
            json.dumps({name: getattr(report, name) for name in ("totals", "targets", "estimates")})
        )
    else:
        show(f"{_CLEAR_BELOW * in_place}\n{report}")


def _as_json(running: Running) -> None:
    show(json.dumps(running.to_dict()))


def _as_line(running: Running) -> None:
    parts = [", ".join(f"{n:,} {name}" for name, n in running.totals.items() if n is not None)]
    for estimates in running.estimates.values() if running.totals["accounts"] else ():
        shares = estimates["corrected"].items()
        parts.append(", ".join(f"{kind} {row['accounts']:.0%}" for kind, row in shares))
    show(" | ".join(parts))


def _as_tables(running: Running) -> None:
    """The cursor goes back to the top, so the next tables, or a warning, replace these."""
    from userkind.campaign.terminal import tables

    text = "\n\n".join(tables(running.totals, running.targets, running.estimates))
    lines = text.count("\n") + 2
    show(f"{_CLEAR_BELOW}{_NO_WRAP}\n\n{text}{_WRAP}\x1b[{lines + 1}F")
