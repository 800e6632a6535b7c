"""Runs the app on a port, until it is told to stop and has finished what it accepted."""

from __future__ import annotations

import ipaddress
import logging
import re
import socket
from functools import lru_cache

import uvicorn
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from userkind.errors import UserkindError
from userkind.inference import Model
from userkind.serve.app import create_app

log = logging.getLogger("userkind")


def serve(model: Model, host: str, port: int, token: str | None) -> None:
    if not token and not _is_local(host):
        raise UserkindError(
            f"Other machines could reach {host}. Set USERKIND_TOKEN to a secret for them to send."
        )
    app = create_app(model, token) if token else _for_this_machine(create_app(model))
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UserkindError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"[{host}]" if ":" in host else host
    log.info("Serving %s at http://%s:%d", model.name, address, listener.getsockname()[1])
    # A log of requests would hold whatever a caller puts in an address.
    config = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False)
    uvicorn.Server(config).run([listener])


def _is_local(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _for_this_machine(app: ASGIApp) -> ASGIApp:
    """A web page can point its own name at 127.0.0.1, and would then read the answers."""
    refusal = JSONResponse({"detail": "The Host header must name this machine."}, 400)

    @lru_cache(maxsize=16)
    def is_welcome(header: bytes) -> bool:
        return _is_local(re.sub(r":\d+$", "", header.decode("latin-1")).strip("[]"))

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        hosts = (value for name, value in scope.get("headers", ()) if name == b"host")
        await (app if all(map(is_welcome, hosts)) else refusal)(scope, receive, send)

    return guarded
