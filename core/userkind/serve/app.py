"""The routes, and who may call them."""

from __future__ import annotations

import secrets
from collections.abc import Awaitable, Callable
from importlib.metadata import version

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exception_handlers import http_exception_handler
from starlette.types import ASGIApp, Receive, Scope, Send

from userkind.errors import UserkindError
from userkind.inference import Model
from userkind.registry import checked
from userkind.serve import limits, schema
from userkind.serve.batching import Batcher
from userkind.serve.intake import items_of

_USUAL = schema.Options()


def create_app(model: Model, token: str | None = None) -> ASGIApp:
    """An ASGI app. With a `token`, every route that tells anything of the model asks for it."""
    # The pages for browsing the API would load scripts from other sites.
    app = FastAPI(title="userkind", version=version("userkind"), docs_url=None, redoc_url=None)
    batcher, load, expected = Batcher(model), limits.Load(), f"Bearer {token}".encode()
    guarded: dict[str, object] = {"security": [{"token": []}]} if token else {}

    def admit(request: Request) -> None:
        given = request.headers.get("authorization", "").encode("latin-1") if token else b""
        # The word "Bearer" may come in any case.
        if token and not secrets.compare_digest(given[:6].title() + given[6:], expected):
            advice = 'Send the header "Authorization: Bearer TOKEN".'
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    @app.post(
        "/predict",
        response_model=schema.Answers,
        responses=schema.responses(*schema.REFUSALS),
        openapi_extra=schema.predict_request() | guarded,
    )
    async def predict(request: Request) -> Response:
        """The type of one account, of each in a list, or of those in a platform's own JSON."""
        admit(request)
        try:
            query = request.scope["query_string"] and dict(request.query_params)
            options = checked(schema.Options, query, "the query") if query else _USUAL
            with limits.Held(load) as held:
                answer = await batcher.submit(items_of(await held.body(request)), options)
        except UserkindError as error:
            raise HTTPException(422, str(error)) from None
        return Response(answer, media_type="application/json")

    @app.get("/model", responses=schema.responses(400, 401), openapi_extra=guarded)
    async def describe(request: Request) -> schema.Description:
        """What the model reads and answers."""
        admit(request)
        return schema.Description(
            name=model.name,
            version=model.version,
            userkind=app.version,
            targets={
                name: {"classes": list(target.classes), "answers": list(target.answers)}
                for name, target in model.targets.items()
            },
            fields=sorted(model.fields),
        )

    @app.get("/health", responses=schema.responses(400))
    async def health() -> schema.Health:
        """Answers once the model is ready."""
        return schema.Health()

    if token:
        bearer = {"token": {"type": "http", "scheme": "bearer"}}
        app.openapi()["components"]["securitySchemes"] = bearer
    return _straight_to(predict, app)


def _straight_to(endpoint: Callable[[Request], Awaitable[Response]], app: ASGIApp) -> ASGIApp:
    """Takes POST /predict past FastAPI's layers, which cost as much as an account's answer."""

    async def shortcut(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] != "/predict":
            return await app(scope, receive, send)
        try:
            response = await endpoint(request := Request(scope, receive))
        except HTTPException as error:
            response = await http_exception_handler(request, error)
        return await response(scope, receive, send)

    return shortcut
