"""The NLmaps language by testing objects one by one, with no spatial index, no SQL and no geometry library.

Coordinates are OpenStreetMap's integers, so inside and outside are decided exactly.
"""

import math
import random
import re
from collections import Counter, defaultdict
from functools import cache, cached_property

import numpy as np
import osmium

from smtfb.semantic.trees import Tree, read_tree, write_tree

RADII = {"WALKING_DIST": 1000, "WALKDING_DIST": 1000, "DIST_INTOWN": 5000, "DIST_OUTTOWN": 20000, "DIST_DAYTRIP": 80000}
DIRECTIONS = {"north": (0, 1), "south": (0, -1), "east": (1, 1), "west": (1, -1)}


class Thing:
    """`paths` are lists of points; a node is a path of one."""

    def __init__(self, kind, id_, tags, paths, whole=True):
        self.kind, self.id, self.tags, self.paths, self.whole = kind, id_, tags, paths, whole

    @cached_property
    def points(self):
        return np.array([point for path in self.paths for point in path], np.int64)

    @cached_property
    def segments(self):
        pairs = [(a, b) for path in self.paths for a, b in zip(path, path[1:] or path, strict=False)]
        return np.array(pairs, np.int64)

    @cached_property
    def box(self):
        return (*(self.points.min(0) / 1e7).tolist(), *(self.points.max(0) / 1e7).tolist())

    @cached_property
    def position(self):
        west, south, east, north = self.box
        return (south + north) / 2, (west + east) / 2

    @cached_property
    def rings(self):
        """Its segments, if they close."""
        ends = Counter(path[end] for path in self.paths if len(path) > 1 for end in (0, -1))
        closed = self.whole and ends and all(count % 2 == 0 for count in ends.values())
        return self.segments[(self.segments[:, 0] != self.segments[:, 1]).any(1)] if closed else None


def read_things(path):
    nodes, ways, things = {}, {}, []
    for found in osmium.FileProcessor(path):
        whole = True
        if found.is_node():
            nodes[found.id] = found.location.x, found.location.y
            paths = [[nodes[found.id]]]
        elif found.is_way():
            paths = [[]]
            for node in found.nodes:
                paths[-1].append(nodes[node.ref]) if node.ref in nodes else paths.append([])
            paths = ways[found.id] = list(filter(None, paths))
        else:
            members = dict.fromkeys((member.type, member.ref) for member in found.members)
            paths = [path for kind, ref in members if kind == "w" for path in ways.get(ref, [])]
            paths += [[nodes[ref]] for kind, ref in members if kind == "n" and ref in nodes]
            whole = all(ref in ways for kind, ref in members if kind == "w")
        if paths and len(found.tags):
            things.append(Thing(found.type_str(), found.id, dict(found.tags), paths, whole))
    return sorted(things, key=lambda thing: ("nwr".index(thing.kind), thing.id))


def turn(a, b, c):
    return np.sign(
        (b[..., 0] - a[..., 0]) * (c[..., 1] - a[..., 1]) - (b[..., 1] - a[..., 1]) * (c[..., 0] - a[..., 0])
    )


def side(point, rings):
    """1 inside, 0 on the border, -1 outside."""
    level = rings[(rings[:, :, 1].min(1) <= point[1]) & (point[1] <= rings[:, :, 1].max(1))]
    a, b = level[:, 0], level[:, 1]
    turns = turn(a, b, point)
    if ((turns == 0) & (level[:, :, 0].min(1) <= point[0]) & (point[0] <= level[:, :, 0].max(1))).any():
        return 0
    crossed = ((a[:, 1] > point[1]) != (b[:, 1] > point[1])) & (turns == np.sign(b[:, 1] - a[:, 1]))
    return 1 if crossed.sum() % 2 else -1


def cross(first, second):
    c, d = second[:, 0], second[:, 1]
    return any(((turn(a, b, c) * turn(a, b, d) < 0) & (turn(c, d, a) * turn(c, d, b) < 0)).any() for a, b in first)


