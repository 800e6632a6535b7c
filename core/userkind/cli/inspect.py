"""`userkind inspect`."""

import json
from typing import Any

import click

from userkind.cli.inputs import Inputs, input_options, scale_options, show


@click.command("inspect")
@input_options
@scale_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
def command(inputs: Inputs, where: dict[str, Any], as_json: bool) -> None:
    """Show what is read from FILE...: format, columns and counts."""
    from userkind.readers import Inspection

    with inputs.scan(**where) as archive:
        found = Inspection(archive)
    show(json.dumps(found.to_dict(), indent=2) if as_json else found)
