"""Bluesky: every post from Jetstream, and the profiles of those who take part from the AppView."""

import asyncio
import time
from collections import deque

import aiohttp
import msgspec
from yarl import URL

from userkind.campaign.live.following import Following
from userkind.campaign.live.patience import MAX_MESSAGE, Service
from userkind.plugin import Activity
from userkind.readers.platforms.bluesky import COLLECTIONS, Jetstream, Profiles

JETSTREAM, APPVIEW = "jetstream2.us-east.bsky.network", "public.api.bsky.app"
_REWIND = 5_000_000  # microseconds, since another instance's clock may differ
_A_CALL = 25  # the most that getProfiles takes
_GATHERING = 0.2  # seconds to wait for more accounts to ask about


class _Found(msgspec.Struct):
    profiles: list[msgspec.Raw]


class Bluesky:
    def __init__(self, following: Following, jetstream: Service, appview: Service) -> None:
        self._following, self._jetstream, self._appview = following, jetstream, appview
        journal = following.journal
        self._cursors = journal.place.cursors
        self._wanted = deque(key.split()[1] for key in sorted(journal.members - journal.described))
        following.on_newcomer = lambda activity: self._wanted.append(activity.author.id or "")

    async def run(self) -> None:
        await asyncio.gather(self._jetstream.listen(self._url, self._read), self._describe())

    def _url(self) -> URL:
        url = self._jetstream.url
        query = {"wantedCollections": COLLECTIONS, "maxMessageSizeBytes": MAX_MESSAGE // 2}
        if cursor := self._cursors.get("time_us"):
            query["cursor"] = max(int(cursor) - _REWIND, 1)
        return url.with_path(url.path.rstrip("/") or "/subscribe").with_query(query)  # type: ignore[arg-type]

    async def _read(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        following, reader = self._following, Jetstream()
        decode = msgspec.json.Decoder(reader.shape).decode
        while (message := await socket.receive(60)).type is aiohttp.WSMsgType.TEXT:
            following.events += 1
            try:
                event = decode(message.data)
                activities = list(reader.read(event))
            except (ValueError, IndexError, RecursionError) as error:
                following.skip(f"{error}.")
                continue
            if not self._cursors:  # before anything else, or a crash would lose the start
                self._cursors["time_us"] = str(event.time_us)
                following.journal.checkpoint()
            for activity in activities:
                following.offer(activity, reader.platform)
            self._cursors["time_us"] = str(event.time_us)

    async def _describe(self) -> None:
        """The journal is the cache: an account that is found is never asked about again."""
        while True:
            if len(self._wanted) < _A_CALL:
                await asyncio.sleep(_GATHERING)
            if actors := [self._wanted.popleft() for _ in range(min(_A_CALL, len(self._wanted)))]:
                await self._fetch(actors)

    async def _fetch(self, actors: list[str]) -> None:
        url = self._appview.url.with_path("/xrpc/app.bsky.actor.getProfiles")
        found = await self._appview.get(url.with_query(actors=actors), _Found, passing=(400,))
        if found is None and (half := len(actors) // 2):  # one bad id fails the whole call
            await self._fetch(actors[:half])
            await self._fetch(actors[half:])
        for record in found.profiles if found else ():
            try:
                profile = msgspec.json.decode(record, type=Profiles.shape).profile()
            except ValueError as error:
                self._following.skip(f"{error}.")
            else:
                activity = Activity("context", profile, collected=time.time_ns() // 1000)
                self._following.offer(activity, Profiles.platform)
