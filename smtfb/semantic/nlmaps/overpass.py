"""The Overpass QL query that selects the objects of a parse (Lawrence 2018, section 3.1.2).

Names are resolved locally and written as ids. Overpass cannot sort by distance or measure one, so the query returns
all objects from which the answer is worked out.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from itertools import product

from smtfb.semantic.nlmaps.places import Area
from smtfb.semantic.nlmaps.plan import Planner, Scope
from smtfb.semantic.nlmaps.query import ANY, Condition, Distance, Query, Tag
from smtfb.semantic.nlmaps.store import TYPES, type_and_id

_SPECIAL = re.compile(r'["\\]|[\0-\x1f\x7f-\x9f\u2028\u2029{}]')
_COMPARISONS = {"north": "lat()>{0:.7f}", "south": "lat()<{0:.7f}", "east": "lon()>{1:.7f}", "west": "lon()<{1:.7f}"}


def overpass_query(question: list[Query] | Distance, planner: Planner) -> str:
    statements = ["[out:json]"]
    for query in question.ends if isinstance(question, Distance) else question:
        if not query.objects.is_here:
            statements += _statements(query, planner.scope(query), planner)
            statements.append("out count" if query.only_counts and isinstance(question, list) else "out tags center")
            if isinstance(question, Distance) and query.center and not query.center.is_here:
                statements.append(".center out tags center")
    return ";".join(statements) + ";"


def _statements(query: Query, scope: Scope, planner: Planner) -> Iterator[str]:
    filters = ""
    if query.center and scope.centers is None and scope.origin:
        filters = f"(around:{query.radius},{scope.origin.latitude:.7f},{scope.origin.longitude:.7f})"
    elif query.center:
        if scope.center_area and not query.center.conditions:
            yield f"{_sources(scope.center_area, planner)}->.center"
        else:
            inside = yield from _area(scope.center_area, planner)
            yield f"{_union(query.center.conditions, inside, planner)}->.center"
        filters = f"(around.center:{query.radius})"
    filters += yield from _area(scope.area, planner)
    if query.direction and scope.origin:
        filters += f"(if:{_COMPARISONS[query.direction].format(*scope.origin)})"
    yield _union(query.objects.conditions, filters, planner)


def _area(area: Area | None, planner: Planner) -> Generator[str, None, str]:
    """Yields the statements that define the area, and returns the filter that uses it."""
    if area is None:
        return ""
    if area.radius:
        yield f"{_sources(area, planner)}->.place"
        return f"(around.place:{area.radius})"
    yield f"{_sources(area, planner)};map_to_area->.a"
    return "(area.a)"


def _sources(area: Area, planner: Planner) -> str:
    statements = []
    for number, tags in zip(area.numbers, planner.selector.store.tags(area.numbers), strict=True):
        type_, id_ = type_and_id(number)
        statements.append(f"{TYPES[type_]}({id_}){_filter(('name', tags['name'])) if 'name' in tags else ''};")
    return f"({''.join(statements)})"


def _union(conditions: Sequence[Condition], filters: str, planner: Planner) -> str:
    choices = [dict.fromkeys(spelt for tag in tags for spelt in _spellings(tag, planner)) for tags in conditions]
    return f"({''.join(f'nwr{_filters(tags)}{filters};' for tags in product(*choices))})"


def _spellings(tag: Tag, planner: Planner) -> list[Tag]:
    found = planner.selector.store.tags(planner.selector.respelt(tag) or [])
    return [("name", tags["name"]) for tags in found if "name" in tags] or [tag]


def _filters(tags: Sequence[Tag]) -> str:
    return "".join(map(_filter, tags))


def _filter(tag: Tag) -> str:
    return f"[{_quoted(tag[0])}]" if tag[1] == ANY else f"[{_quoted(tag[0])}={_quoted(tag[1])}]"


def _quoted(text: str) -> str:
    """Braces are escaped too, since Overpass Turbo expands `{{...}}` even inside a string."""
    return '"' + _SPECIAL.sub(lambda m: f"\\{m[0]}" if m[0] in '"\\' else f"\\u{ord(m[0]):04x}", text) + '"'
