"""Executes FunQL (docs/geoquery.md). Each node is evaluated once, so time is linear in the length of a parse."""

import math
import operator
from collections.abc import Callable, Sequence, Set
from typing import TypeAlias

from smtfb.errors import excerpt
from smtfb.semantic.answer import Answer, Item, Part, QueryError, check_length
from smtfb.semantic.geoquery.facts import Fact
from smtfb.semantic.geoquery.world import World
from smtfb.semantic.grammar_file import NUMBERS
from smtfb.semantic.trees import ParseError, Tree, read_tree

Value: TypeAlias = Set[int] | list[float]
"""Entities, or numbers. Numbers repeat, since a sum needs two states of equal area twice."""

_ALL, _ANY = Tree("all"), Tree("_")
_CONSTANTS = {"countryid": 1, "stateid": 1, "cityid": 2, "riverid": 1, "placeid": 1, "lakeid": 1}
_MORE, _LESS = 1, -1
_SUPERLATIVES = {
    "largest": ("size", _MORE),
    "smallest": ("size", _LESS),
    "highest": ("elevation_1", _MORE),
    "lowest": ("elevation_1", _LESS),
    "longest": ("len", _MORE),
    "shortest": ("len", _LESS),
}
_COMPARATIVES = {
    "higher_1": ("elevation_1", _LESS),
    "higher_2": ("elevation_1", _MORE),
    "lower_1": ("elevation_1", _MORE),
    "lower_2": ("elevation_1", _LESS),
    "longer": ("len", _MORE),
}
_BY_MEASURE = {"largest_one": _MORE, "smallest_one": _LESS}
_BY_COUNT = {"most": _MORE, "fewest": _LESS}
_ON_VALUES = {*_SUPERLATIVES, *_COMPARATIVES, "count", "each", "sum", "elevation_2"}
"""These see only the value of their argument, and not its form."""
_SET_OPERATORS: dict[str, Callable[[Set[int], Set[int]], Set[int]]] = {
    "intersection": operator.and_,
    "exclude": operator.sub,
}


