"""Given names, titles and the words of firms, in the display name and the handle."""

import numpy as np
from pydantic import BaseModel

from userkind.plugin import Dense, Extractor, Graph, Tensor, Text, hookimpl
from userkind_name.given import Weights, find_given_names
from userkind_name.spelling import Spelling
from userkind_name.vocabulary import Role

_GIVEN = ("lean", "lean_logit", "found", "evidence", "leading")
_HANDLE = (*_GIVEN, "title", "firm")
_NAME = (*_HANDLE, "person_like", "one_word", "two_words", "three_words", "possessive", "linked")

# A handle hides a name among other letters. A display name spells it out, before the surname.
_IN_HANDLE = Weights(base=-10.0, first=1.7, start=2.0, end=2.1, later_word=0.0)
_IN_NAME = Weights(base=-11.0, first=1.5, start=2.0, end=4.0, later_word=-4.5)


class Name(Extractor):
    """Given names by frequency, titles and the words of firms, in the name and the handle."""

    name = "name"
    output = Dense(columns=(*(f"name_{c}" for c in _NAME), *(f"handle_{c}" for c in _HANDLE)))

    class Input(BaseModel):
        name: str | None = None
        handle: str | None = None

    def graph(self, g: Graph) -> Tensor:
        name, handle = Text.of(g, "name"), Text.of(g, "handle")
        blocks = [
            g.columns(columns).where(text.present.reshape(-1, 1), np.nan)
            for text, columns in (
                (name, _name_columns(Spelling(name))),
                (handle, _shared_columns(Spelling(handle), _IN_HANDLE)),
            )
        ]
        return g.concat(blocks, axis=1)


def _shared_columns(spelling: Spelling, weights: Weights) -> list[Tensor]:
    given = find_given_names(spelling, weights)
    return [
        given.lean,
        (given.lean * 0.95).apply("Atanh"),
        1 - (given.evidence + 1).apply("Reciprocal"),
        given.evidence.log1p(),
        given.leading.log1p(),
        spelling.has(Role.TITLE | Role.SUFFIX),
        spelling.has(Role.FIRM),
    ]


def _name_columns(spelling: Spelling) -> list[Tensor]:
    shared = _shared_columns(spelling, _IN_NAME)
    leading, firm = shared[_HANDLE.index("leading")], shared[_HANDLE.index("firm")]
    text, words = spelling.text, spelling.word_count
    possessive = text.rows.any(text.matches("'s "))
    linked = spelling.has(Role.LINK) | text.rows.any(text.matches("&"))
    # "Martha Brown" is a person, and "Martha Brown Bakery" or "Martha's Kitchen" is not.
    person_like = leading.where((words < 4) & ~(firm | possessive | linked), 0)
    return [*shared, person_like, *(words.equals(n) for n in (1, 2, 3)), possessive, linked]


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Name]
