"""The Overpass QL query that selects the objects of a parse (Lawrence 2018, section 3.1.2).

Names are resolved locally and written as ids. Overpass cannot sort by distance or measure one, so the query returns
all objects from which the answer is worked out.
"""

from collections.abc import Sequence
from itertools import groupby, product

from smtfb.semantic.nlmaps.places import Area
from smtfb.semantic.nlmaps.plan import Planner, Scope
from smtfb.semantic.nlmaps.query import ANY, Condition, Distance, Query, Tag
from smtfb.semantic.nlmaps.selection import Selector
from smtfb.semantic.nlmaps.store import TYPES, type_and_id

# Overpass refuses `\u` for a control character below the space, and reads such a character as it stands.
# Braces are escaped because Overpass Turbo expands `{{...}}` even inside a string.
_ESCAPES = str.maketrans(
    {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
    | {character: f"\\u{ord(character):04x}" for character in "{}\x85\u2028\u2029"}
)
_COMPARISONS = {"north": "lat()>{0:.7f}", "south": "lat()<{0:.7f}", "east": "lon()>{1:.7f}", "west": "lon()<{1:.7f}"}


def overpass_query(question: list[Query] | Distance, planner: Planner) -> str:
    """Empty if the parse is only about the user's own position."""
    script, is_distance = _Script(planner.selector), isinstance(question, Distance)
    for query in question.ends if isinstance(question, Distance) else question:
        if query.objects.is_here:
            continue
        scope = planner.scope(query)
        script.select(query, scope)
        script.statements.append("out count" if query.only_counts and not is_distance else "out tags center")
        if is_distance and scope.centers is not None:
            script.statements.append(".center out tags center")
    return ";".join(["[out:json]", *script.statements, ""]) if script.statements else ""


class _Script:
    """A method that returns a filter first adds the statements that fill the sets which the filter reads."""

    def __init__(self, selector: Selector) -> None:
        self._selector = selector
        self.statements: list[str] = []

    def select(self, query: Query, scope: Scope) -> None:
        filters = self._around(query, scope) + self._inside(scope.area)
        if query.direction and scope.origin:
            filters += f"(if:{_COMPARISONS[query.direction].format(*scope.origin)})"
        self.statements.append(self._matching(query.objects.conditions, filters))

    def _around(self, query: Query, scope: Scope) -> str:
        if query.center is None:
            return ""
        if scope.centers is None and scope.origin:
            return f"(around:{query.radius},{scope.origin.latitude:.7f},{scope.origin.longitude:.7f})"
        if scope.center_area and not query.center.conditions:
            centers = self._sources(scope.center_area)
        else:
            centers = self._matching(query.center.conditions, self._inside(scope.center_area))
        self.statements.append(f"{centers}->.center")
        return f"(around.center:{query.radius})"

    def _inside(self, area: Area | None) -> str:
        if area is None:
            return ""
        if area.radius:
            self.statements.append(f"{self._sources(area)}->.place")
            return f"(around.place:{area.radius})"
        self.statements += [self._sources(area), "map_to_area->.a"]
        return "(area.a)"

    def _sources(self, area: Area) -> str:
        """The objects that the area was made from. Their names are there for a reader."""
        statements = []
        for number, tags in zip(area.numbers, self._selector.store.tags(area.numbers), strict=True):
            type_, id_ = type_and_id(number)
            statements.append(f"{TYPES[type_]}({id_}){_filter(('name', tags['name'])) if 'name' in tags else ''};")
        return f"({''.join(statements)})"

    def _matching(self, conditions: Sequence[Condition], filters: str) -> str:
        """Overpass has no `or` between tags, so this is a union over every choice of one tag from each condition."""
        choices = [[self._having(tag) for tag in dict.fromkeys(tags)] for tags in conditions]
        # Input sets have to stand before the other filters.
        joined = ("".join(sorted(chosen, key=lambda text: text[0] != ".")) for chosen in product(*choices))
        return f"({''.join(f'nwr{tests}{filters};' for tests in joined)})"

    def _having(self, tag: Tag) -> str:
        """Overpass matches a name only to the letter, so the objects that have it in another spelling go by id."""
        if not (numbers := self._selector.respelt(tag)):
            return _filter(tag)
        by_type = groupby(map(type_and_id, sorted(numbers)), key=lambda pair: pair[0])
        listed = "".join(f"{TYPES[type_]}(id:{','.join(str(id_) for _, id_ in pairs)});" for type_, pairs in by_type)
        name = f".named{len(self.statements) + 1}"
        self.statements.append(f"({listed})->{name}")
        return name


def _filter(tag: Tag) -> str:
    return f"[{_quoted(tag[0])}]" if tag[1] == ANY else f"[{_quoted(tag[0])}={_quoted(tag[1])}]"


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
