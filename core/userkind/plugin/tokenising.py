"""A post as lower-case words, hashtags, mentions, emoticons and emoji, without its links."""

from functools import cache
from typing import Any
from unicodedata import normalize

_MAX_CHARACTERS = 200_000
_TOKEN = r"""
    (?: https?://|www\. ) [!-~]*                                    # matched, and not kept
  | ( [\#@]? [\w--\p{Han}]++ (?: ['\-] [\w--\p{Han}]++ )*+
    | (?<!\w) (?: [:;=] -? [)(dp] | <3 ) (?!\w)
    | [!?$%\p{Han}]
    | (?= [\p{Extended_Pictographic}\p{Regional_Indicator}] ) \X    # with its tone and its parts
    )
"""


def tokens(text: str) -> list[str]:
    return list(filter(None, _pattern().findall(folded(text[:_MAX_CHARACTERS]))))


def folded(text: str) -> str:
    """In plain lower-case letters, and without the mark that asks for an emoji in colour."""
    return normalize("NFKC", text).lower().replace("\ufe0f", "").replace("’", "'")


@cache
def _pattern() -> Any:
    import regex

    return regex.compile(_TOKEN, regex.VERBOSE | regex.VERSION1)
