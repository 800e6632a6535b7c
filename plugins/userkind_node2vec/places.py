"""Which node an account is: while the graph is built, and at prediction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict

from userkind.plugin import Array, Digests, State

Name = Annotated[str, AfterValidator(lambda name: name.strip().removeprefix("@").lower())]


class Member(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    id: Name = ""
    handle: Name = ""
    mentioned: list[str] = []


class Nodes:
    """Numbers the accounts, and then whomever else they name.

    Handles change owners, so accounts with different ids are different nodes, and a handle that
    two of them have names neither.
    """

    def __init__(self, members: Sequence[Member]) -> None:
        self.names: dict[str, int] = {}
        self.count = 0
        owners: dict[str, set[int]] = {}
        for member in members:
            if member.id:
                owners.setdefault(member.handle, set()).add(self.named(member.id))
        for handle, (node, *others) in owners.items():
            if handle and not others:
                self.names.setdefault(handle, node)
        self.of_members = [self.named(member.id or member.handle) for member in members]

    def named(self, name: str) -> int:
        """The node of a handle or an id. With neither, an account is a node of its own."""
        node = self.names.setdefault(name, self.count) if name else self.count
        self.count += node == self.count
        return node


def saved(members: Sequence[Member], nodes: Nodes, vectors: Array, own: Array) -> State:
    """The state from which `Places` works. `own` has a vector for each member."""
    rows: dict[str, int] = {}
    for row, (member, node) in enumerate(zip(members, nodes.of_members, strict=True)):
        keys = [f"id {member.id}" if member.id else f"no id {member.handle}"]
        keys += [f"handle {member.handle}"] * (nodes.names.get(member.handle) == node)
        rows |= dict.fromkeys(keys if own[row].any() else (), row)
    rows.pop("no id ", None)
    placed = np.asarray(vectors.any(axis=1))
    return {
        "names": Digests.table({name: n for name, n in nodes.names.items() if placed[n]}),
        "vectors": vectors.astype(np.float16),
        "members": Digests.table(rows),
        "own": own.astype(np.float16),
    }


class Places:
    """Gives the accounts of the graph their own vectors, and places others if `by_mentions`."""

    def __init__(self, state: State, by_mentions: bool) -> None:
        self._nodes, self._members = Digests(state["names"]), Digests(state["members"])
        self._vectors, self._own = np.asarray(state["vectors"]), np.asarray(state["own"])
        self._by_mentions = by_mentions

    def knows(self, member: Member) -> bool:
        return self._row(member) is not None or bool(self._around(member))

    def vector(self, member: Member) -> Array:
        row = self._row(member)
        found = self._vectors[self._around(member)] if row is None else self._own[[row]]
        return unit(found.astype(np.float32).sum(axis=0))

    def _row(self, member: Member) -> int | None:
        if not member.id:
            return self._members.get(f"handle {member.handle}")
        row = self._members.get(f"id {member.id}")
        return self._members.get(f"no id {member.handle}") if row is None else row

    def _around(self, member: Member) -> list[int]:
        """The nodes that it mentions, and its own if others mentioned it."""
        names = {member.id, member.handle, *(member.mentioned if self._by_mentions else ())}
        if self._members.get(f"handle {member.handle}") is not None:  # under another id
            names.discard(member.handle)
        return sorted({node for node in map(self._nodes.get, names) if node is not None})


def unit(vectors: Array) -> Array:
    """At a length of 1, unless it is 0."""
    lengths: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / lengths.clip(1e-9))
