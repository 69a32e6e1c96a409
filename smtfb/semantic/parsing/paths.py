"""Derivations as the guide sees them: sequences of steps, each with a log probability of its own."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from smtfb._ext.parse_search import DeviatingSearch, ForcedSearch
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.fragments import Leaf
from smtfb.semantic.parsing.parts import Parts, most_steps
from smtfb.semantic.parsing.settings import MARGIN, WIDTH
from smtfb.semantic.trees import Tree

FORCED_WIDTH = 4
"""One tree has few derivations: a leaf is copied or not, from one place or another."""


class Path(NamedTuple):
    log_probability: float
    fragments: Sequence[int]
    mentions: Sequence[int]
    """The one that each step copies, or -1."""
    depths: Sequence[int]
    """Of the node that each step writes first."""
    scores: Sequence[float]
    """The log probability of each step."""


class Paths:
    """Searches under the guide as it is at the moment. For one thread."""

    def __init__(self, parts: Parts) -> None:
        self._language, self._fragments = parts.language, parts.automaton.fragments
        arguments = parts.guide, parts.analyser.fragments, parts.functions, ()
        self._free, self._forced = DeviatingSearch(*arguments), ForcedSearch(*arguments)
        self._strings = {(p.type, p.suffix) for p in self._language.productions if p.quoted}

    def best(self, analysis: Analysis, width: int = WIDTH, margin: float = MARGIN, avoided: int = -1) -> list[Path]:
        """None of them starts with the fragment `avoided`."""
        self._free.avoided = avoided
        return list(map(Path._make, self._free.paths(analysis.question, width, margin, most_steps(analysis))))

    def of(self, analysis: Analysis, tokens: Sequence[str], depths: Sequence[int]) -> list[Path]:
        """The derivations of one tree, likeliest first."""
        self._forced.aim(analysis.question, tokens, depths)
        return list(map(Path._make, self._forced.paths(analysis.question, FORCED_WIDTH, math.inf, 2 * len(tokens))))

    def filling(
        self, analysis: Analysis, tokens: Sequence[str], depths: Sequence[int], gaps: Collection[int], width: int
    ) -> list[Path]:
        """The likeliest trees that differ from one only in the subtrees at the positions `gaps`."""
        kept, inside = [], math.inf
        for position, (token, depth) in enumerate(zip(tokens, depths, strict=True)):
            if depth <= inside:
                inside = depth if position in gaps else math.inf
                kept.append(("" if position in gaps else token, depth))
        self._forced.aim(analysis.question, *zip(*kept, strict=True))
        return list(map(Path._make, self._forced.paths(analysis.question, width, math.inf, most_steps(analysis))))

    def tree(self, analysis: Analysis, path: Path) -> Tree:
        """Built from the last step back, so that a node's children are complete when it is met."""
        later: list[tuple[int, Tree]] = []
        for number, mention, depth in zip(path.fragments[::-1], path.mentions[::-1], path.depths[::-1], strict=True):
            fragment = self._fragments[number]
            if not fragment.closes:
                copied = analysis.mentions[mention].text if mention >= 0 else ""
                children = [self._leaf(leaf, copied) for leaf in fragment.leaves]
                while later and later[-1][0] > depth:
                    children.append(later.pop()[1])
                later.append((depth, Tree(fragment.label, tuple(children)) if fragment.label else children[0]))
        return later[0][1]

    def tokens(self, path: Path) -> list[range]:
        """The positions that each step decides. One that closes a node decides its arity, which is in its token."""
        spans, written = [], 0
        opened: dict[int, int] = {}
        for number, depth in zip(path.fragments, path.depths, strict=True):
            fragment = self._fragments[number]
            if fragment.closes:
                spans.append(range(opened[depth - 1], opened[depth - 1] + 1))
            else:
                spans.append(range(written, written + bool(fragment.label) + len(fragment.leaves)))
                opened[depth], written = written, spans[-1].stop
        return spans

    def _leaf(self, leaf: Leaf, copied: str) -> Tree:
        label, at, ending = (copied + leaf.token if leaf.copies else leaf.token).rpartition("@")
        quoted = (leaf.type, at + ending) in self._strings
        return Tree(self._language.unspell(label) if quoted else label, (), quoted)
