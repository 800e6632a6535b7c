"""`userkind fetch-avatars`."""

from pathlib import Path

import click

from userkind.cli.inputs import Inputs, input_options
from userkind.files import check_output


@click.command("fetch-avatars")
@input_options
@click.option("--allow-private", is_flag=True, help="Also contact hosts on private networks.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder for the pictures.")
def command(inputs: Inputs, allow_private: bool, output: str) -> None:
    """Download the profile pictures of the accounts in FILE... Run it again to go on."""
    from userkind.campaign.avatars import TABLE, fetch_avatars

    check_output(Path(output, TABLE), inputs.paths)
    table = fetch_avatars(inputs.read(), output, allow_private=allow_private)
    if not table["image"].count():
        raise click.ClickException("No picture could be fetched.")
