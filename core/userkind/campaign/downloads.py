"""Fetches pictures from addresses that nobody has vouched for."""

import asyncio
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

import aiohttp
from yarl import URL

from userkind.campaign.rate_limits import retry_time

MAX_BYTES = 10 << 20
MAX_SECONDS = 30  # for one attempt at one picture, redirects included
MAX_PAUSE = 120  # a host that asks for a longer one is left for another run
SUFFIXES = {f"image/{kind}": f".{kind}" for kind in ("jpeg", "png", "gif", "webp", "avif")}

_WORKERS, _PER_HOST, _ATTEMPTS = 16, 4, 3
_NAT64 = ip_network("64:ff9b::/96")

Keep = Callable[[str, str, bytes], None]


class _NotFetched(Exception):
    """Why a picture could not be had."""


async def download(addresses: Iterable[str], keep: Keep, allow_private: bool) -> dict[str, str]:
    """Call `keep` with each address, suffix and picture. Returns why each of the others failed."""
    failures: dict[str, str] = {}
    waiting = iter(addresses)
    hosts: defaultdict[str | None, _Host] = defaultdict(_Host)

    async def work(session: aiohttp.ClientSession) -> None:
        for address in waiting:
            try:
                url = URL(address)
                picture = await hosts[url.host].fetch(session, url)
            except TimeoutError:
                failures[address] = f"took over {MAX_SECONDS} seconds"
            except _NotFetched as error:
                failures[address] = str(error)
            except (aiohttp.ClientError, ValueError) as error:
                failures[address] = f"could not be reached ({type(error).__name__})"
            else:
                keep(address, *picture)

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=None if allow_private else _public_socket),
        timeout=aiohttp.ClientTimeout(total=MAX_SECONDS),
        headers={"User-Agent": "userkind", "Accept-Encoding": "identity"},
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
    ) as session:
        await asyncio.gather(*(work(session) for _ in range(_WORKERS)))
    return failures


class _Host:
    """One server: a few requests at a time, and none while it has asked for a pause."""

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_PER_HOST)
        self._paused_until = 0.0

    async def fetch(self, session: aiohttp.ClientSession, url: URL) -> tuple[str, bytes]:
        async with self._turns:
            for attempt in range(_ATTEMPTS):
                while 0 < (pause := self._paused_until - time.time()) <= MAX_PAUSE:
                    await asyncio.sleep(pause)
                if pause > MAX_PAUSE:
                    break
                async with session.get(url, max_redirects=5) as response:
                    if response.status not in (429, 503):
                        return await _picture(response)
                    asked = retry_time(response.headers) or time.time() + 2**attempt
                    self._paused_until = max(self._paused_until, asked)
        raise _NotFetched("was put off by the server's rate limit")


async def _picture(response: aiohttp.ClientResponse) -> tuple[str, bytes]:
    if response.status != 200:
        raise _NotFetched(f"got HTTP {response.status}")
    suffix = SUFFIXES.get(response.content_type.replace("/jpg", "/jpeg"))
    content = bytearray()
    while suffix and (chunk := await response.content.readany()):
        content += chunk
        if len(content) > MAX_BYTES:
            raise _NotFetched(f"is over {MAX_BYTES >> 20} MiB")
    if not suffix or not content:
        raise _NotFetched("is not a picture")
    return suffix, bytes(content)


def _public_socket(target: Any) -> socket.socket:
    """Every connection starts here with its final address, so no name or redirect gets past."""
    family, kind, protocol, _, (host, *_) = target
    address = ip_address(host)
    if isinstance(address, IPv6Address):
        translated = ip_address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    local = isinstance(address, IPv6Address) and address.is_site_local
    if not address.is_global or address.is_multicast or address.is_reserved or local:
        raise _NotFetched("is not on a public host")
    return socket.socket(family, kind, protocol)
