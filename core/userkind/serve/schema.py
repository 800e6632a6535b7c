"""The shapes of requests and responses, for OpenAPI."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from userkind.fields import COUNT_FIELDS, TEXT_FIELDS
from userkind.serve import limits


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    coarse: bool = Field(default=False, description="Give parent classes only.")
    min_confidence: float = Field(
        default=0, ge=0, le=1, description="Below it, answer with the parent, then with unknown."
    )
    explain: bool = Field(default=False, description="Add each modality's effect and words.")


class Version(BaseModel):
    name: str
    version: str = Field(description="Changes whenever the model's answers may.")


class Answers(BaseModel):
    model: Version
    predictions: list[dict[str, str | float | None]] = Field(
        description="The rows of `userkind predict`, one for each item, in order."
    )


class Description(Version):
    userkind: str
    targets: dict[str, dict[str, list[str]]]
    fields: list[str]


class Health(BaseModel):
    status: str = "ok"


class Problem(BaseModel):
    detail: str


REFUSALS = {
    400: "The body is not JSON, or the Host header names another machine.",
    401: "The token is missing or wrong.",
    408: "The body came too slowly.",
    413: "The request is too large.",
    422: "A field or an option has a bad value.",
    503: "The server is full.",
}


def responses(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem, "description": REFUSALS[code]} for code in codes}


def predict_request() -> dict[str, Any]:
    """Written out, since the route reads its body itself, for speed and within limits."""
    value = {"type": ["string", "number", "boolean", "null"]}
    post = {"type": ["string", "object"]}
    fields = dict.fromkeys((*TEXT_FIELDS, *COUNT_FIELDS, "verified", "text"), value) | {
        "image": value | {"description": "A picture's bytes in base64, or as a data URL."},
        "posts": {"type": ["array", "null"], "items": post, "description": "Newest first."},
    }
    example = {"name": "Ada Byron", "description": "Poet's daughter", "follower_count": 1815}
    account = {"title": "Account", "type": "object", "properties": fields, "examples": [example]}
    record = {"title": "A record or a response of Twitter, Bluesky or Mastodon", "type": "object"}
    several = {
        "type": "array",
        "items": {"anyOf": [account, record]},
        "maxItems": limits.MAX_ACCOUNTS,
    }
    body = {"application/json": {"schema": {"anyOf": [account, record, several]}}}
    options = Options.model_json_schema()["properties"]
    return {
        "requestBody": {"required": True, "content": body},
        "parameters": [{"name": name, "in": "query", "schema": s} for name, s in options.items()],
    }
