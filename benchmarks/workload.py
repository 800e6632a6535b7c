"""The accounts that are timed."""

from pathlib import Path

import numpy as np
import polars as pl

import userkind

CROWDFLOWER = "crowdflower/accounts.csv.gz"
HUMANIZR = "humanizr/accounts.csv.gz"
CLIMATE = "campaigns/climate.csv"
CROWDFLOWER_FIELDS = ("handle", "description", "location", "text", "post_count", "likes_given")
BATCH = 40_000


def crowdflower(data: Path) -> pl.DataFrame:
    """Labelled accounts with one post, and no display name."""
    accounts = userkind.read(data / CROWDFLOWER).to_polars()
    return accounts.select(*CROWDFLOWER_FIELDS, "user_type", pl.col("fold").cast(int))


def portraits(data: Path) -> pl.DataFrame:
    """Each portrait of a member of Congress, once."""
    labels = pl.read_csv(data / "congress/labels.csv", infer_schema=False)
    people = labels.filter(pl.col("user_type").is_in(["female", "male"])).drop_nulls("image")
    distinct = people.unique("image", keep="first", maintain_order=True)
    return distinct.select("user_type", "fold", image=f"{data}/congress/" + pl.col("image"))


def profiles(data: Path) -> pl.DataFrame:
    """Full profiles, with no post."""
    accounts = userkind.read(data / HUMANIZR).to_polars()
    counts = ("follower_count", "following_count", "post_count", "likes_given")
    return accounts.select("handle", "name", "description", "location", *counts)


def profiles_with_posts(data: Path, size: int) -> pl.DataFrame:
    """Full profiles, each with some other account's post."""
    return drawn(profiles(data), size).with_columns(drawn(crowdflower(data), size)["text"])


def distinct(accounts: pl.DataFrame) -> pl.DataFrame:
    """Each row with an id and a handle of its own, so that reading a file merges none."""
    number = pl.int_range(1, pl.len() + 1).cast(str)
    return accounts.with_columns(pl.col("handle") + "_" + number, user_id=number)


def drawn(accounts: pl.DataFrame, size: int = BATCH) -> pl.DataFrame:
    """The accounts in a fixed random order, which starts again until there are `size`."""
    return accounts[np.resize(np.random.default_rng(0).permutation(len(accounts)), size)]


CONGRESS_TARGETS = ["party", "account_type"]
CONGRESS_START = "2020-10-01"  # a date leaves out the accounts that have only a profile


def congress_files(data: Path) -> list[Path]:
    return [data / "congress" / n for n in ("posts.jsonl.gz", "profiles.json.gz", "labels.csv")]


def congress(data: Path) -> "userkind.Dataset":
    """The accounts that have posts."""
    *files, labels = congress_files(data)
    return userkind.read(files, labels=labels, since=CONGRESS_START)
