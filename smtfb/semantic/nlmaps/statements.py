"""A parse as statements that a layperson can judge (Lawrence 2018, section 8.2 and table 8.2).

Every token of a parse belongs to exactly one statement. Two parses with the same claims differ only in what changes no
answer: the order of tags, of the sides of `or` and of question types, and the spelling of `WALKING_DIST`.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from smtfb.semantic.language import Language
from smtfb.semantic.trees import Tree, write_tree

TOWN = "Town"
REFERENCE_POINT = "Reference Point"
POINTS_OF_INTEREST = "POI(s)"
QUESTION_TYPE = "Question Type"
PROXIMITY = "Proximity"
RESTRICTION = "Restriction"
DISTANCE = "Distance"
DIRECTION = "Cardinal Direction"
KINDS = (TOWN, REFERENCE_POINT, POINTS_OF_INTEREST, QUESTION_TYPE, PROXIMITY, RESTRICTION, DISTANCE, DIRECTION)

_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}
_UNORDERED = frozenset({"area", "nwr", "or", "qtype"})
_DIRECTIONS = frozenset({"north", "south", "east", "west"})
_KINDS_BY_LABEL = {"area": TOWN, "nwr": POINTS_OF_INTEREST, "topx": RESTRICTION, "maxdist": DISTANCE}
_DISTANCES = {
    "WALKING_DIST": "Walking distance",
    "DIST_INTOWN": "Within the town",
    "DIST_OUTTOWN": "A little out of town",
    "DIST_DAYTRIP": "A day trip away",
}
_MEASURES = {
    "": "How far is it?",
    "km": "How far is it, in kilometres?",
    "mi": "How far is it, in miles?",
    "walk": "Can I walk there?",
    "car": "Do I need a car?",
}


class Statement(NamedTuple):
    kind: str
    """One of `KINDS`."""
    claim: str
    """Equal for the same statement in any two parses, and distinct within one."""
    tokens: tuple[int, ...]
    """Positions in the linearised parse, ascending."""
    subject: Tree
    """The part of the parse that is described."""
    role: str = ""
    """Tells apart statements of one kind: the second end of a distance, or the area of `search`."""

    @property
    def text(self) -> str:
        """In English. Made on demand, since learning needs only the claims."""
        return _describe(self.subject) + (f" ({self.role})" if self.role else "")

    @property
    def tags(self) -> list[tuple[str, str]]:
        """The OpenStreetMap keys and values that are mentioned. The value of a bare key is `*`."""
        if self.kind == PROXIMITY or self.kind == DIRECTION or self.subject.label == "dist":
            return []
        return list(dict.fromkeys(_tags(self.subject)))


def has_statements(language: Language) -> bool:
    """Whether this is the language `nlmaps`, or an edited copy of it."""
    return "Qtype" in language.types and "Objects" in language.types


def statements_of(language: Language, tree: Tree) -> list[Statement]:
    """The statements of a valid parse, in the order of table 8.2. A parse of another language has none."""
    if not has_statements(language):
        return []
    found: list[Statement] = []
    asking: list[int] = []
    if tree.label == "dist":
        subject, claim = tree, _read_distance(tree, found, asking)
    else:
        _read_query(tree, 0, "", found, asking)
        subject = tree.children[-1]
        claim = _canonical(subject)[0]
    found.append(Statement(QUESTION_TYPE, claim, tuple(asking), subject))
    found.sort(key=lambda statement: _RANKS[statement.kind])
    return found


def judged_fields(language: Language, tree: Tree, verdicts: Mapping[str, bool]) -> dict[str, Any]:
    """The fields of a log entry, from verdicts by claim. Verdicts on claims that the parse does not make are ignored.

    A token earns 1 if its statement was judged right, else 0. The whole parse earns 0 if any statement is wrong, and
    otherwise the share of its statements that were judged: as in the thesis, 1 or 0 for a complete form.
    """
    statements = statements_of(language, tree)
    judged = [statement for statement in statements if statement.claim in verdicts]
    right = [statement for statement in judged if verdicts[statement.claim]]
    rewarded = {position for statement in right for position in statement.tokens}
    return {
        "reward": len(right) / len(statements) if right and len(right) == len(judged) else 0.0,
        "token_rewards": [int(position in rewarded) for position in range(_canonical(tree)[1])],
        "statements": [{"claim": each.claim, "right": bool(verdicts[each.claim])} for each in judged],
    }


# Claims and tokens. Each reader takes the position of its node, and returns the position after its subtree.


@lru_cache(maxsize=1 << 14)
def _canonical(tree: Tree) -> tuple[str, int]:
    """A subtree's text without its meaningless choices, and its size. The candidates of a question share most."""
    if not tree.children:
        return write_tree(tree) if tree.quoted else tree.label.replace("WALKDING", "WALKING"), 1
    texts, sizes = zip(*map(_canonical, tree.children), strict=True)
    return f"{tree.label}({','.join(sorted(texts) if tree.label in _UNORDERED else texts)})", 1 + sum(sizes)


