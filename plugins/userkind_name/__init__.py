"""Given names, titles and the words of firms, in the display name and the handle."""

import numpy as np
from pydantic import BaseModel

from userkind.plugin import Dense, Extractor, Graph, Tensor, Text, hookimpl
from userkind_name.given import FIELDS, find_given_names
from userkind_name.guesser import Guesser
from userkind_name.spelling import Spelling
from userkind_name.vocabulary import Role

_COLUMNS = (
    *("lean", "lean_logit", "found", "evidence", "leading", "person_like"),
    *("title", "firm", "plain", "linked", "one_word", "two_words", "three_words"),
)


class Name(Extractor):
    """Given names by frequency, titles and the words of firms, in the name and the handle."""

    name = "name"
    output = Dense(columns=tuple(f"{field}_{column}" for column in _COLUMNS for field in FIELDS))

    class Input(BaseModel):
        name: str | None = None
        handle: str | None = None

    def graph(self, g: Graph) -> Tensor:
        spelling = Spelling(Text.of(g, *FIELDS))
        given = find_given_names(spelling)
        text, words = spelling.text, spelling.word_count
        title = text.rows.any(spelling.is_a(Role.TITLE | Role.SUFFIX))
        firm = text.rows.any(spelling.is_a(Role.FIRM))
        plain = text.rows.any(spelling.is_a(Role.PLAIN))
        linked = text.rows.any(spelling.is_a(Role.LINK) | text.matches("&") | text.matches("'s "))
        leading = given.leading.log1p()
        # "Martha Brown" is a person, and "Martha Brown Bakery" or "Martha's Kitchen" is not.
        person_like = leading * ((words < 4) & ~(firm | plain | linked)).astype(np.float32)
        found = given.evidence / (given.evidence + 1)
        lean_logit = (given.lean * 0.95).apply("Atanh")
        amounts = [given.lean, lean_logit, found, given.evidence.log1p(), leading, person_like]
        columns = [*amounts, title, firm, plain, linked, *map(words.equals, (1, 2, 3))]
        # To find no given name in a script that cannot be read is no sign of an organization.
        return text.matrix(columns, present=text.rows.any(text.is_letter))


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Name, Guesser]
