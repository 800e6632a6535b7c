"""When an account posts, as a modality for userkind."""

from collections.abc import Sequence
from datetime import UTC, timedelta

import numpy as np
from pydantic import BaseModel, Field

from userkind.plugin import Array, Dense, Extractor, Post, hookimpl

userkind_contract = 1

HOURS = tuple(f"hour_{hour}" for hour in range(24))
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Rhythm(Extractor):
    """The share of an account's posts in each hour and on each weekday, in its own time."""

    name = "rhythm"
    output = Dense(columns=HOURS + DAYS)
    max_posts = 200

    class Input(BaseModel):
        posts: list[Post]
        utc_hours: float = Field(default=0, ge=-12, le=14, examples=[-5, 0, 5.5])

    def knows(self, row: Input) -> bool:
        return any(post.time for post in row.posts)

    def transform(self, rows: Sequence[Input]) -> Array:
        counts = np.zeros((len(rows), self.output.width), np.float32)
        for own, row in zip(counts, rows, strict=True):
            times = [post.time.astimezone(UTC) for post in row.posts if post.time]
            for time in times:
                local = time + timedelta(hours=row.utc_hours)
                own[[local.hour, len(HOURS) + local.weekday()]] += 1 / len(times)
        return counts


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Rhythm]