def _read_distance(tree: Tree, found: list[Statement], asking: list[int]) -> str:
    """Returns the claim of the question type, which takes in `dist`, its measure and the inner `qtype`s."""
    asking.append(0)
    position, parts = 1, []
    for index, child in enumerate(tree.children):
        if child.label == "query":
            position = _read_query(child, position, "second place" if index else "", found, asking)
            parts.append(_canonical(child.children[-1])[0])
        else:
            text, size = _canonical(child)
            asking.extend(range(position, position + size))
            parts.append(text)
    return f"dist({','.join(parts)})"


def _read_query(query: Tree, position: int, role: str, found: list[Statement], asking: list[int]) -> int:
    asking.append(position)
    position += 1
    for child in query.children[:-1]:
        position = _read(child, position, role, found)
    end = position + _canonical(query.children[-1])[1]
    asking.extend(range(position, end))
    return end


def _read(node: Tree, position: int, role: str, found: list[Statement]) -> int:
    if node.label in ("center", "search"):
        return _read_side(node, position, role, found)
    if node.label == "around" or node.label in _DIRECTIONS:
        kind = PROXIMITY if node.label == "around" else DIRECTION
        found.append(Statement(kind, _claim(node.label, role), (position,), node, role))
        position += 1
        for child in node.children:
            position = _read(child, position, role, found)
        return position
    text, size = _canonical(node)
    kind = _KINDS_BY_LABEL.get(node.label, POINTS_OF_INTEREST)
    found.append(Statement(kind, _claim(text, role), tuple(range(position, position + size)), node, role))
    return position + size


def _read_side(side: Tree, start: int, role: str, found: list[Statement]) -> int:
    """`center` or `search`, whose own token goes with its last child."""
    position = start + 1
    for child in side.children:
        text, size = _canonical(child)
        kind, own_role = _KINDS_BY_LABEL.get(child.label, POINTS_OF_INTEREST), role
        if side.label == "center" and kind != TOWN:
            kind, text = REFERENCE_POINT, f"center({text})"
        elif side.label == "search" and kind == TOWN:
            own_role = f"{role}, to search in".removeprefix(", ")
        tokens = (start,) * (child is side.children[-1]) + tuple(range(position, position + size))
        found.append(Statement(kind, _claim(text, own_role), tokens, child, own_role))
        position += size
    return position


def _claim(text: str, role: str) -> str:
    return f"{role}: {text}" if role else text


# Wording


def _describe(node: Tree) -> str:
    label, children = node.label, node.children
    if not children:
        return label
    match label:
        case "area":
            return ", ".join(_describe(child).removeprefix("name: ") for child in children)
        case "keyval":
            key, values = map(_describe, children)
            return f"{key}: {'any' if values == '*' else values}"
        case "and" | "or":
            return f" {label} ".join(map(_describe, children))
        case "qtype":
            return " ".join(map(_describe_request, children))
        case "dist":
            return _MEASURES.get(children[-1].children[0].label, _MEASURES[""])
        case "around":
            return "Around or near"
        case "topx":
            return "The closest" if children[0].label == "1" else f"The {children[0].label} closest"
        case "maxdist":
            distance = _canonical(children[0])[0]
            return _DISTANCES.get(distance, f"Within {distance} metres")
        case "north" | "south" | "east" | "west":
            return f"To the {label}"
    return ", ".join(map(_describe, children))


def _describe_request(request: Tree) -> str:
    top = next((child.children[0].label for child in request.children if child.label == "topx"), None)
    limit = f" Only {top}." if top else ""
    match request.label:
        case "count":
            return "How many?"
        case "least":
            return "Is there one?" if top == "1" else f"Are there at least {top}?"
        case "latlong":
            return f"Where?{limit}"
        case "findkey":
            return f"What is the {_describe(request.children[0])}?{limit}"
        case "nodup":
            return f"{_describe_request(request.children[0])} No repeats."
    return write_tree(request)


def _tags(subject: Tree) -> Iterator[tuple[str, str]]:
    for node in subject.nodes():
        if node.label == "keyval" and node.children:
            key, values = node.children
            yield from ((key.label, value.label) for value in values.nodes() if value.quoted)
        elif node.label == "findkey" and node.children:
            yield from ((key.label, "*") for key in node.children[0].nodes() if key.quoted)
