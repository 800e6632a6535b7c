"""`userkind inspect`."""

import json

import click

from userkind.cli.inputs import Inputs, input_options, show


@click.command("inspect")
@input_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
def command(inputs: Inputs, as_json: bool) -> None:
    """Show what is read from FILE...: format, columns and counts."""
    from userkind.readers import Inspection

    found = Inspection(inputs.read())
    show(json.dumps(found.to_dict(), indent=2) if as_json else found)
