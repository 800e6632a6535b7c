"""`userkind plugins`."""

import json

import click

from userkind.cli.inputs import show


@click.group("plugins")
def command() -> None:
    """See the installed extractors, readers and heads."""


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
