"""The labelling page's server. It listens on this machine alone, and answers only its own page."""

from __future__ import annotations

import asyncio
import io
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import msgspec
import polars as pl
from aiohttp import web
from PIL import Image

from userkind.accounts import Accounts
from userkind.errors import UserkindError
from userkind.fields import COUNT_FIELDS, UNSURE
from userkind.labelling.desk import Desk, Question
from userkind.labelling.standing import standing
from userkind.readers.records import is_kind

_FILES = {"/": "text/html", "/label.js": "text/javascript", "/label.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_SHOWN = ("id", "handle", "name", "description", "location", "url", *COUNT_FIELDS)
_POSTS, _CONFLICTS, _MAX_PICTURE = 10, 10, 20 << 20

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class _Answer(msgspec.Struct):
    """`account` shows whether the page still means the same one as the server."""

    account: list[str]
    target: str
    label: str


def serve(desk: Desk, port: int, on_ready: Callable[[str], object]) -> None:
    """Until Ctrl-C."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserkindError(
            f"Cannot listen on port {port}: {error.strerror}. Try --port 0."
        ) from None
    page = _Page(desk)
    app = web.Application(middlewares=[_guard], client_max_size=1 << 16)
    app.add_routes(web.get(path, _static) for path in _FILES)
    app.add_routes([web.get("/question", page.show), web.get("/picture", page.picture)])
    app.add_routes([web.post("/answer", page.answer), web.post("/undo", page.undo)])
    app.add_routes([web.get("/standing", page.standing), web.get("/favicon.ico", _nothing)])
    on_ready(f"http://127.0.0.1:{listener.getsockname()[1]}/")
    web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=1)


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Another site can send requests here, and can even point a name of its own at 127.0.0.1."""
    headers = request.headers
    is_local = request.host.rsplit(":", 1)[0].lower() in ("127.0.0.1", "localhost")
    is_ours = headers.get("Origin") in (None, f"http://{request.host}") and (
        headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin") or request.path == "/"
    )
    # No form can send JSON, and no other site's script may without a leave that it never gets.
    is_meant = request.method != "POST" or request.content_type == "application/json"
    if not (is_local and is_ours and is_meant):
        raise web.HTTPForbidden(text="Only the labelling page itself may ask.")
    try:
        response = await handler(request)
    except (UserkindError, OSError, msgspec.DecodeError) as error:
        response = web.Response(status=409, text=str(error))
    response.headers.update(_HEADERS)
    return response


async def _static(request: web.Request) -> web.Response:
    text = files(__name__).joinpath(request.path[1:] or "label.html").read_text("utf-8")
    return web.Response(text=text, content_type=_FILES[request.path])


async def _nothing(_: web.Request) -> web.Response:
    return web.Response(status=204)


class _Page:
    """The question stays until it is answered, whatever the model learns meanwhile."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._question: Question | None = next(desk.questions(), None)
        self._learning: asyncio.Task[None] | None = None
        self._is_behind = False

    async def show(self, _: web.Request) -> web.Response:
        if (question := self._question) is None:
            return web.json_response({"labeller": self._desk.labeller})
        desk, account = self._desk, self._account(question)
        own = desk.data.activity.filter(pl.col("account") == question.place, is_kind("post"))
        posts = own["text"].drop_nulls().head(_POSTS).to_list()
        posts = posts or list(filter(None, account.texts("text")))
        target = self._open_target(question)
        return web.json_response(
            {
                "labeller": desk.labeller,
                "account": self._name(question),
                "profile": {field: account.values(field)[0] for field in _SHOWN},
                "has_picture": self._picture_file(question) is not None,
                "posts": posts,
                "target": target,
                "classes": desk.classes[target],
                "asked": question.asked,
                "suggestion": question.suggestions.get(target),
            }
        )

    async def answer(self, request: web.Request) -> web.Response:
        given, question = msgspec.json.decode(await request.read(), type=_Answer), self._question
        if (
            not question
            or given.account != self._name(question)
            or given.target != self._open_target(question)
        ):
            raise UserkindError("That question is no longer open, so this answer was not saved.")
        if given.label not in (*self._desk.classes[given.target], UNSURE):
            raise UserkindError(f"{given.target} has no such class.")
        self._desk.answer(question, {given.target: given.label})
        return await self._go_on(request, next(self._desk.questions(), None))

    async def undo(self, request: web.Request) -> web.Response:
        return await self._go_on(request, self._desk.undo() or self._question)

    async def standing(self, _: web.Request) -> web.Response:
        if self._learning:
            await asyncio.shield(self._learning)
        return web.json_response(standing(self._desk, _CONFLICTS))

    async def picture(self, _: web.Request) -> web.Response:
        """Only the open account's, and only if that file is a picture."""
        if self._question and (file := self._picture_file(self._question)):
            with suppress(OSError, Image.DecompressionBombError):
                content = file.read_bytes()
                kind = Image.open(
                    io.BytesIO(content), formats=("JPEG", "PNG", "GIF", "WEBP", "AVIF")
                )
                return web.Response(body=content, content_type=kind.get_format_mimetype())
        raise web.HTTPNotFound

    async def _go_on(self, request: web.Request, question: Question | None) -> web.Response:
        self._question, self._is_behind = question, True
        if self._learning is None:
            self._learning = asyncio.create_task(self._learn())
        return await self.show(request)

    async def _learn(self) -> None:
        try:
            while self._is_behind:
                self._is_behind = False
                await asyncio.to_thread(self._desk.learn, self._desk.known())
        finally:
            self._learning = None

    def _open_target(self, question: Question) -> str:
        """The first that has no answer yet."""
        row = self._desk.answers.row(question.place, self._desk.labeller)
        return min(self._desk.classes, key=lambda name: bool(row and row.cells[name]))

    def _account(self, question: Question) -> Accounts:
        return self._desk.data.slice(question.place, question.place + 1)

    def _name(self, question: Question) -> list[str]:
        account = self._account(question)
        return [*account.texts("id"), *account.texts("handle")]

    def _picture_file(self, question: Question) -> Path | None:
        """The page never fetches a web address: that would tell its host who is being looked at."""
        file = Path(self._account(question).texts("image")[0])
        with suppress(OSError, ValueError):
            return file if file.is_file() and file.stat().st_size <= _MAX_PICTURE else None
        return None
