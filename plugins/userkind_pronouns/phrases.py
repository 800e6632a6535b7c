"""The phrases in which an account states its pronouns, or calls itself nonbinary."""

from collections.abc import Iterator
from enum import IntFlag, auto
from functools import cache
from itertools import product

from userkind.plugin import word_key


class Is(IntFlag):
    """What a word can be in a phrase."""

    SHE = auto()
    HE = auto()
    OTHER = auto()
    PRONOUN = SHE | HE | OTHER
    NONBINARY = auto()
    SUBJECT = auto()  # may open a statement: "she/they", but not "his/her"
    PLAIN = auto()  # so plainly a pronoun that "she her" and "(he)" need no slash
    PLAIN_OBJECT = auto()
    HOMONYM = auto()  # more often another word, as in "Chicago, IL" and "IT manager"
    SLASH = auto()
    BAR = auto()
    JOINS = auto()
    LABEL = auto()
    OPEN = auto()
    CLOSE = auto()
    NON = auto()
    BINARY = auto()
    OTHERS_BEFORE = auto()
    OTHERS_AFTER = auto()
    ALL = auto()
    GLOSSED = auto()  # what follows it in brackets is about it, and not about the account


# English, Spanish, Portuguese, French, German, Dutch, Italian, Swedish, Polish and Russian.
_WORDS = {
    Is.SHE | Is.SUBJECT: "she ella ela elle sie zij lei hon ona она",
    Is.SHE: "her hers dela ihr haar henne jej её",
    Is.HE | Is.SUBJECT: "he él ele il er hij han он",
    Is.HE: "him his dele lui ihm ihn hem honom его",
    Is.OTHER | Is.SUBJECT: "they it xe ze fae ey iel elu hen dey они",
    Is.OTHER: "them their theirs its xem xir zir hir faer em ellx delu hun dem их",
    Is.PLAIN: "she he they",
    Is.PLAIN_OBJECT: "her hers him his them",
    Is.HOMONYM: "il er it hon han hen",
    Is.SLASH: "/ \\",
    Is.BAR: "|",
    Is.JOINS: "- , . · • _ : + & ~",
    Is.LABEL: "pronouns pronoun pronombres pronomes pronoms pronomen",
    Is.OPEN: "( [",
    Is.CLOSE: ") ]",
    Is.ALL: "any all",
    Is.NONBINARY: "nonbinary enby genderqueer genderfluid agender nonbinaire nichtbinär",
    Is.NON: "non no não nicht",
    Is.BINARY: "binary binaire binarie binario binaria binär",
    Is.OTHERS_BEFORE: "my our for to support supporting",
    Is.OTHERS_AFTER: "people folks folx kid kids child children teen teens youth students "
    "individuals persons rights community communities ally friends siblings inclusive son daughter",
    Is.GLOSSED: "son daughter kid kiddo child baby dog cat pup puppy education environment",
}

LONGEST = 5  # words
Phrase = tuple[Is, ...]


@cache
def words() -> dict[int, Is]:
    """All that each word can be, by its key."""
    table: dict[int, Is] = {}
    for role, listed in _WORDS.items():
        for key in map(word_key, listed.split()):
            table[key] = table.get(key, Is(0)) | role
    return table


def counted_phrases() -> Iterator[tuple[Phrase, Is, int]]:
    """Each phrase, what it states, and 1; or -1 where it takes back a phrase that it holds."""
    for phrase, stated in _statements():
        yield phrase, stated, 1
        # "my son (he/him)", and "Higher Education (HE)"
        for before in _phrases(Is.GLOSSED, *([] if phrase[0] & Is.OPEN else [Is.OPEN])):
            if len(before + phrase) <= LONGEST:
                yield before + phrase, stated, -1
    # These add up to 1 for "nonbinary", and to 0 for "for nonbinary people" and the like.
    spellings = ([Is.NONBINARY], [Is.NON, Is.BINARY], [Is.NON, Is.JOINS, Is.BINARY])
    for first, word, last in product(([], [Is.OTHERS_BEFORE]), spellings, ([], [Is.OTHERS_AFTER])):
        for phrase in _phrases(*first, *word, *last):
            yield phrase, Is.NONBINARY, (-1) ** (len(first) + len(last))


def _statements() -> Iterator[tuple[Phrase, Is]]:
    for first, slash, second in _phrases(Is.SUBJECT, Is.SLASH, Is.PRONOUN):
        if _go_together(first, second):
            stated = (first | second) & Is.PRONOUN
            yield (first, slash, second), stated
            # "she/her / IT" does not go on to a third pronoun, but "she/her/they" does.
            for rest in _phrases(Is.SLASH, Is.PLAIN | Is.PLAIN_OBJECT):
                yield (first, slash, second, *rest), rest[-1] & Is.PRONOUN & ~stated
    # A bar also parts the items of a bio, so only the plainest pronouns may stand around one.
    for phrase in _phrases(Is.PLAIN, Is.BAR, Is.PLAIN | Is.PLAIN_OBJECT):
        yield phrase, (phrase[0] | phrase[-1]) & Is.PRONOUN
    for phrase in _phrases(Is.PLAIN | Is.ALL, Is.SLASH, Is.ALL):
        yield phrase, Is.OTHER
    for between in ([], [Is.JOINS], [Is.SLASH, Is.SLASH]):
        for phrase in _phrases(Is.PLAIN, *between, Is.PLAIN_OBJECT):
            yield phrase, phrase[0] & phrase[-1] & Is.PRONOUN
        for phrase in _phrases(Is.LABEL, *between, Is.PLAIN | Is.ALL):
            yield phrase, phrase[-1] & Is.PRONOUN or Is.OTHER
    for phrase in _phrases(Is.OPEN, Is.PLAIN, Is.CLOSE):
        yield phrase, phrase[1] & Is.PRONOUN
    for phrase in _phrases(Is.ALL, Is.LABEL):
        yield phrase, Is.OTHER


def _go_together(first: Is, second: Is) -> bool:
    alike = first & second & Is.PRONOUN
    if first & Is.HOMONYM:
        return bool(alike) and not second & Is.SUBJECT  # "it/its", but not "IT / they"
    return bool(alike or (first | second) & Is.PLAIN)


def _phrases(*roles: Is) -> Iterator[Phrase]:
    kinds = sorted(set(words().values()))
    return product(*([kind for kind in kinds if kind & role] for role in roles))
