"""The reader contract."""

from typing import ClassVar


class Reader:
    """Turns one platform's records into profiles and posts."""

    name: ClassVar[str]
