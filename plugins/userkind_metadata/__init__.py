"""An account's counts, and the shape of its handle, bio and post."""

from collections.abc import Iterable

import numpy as np

from userkind.plugin import Dense, Extractor, Graph, Kind, Settings, Tensor, Text, hookimpl

# Past these, an account is simply large: a linear head would otherwise extrapolate without end.
_CEILINGS = {"follower_count": 1e7, "post_count": 1e6, "following_count": 2e5, "likes_given": 5e5}
_COUNT_COLUMNS = (
    *(f"{field}{form}" for form in ("", "_squared", "_tiny") for field in _CEILINGS),
    *("followers_by_following", "posts_by_likes"),
)
_TEXTS = ("handle", "description", "text")
_SHAPES = ("length", "capitals", "digits", "symbols", "starts_upper")
_LONGEST = 160  # training posts and bios are short, and a long one should not look unlike them all


class Metadata(Extractor):
    """Followers, posts and likes on a log scale, and the shape of the handle, bio and post."""

    name = "metadata"

    class Options(Settings):
        shapes: bool = True
        verified: bool = False
        """Off because the badge, which once marked notable accounts, is now for sale."""

    @property
    def fields(self) -> tuple[str, ...]:
        return (*_CEILINGS, *_TEXTS * self.options.shapes, *["verified"] * self.options.verified)

    @property
    def output(self) -> Dense:  # type: ignore[override]
        shapes = [f"{field}_{shape}" for shape in _SHAPES for field in _TEXTS] * self.options.shapes
        return Dense(columns=(*_COUNT_COLUMNS, *shapes, *["verified"] * self.options.verified))

    def graph(self, g: Graph) -> Tensor:
        blocks = _counts(g)
        if self.options.shapes:
            blocks.append(_shapes(Text.of(g, *_TEXTS)))
        if self.options.verified:
            blocks.append(g.number("verified").reshape(-1, 1))
        return g.concat(blocks, axis=1)


def _known(g: Graph, fields: Iterable[str], ceilings: object = np.inf) -> Tensor:
    counts = g.stack([g.number(field) for field in fields]).transpose()
    known = counts > -0.5  # some collectors write -1 for a count that they lack
    return counts.apply("Min", ceilings).where(known, np.nan)


def _counts(g: Graph) -> list[Tensor]:
    capped = _known(g, _CEILINGS, list(_CEILINGS.values()))
    logs = capped.log1p()
    pairs = logs.select([0, 1]) * logs.select([2, 3])
    return [logs, logs * logs, (capped + 1).apply("Reciprocal"), pairs]


def _shapes(text: Text) -> Tensor:
    rows, upper = text.rows, text.is_a(Kind.UPPER)
    lengths = rows.lengths.astype(np.float32)
    shares = (
        (rows.sum(text.is_a(kind)) / lengths).apply("Sqrt")
        for kind in (Kind.UPPER, Kind.DIGIT, Kind.SYMBOL)
    )
    starts_upper = upper.take(rows.ends.shift(1, fill=-1) + 1)
    return text.matrix([lengths.apply("Min", _LONGEST).apply("Log"), *shares, starts_upper])


class Counts(Extractor):
    """Followers, followed accounts and posts on a log scale, and the badge."""

    name = "counts"
    fields = ("follower_count", "following_count", "post_count", "verified")
    output = Dense(columns=fields)

    def graph(self, g: Graph) -> Tensor:
        return _known(g, self.fields).log1p()


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Metadata, Counts]
