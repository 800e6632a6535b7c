"""Cells of UTF-8 that a spreadsheet opened in its own code page, and saved so: `ZoÃ«`."""

import re

_CODE_PAGES = ("cp1252", "cp1251", "mac-roman")


def _utf_8_in(code_page: str) -> str:
    def between(first: int, last: int) -> str:
        # Windows passes on the bytes that its code page lacks.
        shown = (bytes([n]).decode(code_page, "ignore") or chr(n) for n in range(first, last + 1))
        return f"[{re.escape(''.join(shown))}]"

    more = between(0x80, 0xBF)
    starts = between(0xC2, 0xDF), between(0xE0, 0xEF), between(0xF0, 0xF4)
    letter = "|".join(start + more * count for count, start in enumerate(starts, 1))
    return rf"^[\x00-\x7f]*(?:(?:{letter})[\x00-\x7f]*)+$"


MAY_BE_GARBLED = "|".join(map(_utf_8_in, _CODE_PAGES))  # ftfy is too slow to see every cell


def ungarbled(cell: str) -> str:
    from ftfy import fix_encoding

    return fix_encoding(cell)
