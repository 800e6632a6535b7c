"""The words of a whole timeline, or whom an account mentions, as a bag of hashes."""

from collections import Counter
from collections.abc import Sequence
from math import hypot, log
from typing import Any
from zlib import crc32

from pydantic import Field

from userkind.plugin import Context, Extractor, Settings, Sparse, one_field, texts_of, tokens


class Terms(Extractor):
    """Hashed words of a text field or of `posts`, or the names in `mentioned`."""

    name = "terms"

    class Options(Settings):
        field: str = "posts"
        max_posts: int = Field(default=300, ge=1, le=10_000)
        bits: int = Field(default=18, ge=8, le=22, description="There are 2**bits buckets.")

    def __init__(self, options: Any, context: Context) -> None:
        super().__init__(options, context)
        self.Input = one_field(options.field, list[str] if options.field == "mentioned" else str)
        self.output = Sparse(width=2**options.bits)
        self.max_posts = options.max_posts

    def transform(self, rows: Sequence[Any]) -> list[dict[int, float]]:
        return [self._weights(row) for row in rows]

    def _weights(self, row: Any) -> dict[int, float]:
        """Log counts at a length of 1, so that no pet word or long timeline weighs much."""
        field, width = self.options.field, self.output.width
        counts = Counter(
            row.mentioned if field == "mentioned" else tokens("\n".join(texts_of(row, field)))
        )
        weights = {crc32(t.encode(errors="replace")) % width: 1 + log(n) for t, n in counts.items()}
        length = hypot(*weights.values())
        return {index: weight / length for index, weight in weights.items()}
