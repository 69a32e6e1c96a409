"""A parse as statements that a layperson can judge (Lawrence 2018, section 8.2 and table 8.2).

Every token of a parse belongs to exactly one statement. Two parses with the same claims differ only in what changes no
answer: the order of tags, of the sides of `or` and of question types, and the spelling of `WALKING_DIST`.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from smtfb.semantic.language import Language
from smtfb.semantic.nlmaps.query import ANY, DIRECTIONS
from smtfb.semantic.nlmaps.wording import describe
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
_KINDS_BY_LABEL = {"area": TOWN, "nwr": POINTS_OF_INTEREST, "topx": RESTRICTION, "maxdist": DISTANCE}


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
        return describe(self.subject) + (f" ({self.role})" if self.role else "")

    @property
    def tags(self) -> list[tuple[str, str]]:
        """The OpenStreetMap keys and values that are mentioned. The value of a bare key is `*`."""
        if self.kind in (PROXIMITY, DIRECTION) or self.subject.label == "dist":
            return []
        return list(dict.fromkeys(_tags(self.subject)))


def has_statements(language: Language) -> bool:
    """Whether this is the language `nlmaps`, or an edited copy of it."""
    return "Qtype" in language.types and "Objects" in language.types


def statements_of(language: Language, tree: Tree) -> list[Statement]:
    """The statements of a valid parse, in the order of table 8.2. A parse of another language has none."""
    if not has_statements(language):
        return []
    return sorted(_Reader().read(tree), key=lambda statement: _RANKS[statement.kind])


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


@lru_cache(maxsize=1 << 14)
def _canonical(tree: Tree) -> tuple[str, int]:
    """A subtree's text, written one way whatever choices change no answer, and its number of nodes.

    The cache pays because the parses of one question share most of their subtrees.
    """
    if not tree.children:
        return write_tree(tree) if tree.quoted else tree.label.replace("WALKDING", "WALKING"), 1
    texts, sizes = zip(*map(_canonical, tree.children), strict=True)
    return f"{tree.label}({','.join(sorted(texts) if tree.label in _UNORDERED else texts)})", 1 + sum(sizes)


class _Reader:
    """Walks one parse in the order of its tokens, and gives each token to a statement."""

    def __init__(self) -> None:
        self._position = 0
        self._found: list[Statement] = []
        self._asking: list[int] = []
        """The tokens of the question type: `query` and `qtype`, and `dist` with its measure."""

    def read(self, tree: Tree) -> list[Statement]:
        subject, claim = (
            (tree, self._distance(tree)) if tree.label == "dist" else (tree.children[-1], self._query(tree))
        )
        return [*self._found, Statement(QUESTION_TYPE, claim, tuple(self._asking), subject)]

    def _take(self, count: int) -> tuple[int, ...]:
        """The positions of the next tokens."""
        self._position += count
        return tuple(range(self._position - count, self._position))

    def _distance(self, distance: Tree) -> str:
        """Returns the claim of the question type."""
        self._asking += self._take(1)
        parts = [
            self._query(child, "second place" if index else "") if child.label == "query" else self._ask(child)
            for index, child in enumerate(distance.children)
        ]
        return f"dist({','.join(parts)})"

    def _query(self, query: Tree, role: str = "") -> str:
        """Returns the text of its `qtype`."""
        self._asking += self._take(1)
        for child in query.children[:-1]:
            self._scope(child, role)
        return self._ask(query.children[-1])

    def _ask(self, node: Tree) -> str:
        """Gives a whole subtree to the question type, and returns its text."""
        text, size = _canonical(node)
        self._asking += self._take(size)
        return text

    def _scope(self, node: Tree, role: str) -> None:
        if node.label in ("center", "search"):
            self._side(node, role)
        elif node.label == "around" or node.label in DIRECTIONS:
            kind = PROXIMITY if node.label == "around" else DIRECTION
            self._found.append(Statement(kind, _claim(node.label, role), self._take(1), node, role))
            for child in node.children:
                self._scope(child, role)
        else:
            text, size = _canonical(node)
            kind = _KINDS_BY_LABEL.get(node.label, POINTS_OF_INTEREST)
            self._found.append(Statement(kind, _claim(text, role), self._take(size), node, role))

    def _side(self, side: Tree, role: str) -> None:
        """`center` or `search`, whose own token goes with its last child."""
        own_token = self._take(1)
        for child in side.children:
            text, size = _canonical(child)
            kind, own_role = _KINDS_BY_LABEL.get(child.label, POINTS_OF_INTEREST), role
            if side.label == "center" and kind != TOWN:
                kind, text = REFERENCE_POINT, f"center({text})"
            elif side.label == "search" and kind == TOWN:
                own_role = f"{role}, to search in" if role else "to search in"
            tokens = (own_token if child is side.children[-1] else ()) + self._take(size)
            self._found.append(Statement(kind, _claim(text, own_role), tokens, child, own_role))


def _claim(text: str, role: str) -> str:
    return f"{role}: {text}" if role else text


def _tags(subject: Tree) -> Iterator[tuple[str, str]]:
    for node in subject.nodes():
        if node.label == "keyval" and node.children:
            key, values = node.children
            yield from ((key.label, value.label) for value in values.nodes() if value.quoted)
        elif node.label == "findkey" and node.children:
            yield from ((key.label, ANY) for key in node.children[0].nodes() if key.quoted)
