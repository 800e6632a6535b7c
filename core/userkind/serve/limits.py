"""How much the server takes on, and how it refuses the rest."""

from fastapi import HTTPException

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
