"""A synthetic map on the equator, where 0.009 degrees are a kilometre.

Westland (longitude 0 to 0.1) holds the town Newton and Eastland (0.1 to 0.2) a smaller Newton. Both reach from latitude
0 to 0.1. Westland has a hole from 0.08 to 0.09 in both coordinates.
"""

from xml.sax.saxutils import quoteattr

MARKUP = '<b>Bob\'s</b> "Bar"; DROP TABLE tags; -- {{bbox}} \\ 100% (a,b) x@y 5€'

POINTS = {
    # id: latitude, longitude, tags
    1: (0.020, 0.020, {"amenity": "cafe", "name": "Café Süd", "cuisine": "ice_cream;coffee", "name:en": "South Cafe"}),
    2: (0.040, 0.020, {"website": "http://n.example/a_b", "amenity": "cafe", "name": "North", "cuisine": "coffee"}),
    3: (0.085, 0.085, {"amenity": "cafe", "name": "In the Hole"}),
    4: (0.025, 0.125, {"amenity": "cafe", "name": "Far East"}),
    5: (0.038, 0.020, {"amenity": "bank", "name": "Two\nLines"}),
    6: (0.050, 0.100, {"amenity": "bench"}),
    7: (0.060, 0.060, {"amenity": "bar", "name": MARKUP, 'k"ey': "v"}),
    8: (0.070, 0.170, {"place": "village", "name": "Dotby"}),
    9: (0.072, 0.170, {"amenity": "bank"}),
    10: (0.090, 0.170, {"amenity": "bank"}),
}


def square(south, west, north, east):
    return [(south, west), (south, east), (north, east), (north, west), (south, west)]


LINES = {
    1: ([(0, 0.1), (0.1, 0.1)], {}),
    2: ([(0, 0.1), (0, 0), (0.1, 0), (0.1, 0.1)], {}),
    3: ([(0, 0.1), (0, 0.2), (0.1, 0.2), (0.1, 0.1)], {}),
    4: (square(0.08, 0.08, 0.09, 0.09), {}),
    5: (square(0.01, 0.01, 0.05, 0.05), {}),
    6: (square(0.02, 0.12, 0.03, 0.13), {}),
    7: ([(0.03, -0.05), (0.03, 0.06)], {"highway": "primary", "name": "Through Road"}),
    8: ([(0.06, 0.1), (0.06, 0.15)], {"highway": "track"}),
    9: (square(0.055, 0.055, 0.065, 0.065), {"leisure": "park", "name": MARKUP}),
}
BOUNDARIES = {
    1: ("City of Westland", 4, [1, 2, 4]),
    2: ("Eastland", 4, [1, 3]),
    3: ("Newton", 8, [6]),
    4: ("Newton", 8, [5]),
    5: ("Cutoff", 8, [2, 99]),
}


def elements(sign=1):
    """Nodes, ways and relations as XML. With a `sign` of -1, the ids are an editor's."""

    def tagged(tags):
        return "".join(f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in tags.items())

    corners = dict.fromkeys(point for points, _ in LINES.values() for point in points)
    ids = {point: 100 + number for number, point in enumerate(corners)}
    points = POINTS | {id_: (*point, {}) for point, id_ in ids.items()}
    found = [f'<node id="{sign * i}" lat="{y}" lon="{x}">{tagged(tags)}</node>' for i, (y, x, tags) in points.items()]
    for id_, (line, tags) in LINES.items():
        nodes = "".join(f'<nd ref="{sign * ids[point]}"/>' for point in line)
        found.append(f'<way id="{sign * id_}">{nodes}{tagged(tags)}</way>')
    for id_, (name, level, ways) in BOUNDARIES.items():
        members = "".join(f'<member type="way" ref="{sign * way}" role=""/>' for way in ways)
        tags = {"type": "boundary", "boundary": "administrative", "admin_level": str(level), "name": name}
        found.append(f'<relation id="{sign * id_}">{members}{tagged(tags)}</relation>')
    return found


def xml(listed=None):
    body = "\n".join(elements() if listed is None else listed)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<osm version="0.6">\n{body}\n</osm>\n'.encode()