def degrees_apart(one, other):
    """Of their boxes, on the axis where it is more."""
    a, b = one.box, other.box
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])


@cache
def is_inside(thing, area):
    rings = area.rings
    if degrees_apart(thing, area) > 0:
        return False
    if thing.kind == "n":
        return side(thing.points[0], rings) >= 0
    if any(side(point, rings) > 0 for point in thing.points) or cross(thing.segments, rings):
        return True
    doubled = 2 * rings
    return any(side(a + b, doubled) > 0 for a, b in thing.segments)


def on_sphere(points):
    longitude, latitude = np.radians(points[..., 0] / 1e7), np.radians(points[..., 1] / 1e7)
    return np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], -1)


def gap(points, segments):
    """In metres, from the nearest point to the nearest segment."""
    p, a, b = on_sphere(points)[:, None], on_sphere(segments[:, 0]), on_sphere(segments[:, 1])
    along = np.clip(((p - a) * (b - a)).sum(-1) / np.maximum(((b - a) ** 2).sum(-1), 1e-30), 0, 1)
    nearest = a + along[..., None] * (b - a)
    chord = np.linalg.norm(p - nearest / np.linalg.norm(nearest, axis=-1, keepdims=True), axis=-1).min()
    return 2 * math.asin(chord / 2) * 40e6 / (2 * math.pi)


def is_near(one, other, radius):
    """The extracts lie below 50 degrees north, where a degree is between 70 and 112 km in any direction."""
    if 70_000 * degrees_apart(one, other) > radius:
        return False
    if 112_000 * math.dist(one.paths[0][0], other.paths[0][0]) / 1e7 < radius:
        return True
    nearest = min(gap(one.points, other.segments), gap(other.points, one.segments))
    return nearest <= radius or cross(one.segments, other.segments)


def haversine(a, b, radius=6371):
    north, east = math.radians(b[0] - a[0]), math.radians(b[1] - a[1])
    h = math.sin(north / 2) ** 2 + math.cos(math.radians(a[0])) * math.cos(math.radians(b[0])) * math.sin(east / 2) ** 2
    return radius * 2 * math.atan2(math.sqrt(h), math.sqrt(1 - h))


def holds(tree, tags):
    if tree.label in ("nwr", "area"):
        return all(holds(child, tags) for child in tree.children)
    if tree.label != "keyval":
        return any(holds(child, tags) for child in tree.children)
    key, value = tree.children
    return key.label in tags and any(leaf.label in ("*", tags[key.label]) for leaf in value.children or [value])


def child(tree, label):
    return next((found for found in tree.children if found.label == label and not found.quoted), None)


def tidy(text):
    return re.sub(r",(?! )", ", ", text.replace(";", ", ")).replace("_", " ").replace("\n", " ")


