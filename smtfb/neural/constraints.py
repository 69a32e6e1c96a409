"""The language's automaton, stepped a token at a time, so that a decoder can only write valid parses."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from smtfb.semantic.language import Language, Types
from smtfb.semantic.parsing.automaton import NodeState
from smtfb.semantic.trees import MAX_DEPTH

PLACES = 1024
_CACHED = 1 << 17


@dataclass(frozen=True, eq=False, slots=True)
class Position:
    """Where a prefix stands in the grammar."""

    open_nodes: tuple[NodeState, ...]
    """Outermost first; none once the parse is complete."""
    wanted: bytes
    """For each type of the language, whether the next token may have it."""
    place: int
    """A hash of the parent's token and the child's number, below `PLACES`."""


class Constraints:
    """Threads may share one."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._position = lru_cache(_CACHED)(self._make_position)
        self.after = lru_cache(_CACHED)(self._after)
        self.types_of = lru_cache(_CACHED)(self._types_of)
        self.start = self._position((NodeState("", 0, frozenset({("", (language.start,))})),))

    def table(self, rows: Iterable[bytes]) -> NDArray[np.uint8]:
        """`Position.wanted`s, or results of `types_of`, as a matrix."""
        return np.frombuffer(bytearray().join(rows), np.uint8).reshape(-1, len(self._language.types))

    def _types_of(self, token: str) -> bytes:
        return self._row(frozenset(production.type for production in self._language.productions_of(token)))

    def _row(self, types: Types) -> bytes:
        return bytes(type_ in types for type_ in self._language.types)

    def _after(self, position: Position, token: str) -> Position | None:
        """None if the token cannot come next."""
        wanted = _wanted(position.open_nodes)
        fitting = frozenset((p.type, p.children) for p in self._language.productions_of(token) if p.type in wanted)
        if not fitting:
            return None
        nodes = [*position.open_nodes, NodeState(token, 0, fitting)]
        # A token says how many children it has, so a node ends as soon as it wants no more.
        while nodes and not nodes[-1].wanted:
            child = nodes.pop()
            if nodes:
                nodes[-1] = nodes[-1].after(child.result)
        return self._position(tuple(nodes))

    def _make_position(self, nodes: tuple[NodeState, ...]) -> Position:
        place = f"{nodes[-1].label} {nodes[-1].children}" if nodes else ""
        return Position(nodes, self._row(_wanted(nodes)), zlib.crc32(place.encode()) % PLACES)


def _wanted(nodes: tuple[NodeState, ...]) -> Types:
    return nodes[-1].wanted if 0 < len(nodes) <= MAX_DEPTH else frozenset()
