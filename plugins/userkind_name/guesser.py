"""The name database of the `classic` recipe."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np
from pydantic import BaseModel, ConfigDict

from userkind.plugin import Array, Dense, Extractor, needing

_COLUMNS = {"female": 0, "mostly_female": 0, "male": 1, "mostly_male": 1, "andy": 2}
_WORD = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Guesser(Extractor):
    """Whether gender-guesser lists the first word of the name as female, male or unisex."""

    name = "guesser"
    output = Dense(columns=("female", "male", "unisex"))

    class Input(BaseModel):
        model_config = ConfigDict(coerce_numbers_to_str=True)

        name: str | None = None
        handle: str | None = None

    def transform(self, rows: Sequence[Any]) -> Array:
        """A handle stands in for a missing name, cut where its capitals start a word."""
        names = (normalize("NFKC", row.name or _HUMP.sub(" ", row.handle)) for row in rows)
        firsts = (word[0] if (word := _WORD.search(name)) else "" for name in names)
        found = [_COLUMNS.get(_detector().get_gender(first), 3) for first in firsts]
        return np.eye(4, 3, dtype=np.float32)[found]


@cache
def _detector() -> Any:
    with needing("guesser", "The extractor guesser"):
        from gender_guesser.detector import Detector
    return Detector(case_sensitive=False)