class World:
    def __init__(self, path):
        self.things = read_things(path)
        self.areas = [t for t in self.things if t.kind == "r" and "admin_level" in t.tags and t.rings is not None]
        self.places = defaultdict(list)
        for place, thing in enumerate(self.things):
            for word in {*thing.tags, *thing.tags.values()}:
                self.places[word].append(place)

    def matching(self, tree):
        """To save time, it passes over objects that have no word that the first condition wants."""
        tags = [node.children for node in tree.children[0].nodes() if node.label == "keyval"]
        words = [key if leaf.label == "*" else leaf for key, value in tags for leaf in value.children or [value]]
        places = sorted({place for word in words for place in self.places[word.label]})
        return [self.things[place] for place in places if holds(tree, self.things[place].tags)]

    def answer(self, parse):
        """A distance is a float."""
        tree = read_tree(parse)
        if tree.label == "dist":
            return self.distance(tree)
        *scope, qtype = tree.children
        text = write_tree(Tree("query", tuple(scope)))
        both = next((node for part in scope for node in part.nodes() if node.label == "and" and node.children), None)
        if both:
            halves = (text.replace(write_tree(both), write_tree(half), 1) for half in both.children)
            return " and ".join(self.answer(f"{half[:-1]},{write_tree(qtype)})") for half in halves)
        found, origin, around = self.find(tree)
        listed = found
        if around and origin and (top := child(around, "topx") or next(self.tops(qtype), None)):
            listed = sorted(found, key=lambda t: haversine(origin, t.position))[: int(top.children[0].label)]
        order = {"least": 0, "count": 1, "findkey": 2, "nodup": 2, "latlong": 3}
        requests = sorted(qtype.children, key=lambda request: order[request.label])
        return " and ".join(filter(None, (self.part(request, found, listed, not around) for request in requests)))

    def tops(self, tree):
        return (node for node in tree.nodes() if node.label == "topx")

    def part(self, request, found, listed, cuts):
        top = next((int(node.children[0].label) for node in self.tops(request)), None)
        if request.label == "count":
            return str(len(found))
        if request.label == "least":
            return "yes" if len(found) >= top else "no"
        if request.label == "nodup":
            pieces = map(str.strip, self.part(request.children[0], found, listed, cuts).split(","))
            return ", ".join(dict.fromkeys(filter(None, pieces)))
        if request.label == "latlong":
            texts = ["{:.7f} {:.7f}".format(*thing.position) for thing in listed]
        else:
            keys = [node.label for node in request.nodes() if node.quoted]
            texts = [" and ".join(value for key, value in thing.tags.items() if key in keys) for thing in listed]
        return tidy(", ".join(list(filter(None, texts))[: top if cuts else None]))

    def select(self, scope):
        """The objects of a node that holds `area` and `nwr`, and the areas."""
        area, objects = child(scope, "area"), child(scope, "nwr")
        areas = [found for found in self.areas if holds(area, found.tags)] if area else []
        things = self.matching(objects) if objects else areas
        return [t for t in things if not (area and objects) or any(is_inside(t, a) for a in areas)], areas

    def find(self, query):
        direction = DIRECTIONS.get(query.children[0].label)
        scope = query.children[0] if direction else query
        if around := child(scope, "around"):
            centers, _ = self.select(child(around, "center"))
            word = child(around, "maxdist").children[0].label
            radius = RADII.get(word) or int(word)
            found = [t for t in self.select(child(around, "search"))[0] if any(is_near(t, c, radius) for c in centers)]
        else:
            found, centers = self.select(scope)
        origin = centers[0].position if centers else None
        if direction:
            axis, sign = direction
            found = [thing for thing in found if sign * (thing.position[axis] - origin[axis]) > 0]
        return found, origin, around

    def distance(self, tree):
        ends = [self.find(end) for end in tree.children if end.label == "query"]
        measure = "km" if tree.children[-1].label == "query" else tree.children[-1].children[0].label
        if not all(found for found, _, _ in ends):
            return "no" if measure == "walk" else ""
        if len(ends) == 2:
            a, b = (found[0].position for found, _, _ in ends)
        else:
            found, a, _ = ends[0]
            b = min((thing.position for thing in found), key=lambda position: haversine(a, position))
        if measure in ("km", "mi"):
            return haversine(a, b, 6371 if measure == "km" else 3959)
        return "yes" if (haversine(a, b) <= 1) == (measure == "walk") else "no"


