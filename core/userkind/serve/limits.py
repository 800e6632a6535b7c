"""How much the server takes on, and how it refuses the rest."""

from __future__ import annotations

import asyncio

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

MAX_BODY = 32 << 20  # room for the largest picture, in base64
MAX_ACCOUNTS = 10_000  # in a request
MAX_CONTAINERS = 1_000_000  # JSON objects and lists in a request, which cost far more than text
MAX_FIELDS = 200  # different names in a request
BODY_SECONDS = 60

MAX_HELD = 128 << 20  # bytes of the requests that are under way
MAX_WAITING = 50_000  # accounts
MAX_REQUESTS = 2_000


def busy() -> HTTPException:
    return HTTPException(503, "The server is full. Try again shortly.", {"Retry-After": "1"})


def too_large(what: str) -> HTTPException:
    return HTTPException(413, f"A request may hold {what} at most. Send it in parts.")


class Load:
    """The requests that are under way, and their bytes."""

    requests = size = 0


class Held:
    """One request's part of the server's load, from its first byte to its answer."""

    def __init__(self, load: Load) -> None:
        self._load, self._size = load, 0

    def __enter__(self) -> Held:
        if self._load.requests >= MAX_REQUESTS:
            raise busy()
        self._load.requests += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._load.requests -= 1
        self._load.size -= self._size

    async def body(self, request: Request) -> bytes:
        parts = []
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for part in request.stream():
                    parts.append(part)
                    self._size += len(part)
                    self._load.size += len(part)
                    if self._size > MAX_BODY:
                        raise too_large(f"{MAX_BODY >> 20} MiB")
                    if self._load.size > MAX_HELD:
                        raise busy()
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The body did not arrive in time.") from None
        return b"".join(parts)
