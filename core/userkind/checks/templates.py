"""What a template must be. Each docstring is the advice that a failure gives."""

import tomllib
from collections.abc import Callable

from userkind.plugin import Template
from userkind.readers.campaign_file import Campaign
from userkind.registry import checked


def subject(cls: type[Template], *_: object) -> Template:
    return cls()


def is_a_campaign_file(template: Template) -> None:
    """Set `toml` to the text of a campaign file with at least one target."""
    checked(Campaign, tomllib.loads(template.toml), "its toml").chosen()


CHECKS: list[Callable[[Template], str | None]] = [is_a_campaign_file]