class RandomParses:
    """Over the world's own tags and names, with every operator of the language."""

    def __init__(self, world, areas, seed):
        self.world, self.areas, self.rng = world, areas, random.Random(seed)
        keys = ("amenity", "shop", "tourism", "leisure", "historic", "highway", "natural", "waterway", "type")
        counts = Counter(tag for thing in world.things for tag in thing.tags.items() if tag[0] in keys)
        usable = [tag for tag, count in sorted(counts.items()) if 4 <= count <= 150 and tag[1] != "route"]
        self.tags = [tag for tag in usable for _ in range(1 + counts[tag] // 10)]
        self.tags += [("tourism", "*"), ("historic", "*"), ("cuisine", "*")]
        self.named = [t for t in world.things if "name" in t.tags and t.kind != "r"]
        # Most names in Liechtenstein's file are Alabama's, far from everything else.
        self.named = [thing for thing in self.named if thing.paths[0][0][0] > 0 or self.rng.random() < 0.05]

    def keyval(self, key, value):
        return write_tree(Tree("keyval", (Tree(key, (), True), Tree(value, (), True))))

    def objects(self, joins=("or",)):
        (key, value), other, join = *self.rng.choices(self.tags, k=2), self.rng.choice(joins)
        sibling = self.rng.choice([v for k, v in self.tags if k == key])
        second = self.keyval(*self.rng.choice([("name", "*"), ("wheelchair", "yes"), ("website", "*")]))
        forms = [self.keyval(key, value)] * 4 + [f"{self.keyval(key, value)},{second}"]
        forms += [f"keyval('{key}',{join}('{value}','{sibling}'))"]
        forms += [f"{join}({self.keyval(key, value)},{self.keyval(*other)}){self.rng.choice(['', ',' + second])}"]
        return f"nwr({self.rng.choice(forms)})"

    def area(self):
        return f"area({self.keyval('name', self.rng.choice(self.areas))})"

    def place(self):
        thing = self.rng.choice(self.named)
        homes = [a for a in self.world.areas if a.tags.get("name") in self.areas and is_inside(thing, a)]
        home = f"area({self.keyval('name', homes[-1].tags['name'])})," if homes and self.rng.random() < 0.5 else ""
        return f"{home}nwr({self.keyval('name', thing.tags['name'])})"

    def around(self, objects, radii):
        by_tag = f"{self.area()},nwr({self.keyval('amenity', self.rng.choice(['bank', 'school', 'fountain']))})"
        center = self.rng.choice([self.place(), self.place(), self.place(), self.area(), by_tag])
        search = self.rng.choice([objects] * 5 + [f"{self.area()},{objects}"])
        top = self.rng.choice(["", "", ",topx(1)", ",topx(3)"])
        return f"around(center({center}),search({search}),maxdist({self.rng.choice(radii)}){top})"

    def qtype(self):
        key = f"'{self.rng.choice(['name', 'name', 'cuisine', 'opening_hours', 'website', 'amenity'])}'"
        finds = [
            f"findkey({key})",
            f"findkey({key},topx(2))",
            f"nodup(findkey({key}))",
            "findkey(and('website','name'))",
        ]
        single = ["count", "latlong", "latlong(topx(1))", f"least(topx({self.rng.randint(1, 6)}))", *finds]
        several = ["latlong,count", f"{finds[0]},latlong", "least(topx(2)),latlong", f"latlong,{finds[2]},count"]
        return f"qtype({self.rng.choice(single + several)})"

    def parse(self):
        choose, shape = self.rng.choice, self.rng.random()
        measure = choose(["", ",unit(km)", ",unit(mi)", ",for('walk')", ",for('car')"])
        if shape < 0.08:
            return f"dist(query({self.place()},qtype(latlong)),query({self.place()},qtype(latlong)){measure})"
        if shape < 0.16:
            center = f"center({self.place()}),search({self.objects()}),maxdist({choose(list(RADII))})"
            return f"dist(query(around({center}),qtype(latlong)){measure})"
        objects = self.objects(("or", "and"))
        if shape < 0.22:
            first, second = self.rng.sample(self.areas, 2)
            either = f"area(keyval('name',{choose(['or', 'and'])}('{first}','{second}'))),{objects}"
            return f"query({choose([objects, either, either])},{self.qtype()})"
        scope = f"{self.area()},{objects}" if shape < 0.55 else self.around(objects, [*RADII, 50, 120, 300, 700, 2000])
        if self.rng.random() < 0.3:
            scope = f"{choose(list(DIRECTIONS))}({scope})"
        return f"query({scope},{self.qtype()})"