class Geobase:
    """A `Database` of GeoQuery facts. It never changes, so threads may share it.

    `original_faults` repeats the mistakes of the evaluator that wrote GeoQuery's published answers.
    """

    def __init__(self, facts: Sequence[Fact], *, original_faults: bool = False, digest: str = "") -> None:
        self._world = World(facts, original_faults)
        self.digest = digest

    def execute(self, parse: str) -> str:
        try:
            return self._printed(self._denotation(parse))
        except QueryError:
            return ""

    def reply(self, parse: str) -> Answer:
        """The line that `execute` prints and its items in plain words, or the reason that the parse fails."""
        try:
            value = self._denotation(parse)
        except QueryError as error:
            return Answer.failed(error)
        names = map(repr, sorted(set(value))) if isinstance(value, list) else sorted(map(self._world.name, value))
        return Answer(self._printed(value), [Part("list", [Item(name, []) for name in names])])

    def _denotation(self, parse: str) -> Value:
        check_length(parse)
        try:
            tree = read_tree(parse)
        except ParseError as error:
            raise _invalid(error) from None
        if tree.label != "answer":
            raise _invalid(f"a parse starts with answer(, not with {excerpt(tree.label)}")
        return self._evaluate(_argument(tree))

    def _printed(self, value: Value) -> str:
        """As the published answers have it."""
        terms = map(repr, sorted(set(value))) if isinstance(value, list) else self._world.terms(value)
        return f"[{','.join(terms)}]"

    def _evaluate(self, tree: Tree) -> Value:
        label, world = tree.label, self._world
        if not tree.children:
            return [_number(tree)]
        if label in _CONSTANTS:
            return self._constant(tree)
        if label in _SET_OPERATORS and len(tree.children) == 2:
            return _SET_OPERATORS[label](*map(self._entities, tree.children))
        argument = _argument(tree)
        if label in world.classes:
            return self._members(label, argument)
        if label in world.relations:
            return self._related(label, self._entities(argument))
        if label in world.measures:
            return self._values(label, self._entities(argument))
        if label in _BY_MEASURE:
            if argument.label not in world.measures:
                raise _invalid(f"{label} takes a measure, such as population_1")
            return self._extreme(self._entities(_argument(argument)), argument.label, _BY_MEASURE[label])
        if label in _BY_COUNT:
            return self._most_related(argument, _BY_COUNT[label])
        if label not in _ON_VALUES:
            raise _invalid(f"{excerpt(label)} is no operator with one argument")
        value = self._evaluate(argument)
        return self._of_numbers(label, value) if isinstance(value, list) else self._of_entities(label, value)

    def _of_entities(self, label: str, entities: Set[int]) -> Value:
        if label in _SUPERLATIVES:
            return self._extreme(entities, *_SUPERLATIVES[label])
        if label in _COMPARATIVES:
            return self._beyond(entities, *_COMPARATIVES[label])
        if label == "count":
            return [len(entities)]
        if label == "each":
            return entities
        raise _invalid(f"{label} takes numbers, not entities")

    def _of_numbers(self, label: str, numbers: list[float]) -> Value:
        if label in _SUPERLATIVES:
            return sorted(numbers, reverse=_SUPERLATIVES[label][1] == _MORE)[:1]
        if label == "sum":
            return [sum(numbers) if all(isinstance(number, int) for number in numbers) else math.fsum(numbers)]
        if label == "elevation_2":
            wanted = set(numbers)
            return {e for e, values in self._world.measures["elevation_1"].items() if not wanted.isdisjoint(values)}
        raise _invalid(f"{label} takes entities, not numbers")

    def _entities(self, tree: Tree) -> Set[int]:
        value = self._evaluate(tree)
        if isinstance(value, list):
            raise _invalid(f"{excerpt(tree.label)} gives numbers where entities belong")
        return value

    def _constant(self, tree: Tree) -> Set[int]:
        names = tree.children
        if len(names) != _CONSTANTS[tree.label] or names[0] == _ANY or any(name.children for name in names):
            raise _invalid(f"{tree.label} takes {'a name and a state' if tree.label == 'cityid' else 'one name'}")
        if names[-1] == _ANY:
            return self._world.cities_named.get(names[0].label, set())
        entity = self._world.entities.get((tree.label, *(name.label for name in names)))
        return set() if entity is None else {entity}

    def _members(self, class_: str, tree: Tree) -> Set[int]:
        if tree == _ALL:
            return self._world.classes[class_]
        members = self._world.classes[class_] & self._entities(tree)
        if self._world.original_faults and tree.label in _CONSTANTS:  # Only the first Springfield.
            return set(sorted(members)[:1])
        return members

    def _related(self, relation: str, entities: Set[int]) -> Set[int]:
        table = self._world.relations[relation]
        related: set[int] = set()
        return related.union(*(table[entity] for entity in table.keys() & entities))

    def _values(self, measure: str, entities: Set[int]) -> list[float]:
        table = self._world.measures[measure]
        return [value for entity in sorted(table.keys() & entities) for value in table[entity]]

    def _extreme(self, entities: Set[int], measure: str, sign: int) -> Set[int]:
        table = self._world.measures[measure]
        return _best([(-sign * value, entity) for entity in table.keys() & entities for value in table[entity]])

    def _beyond(self, entities: Set[int], measure: str, sign: int) -> Set[int]:
        """Whatever measures more, or less, than one of the entities."""
        bound = min((sign * value for value in self._values(measure, entities)), default=math.inf)
        return {e for e, values in self._world.measures[measure].items() for value in values if sign * value > bound}

    def _most_related(self, tree: Tree, sign: int) -> Set[int]:
        """For `class(relation(others))`, the member that is related to the most, or the fewest, of the others."""
        classes = []
        while tree.label in self._world.classes:
            classes.append(self._world.classes[tree.label])
            tree = _argument(tree)
        if tree.label not in self._world.relations:
            raise _invalid(f"most and fewest count by a relation, which {excerpt(tree.label)} is not")
        others = self._entities(_argument(tree))
        members = set(self._related(tree.label, others)).intersection(*classes)
        if self._world.original_faults:  # It chooses from the wrong side of the relation.
            table = self._world.relations[tree.label]
            return _best([(-sign * len(members.intersection(table.get(other, ()))), other) for other in others])
        inverse = self._world.relations[tree.label[:-1] + ("2" if tree.label.endswith("1") else "1")]
        return _best([(-sign * len(inverse[member] & others), member) for member in members])


def _invalid(problem: object) -> QueryError:
    return QueryError("invalid", f"This is not FunQL: {problem}.")


def _best(costs: list[tuple[float, int]]) -> Set[int]:
    """The entity of least cost. A tie goes to the one with the earlier fact."""
    return {min(costs)[1]} if costs else set()


def _argument(tree: Tree) -> Tree:
    if len(tree.children) != 1:
        raise _invalid(f"{excerpt(tree.label)} cannot take {len(tree.children)} arguments")
    return tree.children[0]


def _number(leaf: Tree) -> float:
    if leaf.quoted or not NUMBERS["$number"].fullmatch(leaf.label) or not math.isfinite(number := float(leaf.label)):
        raise _invalid(f"{excerpt(leaf.label)} cannot stand alone here")
    return int(number) if number.is_integer() else number
