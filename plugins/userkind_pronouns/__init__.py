"""The pronouns that an account states for itself."""

from enum import IntFlag

import numpy as np
from pydantic import BaseModel

from userkind.plugin import Dense, Extractor, Graph, Tensor, Text, Tokens, hookimpl, word_key


class Is(IntFlag):
    """What a word can be in a statement of pronouns."""

    SHE = 1
    HE = 2
    OTHER = 4
    ANY = SHE | HE | OTHER
    SUBJECT = 8  # may open a statement: "she/they", but not "his/her"
    OPENS_PROSE = 16  # "she her" and "he, him" need no slash
    CLOSES_PROSE = 32
    SLASH = 64
    JOINS = 128
    LABEL = 256
    OPEN = 512
    CLOSE = 1024
    NONBINARY = 2048
    NON = 4096
    BINARY = 8192
    ABOUT_OTHERS_AFTER = 16384
    ABOUT_OTHERS_BEFORE = 32768
    ALL = 65536


# English, Spanish, Portuguese, French, German, Dutch, Italian, Swedish, Polish and Russian.
_WORDS = {
    Is.SHE | Is.SUBJECT: "she ella ela elle sie zij lei hon ona она",
    Is.SHE: "her hers dela ihr haar henne jej её",
    Is.HE | Is.SUBJECT: "he él ele il er hij han он",
    Is.HE: "him his dele lui ihm ihn hem honom его",
    Is.OTHER | Is.SUBJECT: "they it xe ze fae ey iel elu hen dey any они",
    Is.OTHER: "them their theirs its xem xir zir hir faer em ellx delu hun dem all их",
    Is.OPENS_PROSE: "she he they",
    Is.CLOSES_PROSE: "her hers him his them",
    Is.SLASH: "/ | \\",
    Is.JOINS: "- , . · • _ : + & ~",
    Is.LABEL: "pronouns pronoun pronombres pronomes pronoms pronomen",
    Is.OPEN: "( [",
    Is.CLOSE: ") ]",
    Is.ALL: "any all",
    Is.NONBINARY: "nonbinary enby genderqueer genderfluid agender nonbinaire nichtbinär",
    Is.NON: "non no não nicht",
    Is.BINARY: "binary binaire binarie binario binaria binär",
    Is.ABOUT_OTHERS_AFTER: "people folks folx kid kids child children teen teens youth students "
    "individuals persons rights community communities ally friends siblings inclusive",
    Is.ABOUT_OTHERS_BEFORE: "my our for to support supporting",
}


class Pronouns(Extractor):
    """Stated pronouns, for a recipe's rule. At most one column is 1."""

    name = "pronouns"
    output = Dense(columns=("she", "he", "other", "nonbinary"), fill="zeros")

    class Input(BaseModel):
        name: str | None = None
        description: str | None = None
        location: str | None = None
        pronouns: str | None = None

    def graph(self, g: Graph) -> Tensor:
        # All fields in one pass: each is a block of rows, and `pronouns` is the last.
        fields = [Text.of(g, field).words for field in self.fields]
        words = Tokens(
            g.concat([field.values for field in fields]),
            g.concat([field.rows.last for field in fields]),
        )
        labelled = g.concat([(f.rows.last | ~f.rows.last) & (f is fields[-1]) for f in fields])
        flags = words.values.lookup(_flags()).astype(np.int32)
        stated = flags.where(_states_pronoun(flags, labelled), 0)

        def anywhere(condition: Tensor) -> Tensor:
            counts = words.rows.sum(condition).astype(np.float32).reshape(len(fields), -1)
            return (g.constant([1] * len(fields), np.float32) @ counts) > 0

        she, he, other = (anywhere(_has(stated, flag)) for flag in (Is.SHE, Is.HE, Is.OTHER))
        nonbinary = anywhere(_says_nonbinary(flags))
        pronouns = she | he | other
        mixed = other | (she & he) | (nonbinary & pronouns)
        return g.columns([she & ~mixed, he & ~mixed, mixed, nonbinary & ~pronouns])


def _has(flags: Tensor, flag: Is) -> Tensor:
    return (flags & int(flag)) > 0


def _states_pronoun(flags: Tensor, labelled: Tensor) -> Tensor:
    """The words that are pronouns in a statement, and not in a sentence about someone."""
    before, after, next_but_one = flags.shift(1), flags.shift(-1), flags.shift(-2)
    subject = _has(flags, Is.SUBJECT)
    slashed = (
        _has(after, Is.SLASH)
        & _has(next_but_one, Is.ANY)
        & (subject | _has(flags & next_but_one, Is.SHE | Is.HE))
        # "IT | any job" and "el/it" are no statements: an odd pronoun needs a plain one, or its own.
        & (_has(flags & next_but_one, Is.ANY) | _has(flags | next_but_one, Is.OPENS_PROSE))
    )
    partner = next_but_one.where(_has(after, Is.JOINS), after)
    prose = (
        _has(flags, Is.OPENS_PROSE) & _has(partner, Is.CLOSES_PROSE) & _has(flags & partner, Is.ANY)
    )
    label = before | flags.shift(2).where(_has(before, Is.JOINS), 0)
    alone = _has(flags, Is.OPENS_PROSE | Is.ALL) & _has(label, Is.LABEL)
    alone |= _has(flags, Is.OPENS_PROSE) & _has(before, Is.OPEN) & _has(after, Is.CLOSE)
    alone |= _has(flags, Is.ALL) & _has(after, Is.LABEL)
    opens = slashed | prose
    # "she/her/they" goes on from a statement, but "she/her | all views mine" does not.
    goes_on = (opens | opens.shift(2)).shift(2) & _has(before, Is.SLASH)
    return opens | goes_on | alone | (labelled & subject)


def _says_nonbinary(flags: Tensor) -> Tensor:
    """The places where an account calls itself nonbinary, and not those whom it serves."""
    hyphened = _has(flags.shift(1), Is.JOINS)
    first = flags.shift(2).where(hyphened, flags.shift(1))
    two_words = _has(flags, Is.BINARY) & _has(first, Is.NON)
    before = flags.shift(3).where(hyphened, flags.shift(2)).where(two_words, flags.shift(1))
    return (
        (two_words | _has(flags, Is.NONBINARY))
        & ~_has(before, Is.ABOUT_OTHERS_BEFORE)
        & ~_has(flags.shift(-1), Is.ABOUT_OTHERS_AFTER)
    )


def _flags() -> dict[int, int]:
    table: dict[int, int] = {}
    for flag, words in _WORDS.items():
        for key in map(word_key, words.split()):
            table[key] = table.get(key, 0) | int(flag)
    return table


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Pronouns]
