"""Made-up accounts with whichever fields an extractor reads: usual ones, and odd ones."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from enum import EnumType
from random import Random
from typing import Annotated, Any

from PIL import Image
from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from userkind.fields import COUNT_FIELDS
from userkind.plugin.extractor import types_in

COUNT = 60
_WORDS = "Ada yoga SALE runner mother Team our daily #vegan 2024 she/her love! café 🌱 @ann @bob"
_ODD_TEXTS = (
    *(" ", "\n\t", "x", "0", "?!", "\0", "word " * 4_000, "https://example.org/a?b=c", "=1+1"),
    *("👩‍👩‍👧🇺🇸", "𝓐𝓭𝓪 Ｂｙｒｏｎ", "瑜伽 教室", "مرحبا بالعالم", "e\u0301\u200b\u202e"),
)
_ODD_NUMBERS = (0, -1, 1, 10**12)
_START = datetime(2024, 3, 1, tzinfo=UTC)

Fields = Mapping[str, FieldInfo | None]
Account = dict[str, Any]


def usual(fields: Fields) -> list[Account]:
    return [{name: _value(name, f, row) for name, f in fields.items()} for row in range(COUNT)]


def lacking(account: Account) -> list[Account]:
    """With no field, with each alone, and without each."""
    alone = [{name: value} for name, value in account.items()]
    return [{}, *alone, *(account | {name: None} for name in account)]


def odd(account: Account, fields: Fields) -> Iterator[Account]:
    """With one odd value at a time, of those that its field admits."""
    for name, field in fields.items():
        values: Iterable[Any] = _ODD_TEXTS if isinstance(account[name], str) else ()
        if type(account[name]) in (int, float):
            values = _ODD_NUMBERS
        elif name == "posts":  # with no time, as well
            values = [*([text] for text in _ODD_TEXTS), account[name] * 400]
        elif name == "image":
            values = [b"no picture", account[name][:40]]
        for value in values:
            if name in ("posts", "image") or _admits(field, value):
                yield account | {name: value}


def _value(name: str, field: FieldInfo | None, row: int) -> Any:
    draw = Random(f"{name} {row}")
    if field and field.examples:
        return field.examples[row % len(field.examples)]

    def text() -> str:
        return " ".join(draw.choices(_WORDS.split(), k=draw.randint(1, 12)))

    def time() -> datetime:
        return _START + timedelta(hours=draw.uniform(0, 1000))

    if name == "posts":
        return [{"text": text(), "time": time()} for _ in range(draw.randint(1, 9))]
    if name == "image":
        Image.frombytes("RGB", (8, 8), draw.randbytes(192)).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()
    if name in ("id", "handle"):
        return f"{'Ada_' * (name == 'handle')}{1000 + row}"
    if name == "mentioned":
        return [f"ada_{1000 + draw.randrange(2 * COUNT)}" for _ in range(4)]
    count, flag = draw.randrange(5000), draw.random() < 0.5
    if name in (*COUNT_FIELDS, "verified"):
        return flag if name == "verified" else count
    kinds = list(types_in(field.annotation)) if field else []
    enums: list[Any] = [kind for kind in kinds if isinstance(kind, EnumType)]
    choices = [member for enum in enums for member in enum]
    choices += [kind for kind in kinds if isinstance(kind, str | int)]  # of a Literal
    draw.shuffle(choices)
    numbers = count, draw.random(), draw.randint(1, 5)
    for value in *choices, text(), *numbers, flag, time(), time().date(), text().split(), [count]:
        if _admits(field, value):
            return value
    raise ValueError(f"No made-up value suits {name}. Give it some, as Field(examples=[...])")


def _admits(field: FieldInfo | None, value: Any) -> bool:
    if field is None:
        return True
    kind: Any = Annotated[field.annotation, *field.metadata, None]
    try:
        TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError:
        return False
    return True
