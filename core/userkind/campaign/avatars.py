"""`fetch_avatars`: accounts' profile pictures, as a folder that a later run carries on."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from userkind.assets import checksum
from userkind.campaign.downloads import download
from userkind.campaign.event_loop import run_to_end
from userkind.errors import UserkindError
from userkind.fields import WEB_ADDRESS, is_default_picture
from userkind.files import PathLike, written_whole
from userkind.inference.output import write
from userkind.progress import progress
from userkind.readers import Dataset, read
from userkind.readers.summary import counted

TABLE = "avatars.csv"
_COLUMNS = ("id", "platform", "handle", "image", "problem")

log = logging.getLogger("userkind")


def fetch_avatars(data: Any, folder: PathLike, *, allow_private: bool = False) -> pl.DataFrame:
    """Download the picture of each account whose `image` is a web address, unless it is there.

    Returns, and writes as avatars.csv, each account's file in `folder` or the problem with it.
    Only public hosts are contacted, unless `allow_private`.
    """
    accounts = (data if isinstance(data, Dataset) else read(data)).to_polars()
    accounts = accounts.filter(pl.col("image").str.contains(WEB_ADDRESS))
    if accounts.is_empty():
        raise UserkindError("No account has a picture's web address. See `userkind inspect`.")
    if not accounts["id"].count() and not accounts["handle"].count():
        raise UserkindError("No account has an id or a handle to join its picture by. Add either.")
    home = Path(folder)
    _check_table(home / TABLE)
    home.mkdir(parents=True, exist_ok=True)
    # Named by the address's hash: nothing in the data chooses a path.
    stems = {address: checksum(address.encode())[:32] for address in accounts["image"]}
    held = {file.stem: file.name for file in home.iterdir()}

    def keep(address: str, suffix: str, picture: bytes) -> None:
        with written_whole(home / (name := stems[address] + suffix)) as draft:
            draft.write_bytes(picture)
        held[stems[address]] = name

    defaults = dict.fromkeys(filter(is_default_picture, stems), "is the platform's default")
    stems = {address: stem for address, stem in stems.items() if address not in defaults}
    missing = [address for address, stem in stems.items() if stem not in held]
    failures = run_to_end(download(progress(missing, "Fetching"), keep, allow_private))

    problems = defaults | failures
    table = accounts.with_columns(
        image=pl.Series([held.get(stems.get(a, "")) for a in accounts["image"]], dtype=pl.String),
        problem=pl.Series([problems.get(a) for a in accounts["image"]], dtype=pl.String),
    ).select(_COLUMNS)
    write(table, home / TABLE)
    fetched, earlier = len(missing) - len(failures), len(stems) - len(missing)
    log.info("Fetched %s, and had %s already.", counted(fetched, "picture"), f"{earlier:,}")
    for problem, count in Counter(problems.values()).most_common():
        log.warning("Not fetched: %s, where each %s.", counted(count, "picture"), problem)
    return table


def _check_table(table: Path) -> None:
    if table.exists():
        with table.open("rb") as file:
            if file.readline().strip() != ",".join(_COLUMNS).encode():
                raise UserkindError(f"{table} is not an earlier run's. Choose another folder.")
