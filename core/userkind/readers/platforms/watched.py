"""The file that `userkind watch` keeps: activity from any platform, and how far it has come."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

from userkind.plugin import Activity, Reader


class Place(Struct):
    """Where to go on from. A `source` is a service, or one Mastodon server."""

    source: str
    hashtags: list[str]
    cursors: dict[str, str]
    keywords: list[str] = []


class Line(Struct, omit_defaults=True, gc=False):
    userkind_watch: Literal[1]  # the version of the format
    activity: Activity | None = None
    place: Place | None = None


class Watched(Reader):
    """What `userkind watch` saved."""

    name = "userkind-watch"
    platform = "unknown"  # of a table's rows
    shape = Line

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return "userkind_watch" in record

    def read(self, record: Line) -> Iterator[Activity]:
        if record.activity:
            yield record.activity
