"""What the commands share: the arguments that choose the input and the model, and printing."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from userkind.devices import CHOICES

if TYPE_CHECKING:
    from userkind.inference import Model
    from userkind.readers import Archive, Dataset


@dataclass(frozen=True)
class Inputs:
    """The files to read, and the arguments of `userkind.read` to read them with."""

    files: tuple[str, ...]
    options: dict[str, Any]

    @property
    def paths(self) -> list[str]:
        """Every file that is read, which no output may replace."""
        named = [
            *self.files,
            *(self.options["labels"] or ()),
            *filter(None, [self.options["campaign"]]),
        ]
        return ["/dev/stdin" if path == "-" else path for path in named]

    def read(self) -> Dataset:
        from userkind.readers import read

        return read(self.files, **self.options)

    def scan(self, **where: Any) -> AbstractContextManager[Archive]:
        from userkind.readers import scan

        return scan(self.files, **self.options, **where)


def show(result: object) -> None:
    """Print in UTF-8: the code page of a redirected stdout may lack a name's letters."""
    click.echo(str(result).encode(errors="replace"))


def pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f'"{pair}" is not {option.metavar}.')
    return dict(pair.split("=", 1) for pair in given)


OPTIONS = {
    "columns": click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=HEADER",
        callback=pairs,
        help="The column that holds a field, where its name is not recognised. Repeatable.",
    ),
    "rows": click.option(
        "--rows",
        type=click.Choice(["posts", "accounts"], case_sensitive=False),
        help="What each row of a table is. By default, told from its columns.",
    ),
    "labels": click.option(
        "--labels",
        multiple=True,
        metavar="FILE",
        callback=lambda _, __, given: given or None,
        help="A table to join to the accounts by id or handle. Repeatable.",
    ),
    "campaign": click.option(
        "--campaign", metavar="FILE", help="A campaign file from `init`: only its posts count."
    ),
    "hashtags": click.option(
        "--hashtag",
        "hashtags",
        multiple=True,
        metavar="TAG",
        help="Only posts with this hashtag. Repeat it for any of several.",
    ),
    "since": click.option("--since", metavar="DATE", help="Only posts from this day on (UTC)."),
    "until": click.option("--until", metavar="DATE", help="Only posts up to this day's end (UTC)."),
    "langs": click.option(
        "--lang",
        "langs",
        multiple=True,
        metavar="CODE",
        help="Only posts in this language, such as en. Repeatable.",
    ),
    "strict": click.option(
        "--strict", is_flag=True, help="Stop at a broken record instead of skipping it."
    ),
}


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add FILE... and the options for reading, and pass them to `command` as `inputs`."""

    @functools.wraps(command)
    def with_inputs(files: tuple[str, ...], **arguments: Any) -> None:
        if not files and (not sys.stdin or sys.stdin.isatty()):
            raise click.UsageError("Name a file to read, or pipe one in.")
        options = {name: arguments.pop(name) for name in OPTIONS}
        command(inputs=Inputs(files or ("-",), options), **arguments)

    decorated: Callable[..., None] = with_inputs
    for option in reversed(OPTIONS.values()):
        decorated = option(decorated)
    return click.argument("files", nargs=-1, metavar="FILE...")(decorated)


def scale_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for where the work is done, and pass them to `command` as `where`."""

    @functools.wraps(command)
    def with_place(**arguments: Any) -> None:
        where = {name: arguments.pop(name) for name in ("workers", "scheduler", "work_dir")}
        command(where=where, **arguments)

    workers = click.option(
        "--workers",
        type=click.IntRange(1),
        metavar="N",
        help="Start N Dask workers on this machine.",
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Use your own Dask cluster.")
    work_dir = click.option(
        "--work-dir",
        type=click.Path(file_okay=False),
        metavar="DIR",
        help="Keep the run's parts here, not in the cache. Every worker must see it.",
    )
    return workers(scheduler(work_dir(with_place)))


folder_option = click.option(
    "--model", "folder", metavar="DIR", help="A trained model or an exported file, not the default."
)
asset_option = click.option(
    "--asset",
    "assets",
    multiple=True,
    metavar="NAME=PATH",
    callback=pairs,
    help="A file for an extractor, as in liwc=mine.dic. Repeatable.",
)
device_option = click.option(
    "--device",
    type=click.Choice(CHOICES, case_sensitive=False),
    default="auto",
    help="Where networks run. auto, the default, takes a GPU if one works.",
)


@dataclass(frozen=True)
class Answering:
    """The model to load, and the `options` that say how it answers."""

    folder: str | None
    assets: dict[str, str]
    device: str
    options: dict[str, Any]

    def load(self) -> Model:
        from userkind.inference import load

        return load(self.folder, self.assets, self.device)


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for the model and its answers, and pass them to `command` as `answering`."""

    @functools.wraps(command)
    def with_model(folder: str | None, assets: dict[str, str], device: str, **others: Any) -> None:
        options = {name: others.pop(name) for name in ("coarse", "min_confidence")}
        command(answering=Answering(folder, assets, device, options), **others)

    coarse = click.option(
        "--coarse", is_flag=True, help="Give parent classes only: individual for female and male."
    )
    min_confidence = click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        default=0.0,
        metavar="0..1",
        help="Below this, answer with the parent class, and then with unknown.",
    )
    return folder_option(asset_option(device_option(coarse(min_confidence(with_model)))))
