"""`userkind serve`."""

import click

from userkind.cli.inputs import asset_option, device_option, folder_option
from userkind.errors import needing


@click.command("serve")
@folder_option
@asset_option
@device_option
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1. Any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="Default: 8000.")
@click.option(
    "--token",
    envvar="USERKIND_TOKEN",
    help="What callers must send as a bearer token. Better set as USERKIND_TOKEN.",
)
def command(
    folder: str | None, assets: dict[str, str], device: str, host: str, port: int, token: str | None
) -> None:
    """Answer POST /predict over HTTP."""
    from userkind.inference import load

    with needing("serve", "Serving"):
        from userkind.serve.listening import serve

    serve(load(folder, assets, device), host, port, token)
