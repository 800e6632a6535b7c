"""Mastodon: a server's stream of some hashtags, and their timelines for whatever it has missed."""

import asyncio
from typing import Any

import aiohttp
import msgspec

from userkind.campaign.live.following import Following
from userkind.campaign.live.patience import Service, address
from userkind.errors import UserkindError
from userkind.plugin import Activity
from userkind.readers.platforms.mastodon import Statuses
from userkind.readers.summary import log

_A_PAGE = 40
_POLLING = 5  # seconds for each hashtag; a server allows a request a second


class _Event(msgspec.Struct):
    event: str = ""
    payload: str = ""
    stream: list[str] = []
    error: str | None = None


class Mastodon:
    def __init__(
        self, following: Following, session: aiohttp.ClientSession, server: str, token: str | None
    ) -> None:
        self._following, self._session, self._token = following, session, token
        self._api = Service(session, address(server, "https"), token)
        self._tags = following.journal.place.hashtags
        self._cursors = following.journal.place.cursors

    async def run(self) -> None:
        if self._token:
            stream = await self._streaming_service()
            await stream.listen(lambda: stream.url.with_path("/api/v1/streaming"), self._read)
        log.warning(
            "With no token there is no stream: asking every few seconds, and deletions go unseen."
        )
        while True:
            await self._catch_up()
            await asyncio.sleep(_POLLING * len(self._tags))

    async def _streaming_service(self) -> Service:
        """It may have a host of its own."""
        url = self._api.url.with_path("/api/v2/instance")
        found: Any = await self._api.get(url, dict, passing=(404,))
        for key in ("configuration", "urls", "streaming"):
            found = found.get(key) if isinstance(found, dict) else None
        return Service(self._session, address(str(found or self._api.url), "wss"), self._token)

    async def _read(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        # The stream cannot replay. It is opened first, and waits while the gap is filled.
        for tag in self._tags:
            await socket.send_json({"type": "subscribe", "stream": "hashtag", "tag": tag})
        await self._catch_up()
        while (message := await socket.receive()).type is aiohttp.WSMsgType.TEXT:
            try:
                self._handle(msgspec.json.decode(message.data, type=_Event))
            except (msgspec.DecodeError, RecursionError) as error:
                self._following.skip(f"{error}.")

    def _handle(self, event: _Event) -> None:
        following, platform = self._following, Statuses.platform
        if event.error:
            raise UserkindError(
                f"{self._api.url.host} refused the stream. The token needs read:statuses."
            )
        if event.event in ("update", "status.update"):
            status, tag = self._take(event.payload), "".join(event.stream[1:]).lower()
            if status and event.event == "update" and tag in self._tags:
                self._cursors[tag] = max(self._cursors[tag], status, key=_in_order)
        elif event.event == "delete":
            following.events += 1
            if author := following.journal.author_of(platform, event.payload):
                following.offer(Activity("deletion", author, id=event.payload), platform)

    async def _catch_up(self) -> None:
        """A hashtag that is new to the watch starts with its latest page."""
        for tag in self._tags:
            url = self._api.url.with_path("/api/v1/timelines/tag") / tag % {"limit": _A_PAGE}
            before = None
            # A page may be short with more to come, since the server filters it afterwards.
            while before is None or before != self._cursors[tag]:
                before = self._cursors.get(tag, "")
                page = await self._api.get(
                    url % {"min_id": before} if before else url, list[msgspec.Raw]
                )
                taken = filter(None, [self._take(record) for record in reversed(page or [])])
                self._cursors[tag] = max([before or "0", *taken], key=_in_order)
                if not before:
                    self._following.journal.checkpoint()

    def _take(self, record: str | msgspec.Raw) -> str | None:
        """The status's id, unless it is broken."""
        self._following.events += 1
        try:
            activity: Activity = msgspec.json.decode(record, type=Statuses.shape).activity()
        except (ValueError, RecursionError) as error:
            self._following.skip(f"{error}.")
            return None
        # A status arrives before anyone has seen it, and its counts are never sent again.
        activity.reposts_received = activity.likes_received = None
        # The server also matches other spellings of a hashtag, such as those with accents.
        self._following.keep(activity, Statuses.platform)
        return activity.id


def _in_order(id: str) -> tuple[int, str]:
    return len(id), id
