"""The template contract: a campaign file to start from."""

from typing import ClassVar


class Template:
    """`userkind init NAME` writes its `toml` as it is, comments and all."""

    name: ClassVar[str]
    toml: ClassVar[str]
