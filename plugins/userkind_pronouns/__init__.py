"""The pronouns that an account states for itself."""

import numpy as np
from pydantic import BaseModel

from userkind.plugin import Dense, Extractor, Graph, Tensor, Text, Tokens, hookimpl
from userkind_pronouns.phrases import LONGEST, Is, counted_phrases, words

# One integer carries four counts, so that a single sum finds them all.
_SPAN = 2**15
_UNITS = {Is.SHE: 1, Is.HE: _SPAN, Is.OTHER: _SPAN**2, Is.NONBINARY: _SPAN**3}


class Pronouns(Extractor):
    """Stated pronouns, for a recipe's rule. At most one column is 1."""

    name = "pronouns"
    output = Dense(columns=("she", "he", "other", "nonbinary"), fill="zeros")

    class Input(BaseModel):
        name: str | None = None
        description: str | None = None
        location: str | None = None
        pronouns: str | None = None

    def graph(self, g: Graph) -> Tensor:
        # In the field that is meant for them, a bare "she" is a statement.
        bare = {key: _counts(kind) for key, kind in words().items() if kind & Is.SUBJECT}
        bare |= {key: _counts(Is.OTHER) for key, kind in words().items() if kind & Is.ALL}
        own = Text.of(g, "pronouns").words
        counts = _in_phrases(Text.of(g, *self.fields).words) + own.rows.sum(own.values.lookup(bare))
        found = ((counts.reshape(-1, 1) / list(_UNITS.values())) & (_SPAN - 1)).apply("Min", 1)
        verdicts = g.constant([_verdict(Is(stated)) for stated in range(16)], np.float32)
        return verdicts.apply("Gather", found @ list(_UNITS))


def _in_phrases(text: Tokens) -> Tensor:
    """For each account, the counts of all the phrases in its fields."""
    # A phrase is a number with a digit for each word. Any other word is 1, so no digit is 0.
    digits = {kind: digit for digit, kind in enumerate(sorted(set(words().values())), start=2)}
    base = len(digits) + 2
    table = {
        sum(digits[kind] * base**back for back, kind in enumerate(phrase[::-1])): n
        * _counts(stated)
        for phrase, stated, n in counted_phrases()
    }
    word = text.values.lookup({key: digits[kind] for key, kind in words().items()}, default=1)
    endings = [word]
    for _ in range(LONGEST - 1):
        endings.append(endings[-1].shift(1, fill=1) * base + word)
    found = word.graph.concat(endings).lookup(table).reshape(len(endings), -1).sum(0).reshape(-1)
    return text.rows.sum(found).reshape(len(text.fields), -1).sum(0)


def _counts(stated: Is) -> int:
    return sum(unit for kind, unit in _UNITS.items() if kind & stated)


def _verdict(stated: Is) -> list[bool]:
    plain = [stated == Is.SHE, stated == Is.HE]
    return [*plain, bool(stated & Is.PRONOUN) and not any(plain), stated == Is.NONBINARY]


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Pronouns]
