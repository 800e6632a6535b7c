"""How each character of a name is spelled for looking it up."""

import unicodedata

# Their Latin readings lose the gender, and differ from how the same people spell their names.
_UNREADABLE = ("CJK", "HANGUL", "THAI")
# These leave vowels out, so they keep their own letters, less the variants that writers mix up.
_KEPT = ("ARABIC LETTER", "HEBREW LETTER")
_VARIANTS = str.maketrans("یىکة", "ييكه")


def spell(char: str) -> str:
    """Latin letters where the script has a telling reading, and a space for what is no letter."""
    from anyascii import anyascii

    if char.isascii():
        return char
    if char in "‘’":
        return "'"
    name = unicodedata.name(char, "")
    if name.startswith(_KEPT) and char < "\u1000":
        return unicodedata.normalize("NFD", char)[0].translate(_VARIANTS)
    if name.startswith(("ARABIC", "HEBREW")) and unicodedata.category(char) in ("Mn", "Lm"):
        return ""  # optional vowel signs, and the stroke that stretches a word
    lettered = unicodedata.category(char)[0] in "LM" and not name.startswith(_UNREADABLE)
    if lettered or "LATIN CAPITAL LETTER" in name:
        return "".join(filter(str.isalpha, anyascii(char)))
    return " "
