"""The grammar as a deterministic automaton over fragments, so that a search can only build valid parses.

The state of an open node is the set of productions that still fit it, and the number of children that it has. As in an
LR parser, a node's type is left open until it ends.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from smtfb._ext.fragments import Fragments
from smtfb._ext.vocabulary import Vocabulary
from smtfb.errors import InputError
from smtfb.semantic.grammar_file import Production
from smtfb.semantic.language import Language, Types
from smtfb.semantic.parsing.fragments import Fragment, Step, is_leaf

MAX_STATES = 20_000


class NodeState(NamedTuple):
    label: str
    children: int
    productions: frozenset[tuple[str, tuple[str, ...]]]
    """The type of each, and those of the children that it still needs."""

    @property
    def wanted(self) -> Types:
        return frozenset(rest[0] for _, rest in self.productions if rest)

    @property
    def result(self) -> Types:
        return frozenset(type_ for type_, rest in self.productions if not rest)

    def after(self, child: Types) -> "NodeState":
        fitting = frozenset((type_, rest[1:]) for type_, rest in self.productions if rest and rest[0] in child)
        return NodeState(self.label, self.children + 1, fitting)


class Automaton:
    def __init__(
        self, language: Language, fragments: Sequence[Fragment], groups: Mapping[str, str] | None = None
    ) -> None:
        """`groups` are those of an automaton with fewer fragments, whose guide is to serve this one too."""
        self.fragments = fragments
        self.numbers = {fragment: number for number, fragment in enumerate(fragments)}
        self._language = language
        self._by_label: dict[str, list[Production]] = {}
        for production in language.productions:
            if not is_leaf(production):
                self._by_label.setdefault(production.label, []).append(production)
        self._opened = [self._open(fragment) for fragment in fragments]
        self._states: dict[NodeState, int] = {}
        self._wanted: list[Types] = []
        self._results: list[Types] = []
        self._choices: dict[Types, dict[int, int]] = {}
        self._successors: list[dict[Types, int]] = []
        self._explore()
        self.groups = self._groups() | dict(groups or {})
        """By type. The guide keeps the weights of different groups apart."""

    def needed(self, steps: Iterable[Step]) -> list[Step]:
        """The steps of `cut`, without those that close a node that is full. The fragments must be known."""
        kept, stack = [], [0]
        for step in steps:
            number, wanted = self.numbers[step.fragment], self._wanted[stack[-1]]
            if not step.fragment.closes:
                stack.append(self._choices[wanted][number])
            if wanted:
                kept.append(step)
            if step.fragment.closes or not step.fragment.label:
                child = stack.pop()
                stack[-1] = self._successors[stack[-1]][self._results[child]]
        return kept

    def inevitable(self) -> set[int]:
        """The fragments that never have a rival."""
        open_to_end = {wanted for wanted, result in zip(self._wanted, self._results, strict=True) if result}
        rivals = (choices for wanted, choices in self._choices.items() if len(choices) > 1 or wanted in open_to_end)
        return set(range(len(self.fragments))).difference(*rivals)

    def compiled(self, vocabulary: Vocabulary) -> Fragments:
        choices = {wanted: number for number, wanted in enumerate(self._choices)}
        results = {result: number for number, result in enumerate(dict.fromkeys(self._results))}
        states = [
            (
                f"{state.label}.{state.children}",
                self.groups[min(wanted)] if wanted else "",
                choices[wanted] if wanted else -1,
                self.numbers.get(Fragment(state.label, closes=True), -1) if result else -1,
                results[result],
            )
            for state, wanted, result in zip(self._states, self._wanted, self._results, strict=True)
        ]
        successors = [[following.get(result, 0) for result in results] for following in self._successors]
        listed = [list(options.items()) for options in self._choices.values()]
        return Fragments(vocabulary, list(map(_fields, self.fragments)), states, listed, successors)

    def _open(self, fragment: Fragment) -> NodeState:
        """The state of the node that a fragment opens, wherever that stands."""
        if not fragment.label:
            return NodeState("", 0, frozenset({(fragment.leaves[0].type, ())}))
        productions = () if fragment.closes else self._by_label[fragment.label]
        state = NodeState(fragment.label, 0, frozenset((p.type, p.children) for p in productions))
        for leaf in fragment.leaves:
            state = state.after(frozenset({leaf.type}))
        return state

    def _number(self, state: NodeState) -> int:
        if state not in self._states:
            if len(self._states) == MAX_STATES:
                problem = f"its types overlap in more than {MAX_STATES:,} ways"
                raise InputError(f"{self._language.name} is too ambiguous for a parser: {problem}; merge some of them")
            self._states[state] = len(self._states)
            self._wanted.append(state.wanted)
            self._results.append(state.result)
            self._successors.append({})
        return self._states[state]

    def _explore(self) -> None:
        self._number(NodeState("", 0, frozenset({("", (self._language.start,))})))
        known = 0
        while known < len(self._states):
            known = len(self._states)
            results = list(dict.fromkeys(self._results))
            for state, wanted, following in list(zip(self._states, self._wanted, self._successors, strict=True)):
                if wanted not in self._choices:
                    self._choices[wanted] = self._choices_for(wanted)
                for result in results:
                    if result not in following and not result.isdisjoint(wanted):
                        following[result] = self._number(state.after(result))

    def _choices_for(self, wanted: Types) -> dict[int, int]:
        choices = {}
        for number, (label, children, productions) in enumerate(self._opened):
            if fitting := frozenset(production for production in productions if production[0] in wanted):
                choices[number] = self._number(NodeState(label, children, fitting))
        return choices

    def _groups(self) -> dict[str, str]:
        """Places that share a type or a fragment with leaves are in one group, which is named after a type."""
        groups: list[tuple[set[str], set[int]]] = []
        for wanted, choices in self._choices.items():
            types, lexical = set(wanted), {number for number in choices if self.fragments[number].leaves}
            for other in [group for group in groups if group[0] & types or group[1] & lexical]:
                groups.remove(other)
                types, lexical = types | other[0], lexical | other[1]
            groups.append((types, lexical))
        return {type_: min(types) for types, _ in groups for type_ in sorted(types)}


def _fields(fragment: Fragment) -> tuple[list[str], str, str, list[str], int, str, bool]:
    """A fragment shares what is learnt with those that differ only in the last leaf, and with those that end alike."""
    parts = fragment.parts
    family = "/".join(parts[:-1]) if len(parts) > 1 else fragment.leaves[0].type if fragment.leaves else parts[0]
    outcomes = [fragment.name, *([f"{family}/*", f"*/{parts[-1]}"] if fragment.leaves else ())]
    fixed = [leaf.token for leaf in fragment.leaves if not leaf.copies]
    suffix = fragment.leaves[-1].token if fragment.copies else ""
    return outcomes, family, fragment.label, fixed, fragment.copies, suffix, fragment.closes
