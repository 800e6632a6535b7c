"""Large files, made from real profiles and posts under new ids and handles."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
import workload
from openpyxl import Workbook

import userkind

_AT_ONCE = 500_000


def posts(data: Path, count: int, accounts: int) -> Iterator[pl.DataFrame]:
    """Each account's posts are spread over the whole. A quarter are reposts of earlier posts, and
    a quarter address another account, most often one of a few.
    """
    profiles = workload.profiles(data).drop("handle")
    texts = workload.crowdflower(data)["text"].drop_nulls().str.replace_all("@", "")
    random = np.random.default_rng(0)
    for start in range(0, count, _AT_ONCE):
        number = np.arange(start, min(start + _AT_ONCE, count))
        cited = (number * random.random(len(number)) ** 3).astype(int) // 4 * 4
        author, other = (pl.Series(n * 7919 % accounts) for n in (number, cited))
        is_repost, is_mention = (pl.Series(number % 4 == n) for n in (1, 2))
        words = texts.gather(np.where(is_repost, cited, number) % len(texts))
        opening = pl.when(is_repost).then(pl.format("RT @user{}: ", other))
        opening = opening.when(is_mention).then(pl.format("@user{} ", other)).otherwise(pl.lit(""))
        yield profiles[author % len(profiles)].with_columns(
            tweet_id=pl.Series(number + 10**18),
            user_id=author + 10**8,
            handle=pl.format("user{}", author),
            created_at=datetime(2024, 1, 1)
            + pl.duration(seconds=pl.Series(number * 10**7 // count)),
            text=opening + words,
            retweet_count=pl.Series(number % 7),
            retweeted_id=pl.when(is_repost).then(pl.Series(cited + 10**18)),
            retweeted_user_id=pl.when(is_repost).then(other + 10**8),
        )


def write_posts(data: Path, folder: Path, count: int, accounts: int) -> Path:
    """As a folder of CSV files."""
    folder.mkdir()
    for number, frame in enumerate(posts(data, count, accounts)):
        frame.write_csv(folder / f"{number:03}.csv")
    return folder


def write_tweets(data: Path, path: Path, count: int, accounts: int) -> Path:
    """A real v1.1 stream's records, of about 6 kB each."""
    lines = (data / "campaigns/keto-stream.txt").read_text("utf-8").split("\n")
    real = [tweet for line in lines if line.strip() and "user" in (tweet := json.loads(line))]
    mark = "@@@"  # stands for the numbers, so that no record is encoded twice
    shapes = []
    for tweet in real:
        own = {"id_str": mark, "user": tweet["user"] | {"id_str": mark}}
        shapes.append(
            json.dumps(own | {k: v for k, v in tweet.items() if k not in own}).split(mark, 2)
        )
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            first, second, third = shapes[number % len(shapes)]
            file.write(f"{first}{number + 1}{second}{number * 7919 % accounts + 1}{third}\n")
    return path


def write_platform(data: Path, sample: str, accounts: int, path: Path) -> None:
    """JSON Lines with a post for each account: a sample's records, under new authors' ids."""
    text = (data / sample).read_text("utf-8")
    lines = [line for line in text.split("\n") if line.strip()]
    records = json.loads(text) if sample.endswith(".json") else map(json.loads, lines)
    shapes = []
    for record in islice(records["posts"] if isinstance(records, dict) else records, 40):
        with suppress(userkind.UserkindError):  # a like, or a notice
            shapes.append(json.dumps(record).split(userkind.read([record]).values("id")[0]))
    with path.open("w", encoding="utf-8") as file:
        for number in range(accounts):
            print(str(number + 10**8).join(shapes[number % len(shapes)]), file=file)


def write_workbook(frame: pl.DataFrame, path: Path) -> None:
    sheet = (book := Workbook(write_only=True)).create_sheet()
    cells = frame.with_columns(pl.col(pl.String).str.replace_all(r"[\x00-\x1f]|^=", " "))
    for row in (cells.columns, *cells.iter_rows()):
        sheet.append(row)
    book.save(path)
