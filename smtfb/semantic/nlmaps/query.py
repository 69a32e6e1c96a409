"""What an NLmaps parse asks for, read off its tree (Lawrence 2018, section 3.2)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from smtfb.semantic.answer import QueryError
from smtfb.semantic.trees import Tree

Tag: TypeAlias = tuple[str, str]
Condition: TypeAlias = tuple[Tag, ...]
"""Holds if any of its tags does."""

ANY = "*"
HERE = ("location", "me")
"""Stands for the user's position. No object is tagged so."""
RADII = {
    "WALKING_DIST": 1000,
    "WALKDING_DIST": 1000,
    "DIST_INTOWN": 5000,
    "DIST_OUTTOWN": 20_000,
    "DIST_DAYTRIP": 80_000,
}
DIRECTIONS = ("north", "south", "east", "west")
COUNTING = ("least", "count")
"""The requests that list no objects."""
MOST_BRANCHES = 8

_ANSWER_ORDER = (*COUNTING, "findkey", "latlong")
_LARGEST_NUMBER = 10**9
# A parser that was never taught `HERE` copies these words as if they were names.
_NAMES_OF_HERE = frozenset({"me", "here", "us", "my location", "my position"})


class Objects(NamedTuple):
    """An `nwr` with the `area` beside it."""

    area: tuple[Condition, ...]
    """Empty if there is none."""
    conditions: tuple[Condition, ...]
    """All must hold. With none, the objects are those that the area was made from."""

    @property
    def is_here(self) -> bool:
        return (HERE,) in self.conditions or name_among(self.conditions) in _NAMES_OF_HERE


class Request(NamedTuple):
    """One child of `qtype`."""

    kind: str
    """`least`, `count`, `findkey` or `latlong`."""
    keys: tuple[str, ...] = ()
    top: int | None = None
    """The number in its `topx`."""
    distinct: bool = False
    """Whether it stands in `nodup`."""


class Query(NamedTuple):
    objects: Objects
    requests: tuple[Request, ...]
    """In the order of the answer's parts."""
    direction: str | None = None
    center: Objects | None = None
    """What an `around` searches around. It and the fields below are set only with one."""
    radius: int = 0
    nearest: int | None = None
    """How many objects around the centre are listed."""

    @property
    def only_counts(self) -> bool:
        return all(request.kind in COUNTING for request in self.requests)


class Distance(NamedTuple):
    ends: tuple[Query, ...]
    measure: str
    """`km`, `mi`, `walk` or `car`."""


def interpret(tree: Tree) -> list[Query] | Distance:
    """A valid tree as a distance, or as one query for each branch of its `and`s."""
    if tree.label == "dist":
        ends = [child for child in tree.children if child.label == "query"]
        if any(_split(end) for end in ends):
            raise QueryError("invalid", "A distance runs between two places, so its ends cannot hold `and`.")
        last = tree.children[-1]
        return Distance(tuple(map(_query, ends)), "km" if last.label == "query" else last.children[0].label)
    queries: list[Query] = []
    for branch in _branches(tree):
        if len(queries) == MOST_BRANCHES:
            raise QueryError("too_large", f"This asks more than {MOST_BRANCHES} questions at once; use fewer `and`s.")
        queries.append(_query(branch))
    return queries


def with_name(name: str) -> tuple[Condition, ...]:
    """The conditions that ask for a name and nothing else."""
    return ((("name", name),),)


def name_among(conditions: Iterable[Condition]) -> str | None:
    """The name that the conditions ask for, if they ask for one."""
    return next((tags[0][1] for tags in conditions if len(tags) == 1 and is_name(tags[0])), None)


def is_name(tag: Tag) -> bool:
    return tag[0] == "name" and tag[1] != ANY


def _branches(tree: Tree) -> Iterator[Tree]:
    if not (halves := _split(tree)):
        yield tree
    for half in halves:
        yield from _branches(half)


def _split(tree: Tree) -> tuple[Tree, ...]:
    """Two copies of the tree, each with one side of its first `and` in place of it; none if it has no `and`.

    An `and` in a centre is a union, and one in `findkey` lists keys, so neither splits the question.
    """
    if not tree.children or tree.label in ("center", "qtype"):
        return ()
    if tree.label == "and":
        return tree.children
    for at, child in enumerate(tree.children):
        if halves := _split(child):
            return tuple(Tree(tree.label, (*tree.children[:at], half, *tree.children[at + 1 :])) for half in halves)
    return ()


def _query(tree: Tree) -> Query:
    requests = sorted(map(_request, tree.children[-1].children), key=lambda request: _ANSWER_ORDER.index(request.kind))
    direction = tree.children[0].label if tree.children[0].label in DIRECTIONS else None
    scope = tree.children[0] if direction else tree
    if scope.children[0].label != "around":
        return Query(_objects(scope), tuple(requests), direction)
    center, search, maxdist, *top = scope.children[0].children
    radius = RADII.get(maxdist.children[0].label) or _number(maxdist)
    # The `topx` of `around` wins over one in a request.
    tops = [*map(_number, top), *(request.top for request in reversed(requests) if request.top is not None)]
    return Query(_objects(search), tuple(requests), direction, _objects(center), radius, tops[0] if tops else None)


def _objects(scope: Tree) -> Objects:
    conditions = {child.label: tuple(map(_tags, child.children)) for child in scope.children if child.label != "qtype"}
    return Objects(conditions.get("area", ()), conditions.get("nwr", ()))


def _tags(tree: Tree) -> Condition:
    if tree.label != "keyval":
        return tuple(tag for child in tree.children for tag in _tags(child))
    key, values = tree.children
    return tuple((key.label, value) for value in _strings(values))


def _request(tree: Tree) -> Request:
    if tree.label == "nodup":
        return _request(tree.children[0])._replace(distinct=True)
    top = next((_number(child) for child in tree.children if child.children and child.label == "topx"), None)
    return Request(tree.label, _strings(tree), top)


def _strings(tree: Tree) -> tuple[str, ...]:
    return tuple(node.label for node in tree.nodes() if node.quoted)


def _number(parent: Tree) -> int:
    return int(min(max(float(parent.children[0].label), 0), _LARGEST_NUMBER))
