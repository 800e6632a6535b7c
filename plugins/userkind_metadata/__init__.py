"""An account's counts, and the shape of its handle, bio and post."""

import numpy as np

from userkind.plugin import Dense, Extractor, Graph, Kind, Settings, Tensor, Text, hookimpl

_COUNTS = ("follower_count", "following_count", "post_count", "likes_given")
# Past these, an account is simply large: a linear head would otherwise extrapolate without end.
_CEILINGS = dict(zip(_COUNTS, (1e7, 2e5, 1e6, 5e5), strict=True))


class Metadata(Extractor):
    """Followers, posts and likes on a log scale, and the shape of the handle, bio and post."""

    name = "metadata"

    class Options(Settings):
        shapes: bool = True
        verified: bool = False
        """Off because the badge, which once marked notable accounts, is now for sale."""

    @property
    def fields(self) -> tuple[str, ...]:
        shapes = ("handle", "description", "text") if self.options.shapes else ()
        return (*_COUNTS, *shapes, *(["verified"] if self.options.verified else []))

    @property
    def output(self) -> Dense:  # type: ignore[override]
        return Dense(columns=tuple(name for part in self._parts(Graph()) for name in part[0]))

    def graph(self, g: Graph) -> Tensor:
        blocks = [
            g.columns(list(columns.values())).where(present.reshape(-1, 1), np.nan)
            for columns, present in self._parts(g)
        ]
        return g.concat(blocks, axis=1)

    def _parts(self, g: Graph) -> list[tuple[dict[str, Tensor], Tensor]]:
        """Groups of columns, each with the accounts that have them."""
        known = {field: g.number(field) > -0.5 for field in _COUNTS}
        logs = {f: g.number(f).apply("Clip", 0, _CEILINGS[f]).log1p() for f in _COUNTS}
        parts = [
            ({field: log, f"{field}_squared": log * log, f"{field}_zero": log < 0.5}, known[field])
            for field, log in logs.items()
        ]
        for one, other in (_COUNTS[:2], _COUNTS[2:]):
            parts.append(
                ({f"{one}_by_{other}": logs[one] * logs[other]}, known[one] & known[other])
            )
        if self.options.verified:
            parts.append(({"verified": g.number("verified")}, g.number("verified") > -0.5))
        if self.options.shapes:
            parts.append(_handle_shape(Text.of(g, "handle")))
            parts += [_text_shape(field, Text.of(g, field)) for field in ("description", "text")]
        return parts


def _handle_shape(handle: Text) -> tuple[dict[str, Tensor], Tensor]:
    rows, upper = handle.rows, handle.is_a(Kind.UPPER)
    columns = {
        "handle_length": rows.lengths.apply("Min", 16),
        "handle_digits": rows.sum(handle.is_a(Kind.DIGIT)).log1p(),
        "handle_capitals": rows.sum(upper).log1p(),
        "handle_underscores": rows.sum(handle.matches("_")).log1p(),
        "handle_starts_upper": upper.take(rows.ends - rows.lengths + 1),
    }
    return columns, handle.present


def _text_shape(field: str, text: Text) -> tuple[dict[str, Tensor], Tensor]:
    # Training posts and bios are short; a long one should not look unlike any of them.
    lengths = text.rows.lengths.astype(np.float32)
    columns = {
        f"{field}_length": lengths.apply("Min", 160).log1p(),
        f"{field}_capitals": (
            text.rows.sum(text.is_a(Kind.UPPER)).astype(np.float32) / lengths
        ).apply("Sqrt"),
    }
    return columns, text.present


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Metadata]
