"""The `userkind` command, which loads only the subcommand that is asked for."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from userkind.errors import UserkindError

COMMANDS = (
    *("predict", "report", "watch", "inspect", "init", "label", "train", "evaluate"),
    *("export", "serve", "fetch-avatars", "plugins"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"userkind.cli.{cmd_name}".replace("-", "_")).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (UserkindError, OSError) as error:
            try:
                sys.stdout.flush()
            except OSError:  # or Python tries again as it exits, and prints that failure too
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="userkind")
def main() -> None:
    """Tell who takes part in a social-media campaign."""
    # Searching the libraries' objects for garbage, on the way in and out, is much of a small job.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("userkind")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler(sys.stderr)]
