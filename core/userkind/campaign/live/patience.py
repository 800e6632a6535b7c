"""Asking a service again and again, as politely as it wants."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TypeVar

import aiohttp
import msgspec
from yarl import URL

from userkind.campaign.rate_limits import is_spent, retry_time
from userkind.errors import UserkindError
from userkind.readers.summary import log

T = TypeVar("T")

MAX_MESSAGE = 16 << 20
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_ASKED = 0.5, 60, 3600  # seconds
_STEADY = 30  # a connection that lasted so long was sound
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Dropped(Exception):
    """A connection ended, or a response was unusable."""


class Service:
    """One host. What it says in an error is never shown, since that may repeat a token."""

    def __init__(self, session: aiohttp.ClientSession, url: URL, token: str | None = None) -> None:
        self.url, self._session = url, session
        if token and url.scheme not in ("https", "wss") and url.host not in _THIS_MACHINE:
            raise UserkindError(f"The token would travel to {url.host} unencrypted. Use https.")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._not_before, self._pause, self._has_answered = 0.0, _FIRST_PAUSE, False

    async def get(self, url: URL, shape: type[T], passing: tuple[int, ...] = ()) -> T | None:
        """The JSON at `url`, however long that takes. None if its status is among `passing`."""

        async def attempt() -> T | None:
            timeout = aiohttp.ClientTimeout(total=30)
            async with self._session.get(url, headers=self._headers, timeout=timeout) as response:
                if response.status in passing:
                    return None
                response.raise_for_status()
                self._answered(response.headers if is_spent(response.headers) else {})
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_MESSAGE:
                        raise Dropped("too long an answer")
                found = msgspec.json.decode(content, type=shape)
                self._pause = _FIRST_PAUSE
                return found

        return await self._persist(attempt)

    async def listen(
        self,
        url: Callable[[], URL],
        use: Callable[[aiohttp.ClientWebSocketResponse], Awaitable[None]],
    ) -> None:
        """Keep a WebSocket open for ever, and `use` each connection until it ends."""

        async def attempt() -> None:
            async with asyncio.timeout(30):
                socket = await self._session.ws_connect(
                    url(), headers=self._headers, heartbeat=30, max_msg_size=MAX_MESSAGE
                )
            self._answered({})
            log.info("Connected to %s.", self.url.host)
            start = time.monotonic()
            try:
                await use(socket)
            finally:
                self._pause = _FIRST_PAUSE if time.monotonic() - start > _STEADY else self._pause
                with suppress(TimeoutError):
                    await asyncio.wait_for(socket.close(), 1)
            raise Dropped("the connection was closed")

        await self._persist(attempt)

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            await asyncio.sleep(self._not_before - time.time())
            headers: Mapping[str, str] = {}
            try:
                return await attempt()
            except aiohttp.ClientResponseError as error:
                self._check_refusal(error.status)
                if error.status in (429, 503):
                    headers = error.headers or {}
                why = f"HTTP {error.status}"
            except Dropped as error:
                why = str(error)
            except (
                aiohttp.ClientError,
                TimeoutError,
                msgspec.DecodeError,
                RecursionError,
            ) as error:
                why = type(error).__name__
            self._not_before = time.time() + self._pause * random.uniform(1, 1.5)
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)
            self._obey(headers)
            wait = self._not_before - time.time()
            log.warning("%s: %s. Trying again in %.1f s.", self.url.host, why, wait)

    def _answered(self, limits: Mapping[str, str]) -> None:
        self._has_answered = True
        self._obey(limits)

    def _obey(self, limits: Mapping[str, str]) -> None:
        asked = min(retry_time(limits) or 0, time.time() + _LONGEST_ASKED)
        self._not_before = max(self._not_before, asked)

    def _check_refusal(self, status: int) -> None:
        """Once a host has worked, only a refused token ends the watch: the rest may pass."""
        if status == 401 or (not self._has_answered and status < 500 and status not in (408, 429)):
            about_token = status in (401, 403, 422)
            token = (
                "token is right and may read statuses" if self._headers else "server needs no token"
            )
            fix = f"Check that the {token}." if about_token else "Check the address."
            raise UserkindError(f"{self.url.host} answered HTTP {status}. {fix}")


def address(given: str, scheme: str) -> URL:
    """A host, or a whole address."""
    try:
        url = URL(given if "://" in given else f"{scheme}://{given}")
    except ValueError:
        url = URL()
    if not url.host or url.user or url.scheme not in ("http", "https", "ws", "wss"):
        raise UserkindError("A server's address looks like example.org, with no name or password.")
    return url
