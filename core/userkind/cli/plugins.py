"""`userkind plugins`."""

import json
import sys
from typing import Any

import click

from userkind.cli.inputs import asset_option, show
from userkind.cli.recipes import settings_of


@click.group("plugins")
def command() -> None:
    """List, check and start extractors, readers and heads."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def list_plugins(as_json: bool) -> None:
    """List each plugin with its package, inputs, width and state."""
    from tabulate import tabulate

    from userkind.inventory import plugins

    rows = plugins()
    if as_json:
        show(json.dumps(rows, indent=2))
        return
    table = [{**row, "inputs": ", ".join(row["inputs"])} for row in rows]
    show(tabulate(table, "keys", maxcolwidths=[None] * 4 + [28, None, 36]))


@command.command("check")
@click.argument("name")
@click.option(
    "--set",
    "options",
    multiple=True,
    metavar="KEY=VALUE",
    callback=settings_of,
    help="One of the plugin's options. Repeatable.",
)
@asset_option
def check_plugin(name: str, options: dict[str, Any], assets: dict[str, str]) -> None:
    """Try an installed plugin against the contract, on made-up accounts."""
    from userkind.checks import CheckFailed, checks_of

    failed = False
    for place, check in enumerate(checks_of(name, options, assets)):
        try:
            show(f"ok      {check}" + (f": {note}" if (note := check()) else ""))
        except CheckFailed as failure:
            show(f"FAILED  {check}: {failure}")
            failed = True
            if place == 0:
                show("The other checks build on this one, and were not run.")
                break
    sys.exit(failed)


@command.command("new")
@click.argument("name")
def new(name: str) -> None:
    """Write a working plugin in the folder userkind-NAME."""
    from userkind.scaffold import new_plugin

    steps = f'pip install -e "./{new_plugin(name)}[test]" && userkind plugins check {name}'
    click.echo(f"Wrote userkind-{name}. Next: {steps}", err=True)
