"""A plain background map, drawn from the database as SVG tiles, so that the page needs no tile server."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import shapely

from smtfb.semantic.nlmaps.geometry import Box, Floats, Shape, enclosed_by
from smtfb.semantic.nlmaps.places import Area
from smtfb.semantic.nlmaps.query import ANY, Condition
from smtfb.semantic.nlmaps.selection import Selector

SIZE = 512
"""In pixels. A tile of zoom z therefore has the scale that web maps call z + 1."""
DEEPEST_ZOOM = 18
MOST_SHAPES = 8000
"""The most that one layer draws on one tile."""
_LAND = "#f1efe8"
_WATER = "#a9cfe5"
_INK = "#5d625f"
_ROUNDED = {"stroke-linejoin": "round", "stroke-linecap": "round"}
# Lengths in pixels.
_SHORTEST_OUTLINE = 4
_MARGIN = 12
_SHORE = 10
_LABEL_MARGIN = 120

_MOST_LABELS = 200
_LETTER_WIDTH = 0.55  # Of the font's size.
_TILE = shapely.box(0, 0, SIZE, SIZE)


def _any_of(key: str, values: str) -> Condition:
    return tuple((key, value) for value in values.split())


class Layer(NamedTuple):
    zoom: int
    """The lowest at which the layer is shown."""
    tags: Condition
    colour: str
    width: float = 0
    """In pixels at zoom 15. A layer without one is filled."""


_COAST = _any_of("natural", "coastline")
_STREETS = _any_of("highway", "tertiary residential unclassified living_street pedestrian")
_ROADS = _any_of("highway", "motorway motorway_link trunk trunk_link primary secondary")
_GREEN = _any_of("landuse", "forest grass meadow cemetery") + _any_of("leisure", "park garden pitch")
_LAYERS = (
    Layer(10, _GREEN + _any_of("natural", "wood"), "#dbe8d0"),
    Layer(9, _any_of("natural", "water"), _WATER),
    Layer(7, _any_of("waterway", "river canal"), _WATER, 6),
    Layer(5, _COAST, "#7fb5d6", 3),
    Layer(14, _any_of("building", ANY), "#e0dbd2"),
    Layer(15, _any_of("highway", "footway path steps service track cycleway"), "#fbfaf7", 1.8),
    Layer(10, _any_of("railway", "rail"), "#c2c0bb", 1.5),
    Layer(12, _STREETS, "#fff", 4.5),
    Layer(7, _ROADS, "#f3d9a4", 6),
)
_SETTLEMENTS = ((7, "city", 15), (10, "town", 14), (11, "village", 13), (13, "suburb quarter hamlet", 12))
_STREET_NAMES_ZOOM = 15
_STREET_NAME_SIZE = 11


class Tile(NamedTuple):
    zoom: int
    x: int
    y: int

    @property
    def exists(self) -> bool:
        return 0 <= self.zoom <= DEEPEST_ZOOM and 0 <= self.x < 2**self.zoom and 0 <= self.y < 2**self.zoom

    def pixels(self, degrees: Floats) -> Floats:
        """Web Mercator, from the tile's top left corner."""
        north = np.arcsinh(np.tan(np.radians(np.clip(degrees[:, 1], -89, 89))))
        shares = np.column_stack([degrees[:, 0] / 360 + 0.5, 0.5 - north / (2 * math.pi)])
        return np.asarray((shares * 2**self.zoom - (self.x, self.y)) * SIZE)

    def box(self, margin: float) -> Box:
        """In degrees, with a margin in pixels."""
        edges = np.array([-margin / SIZE, 1 + margin / SIZE])
        west, east = (self.x + edges) / 2**self.zoom * 360 - 180
        north, south = np.degrees(np.arctan(np.sinh(math.pi * (1 - 2 * (self.y + edges) / 2**self.zoom))))
        return Box(float(west), float(south), float(east), float(north))


def draw(selector: Selector, tile: Tile) -> bytes:
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {SIZE} {SIZE}")
    SubElement(svg, "rect", width="100%", height="100%", fill=_LAND)
    _draw_shore(svg, selector, tile)
    for layer in _LAYERS:
        if tile.zoom >= layer.zoom:
            _draw_layer(svg, selector, tile, layer)
    labels = _Labels(svg)
    _name_settlements(labels, selector, tile)
    if tile.zoom >= _STREET_NAMES_ZOOM:
        _name_streets(labels, selector, tile)
    return bytes(tostring(svg, "utf-8"))


def _draw_shore(svg: Element, selector: Selector, tile: Tile) -> None:
    """A band on the coastline's right, where the water is. An extract holds no polygon of the sea."""
    coast = shapely.transform(selector.shapes_in(tile.box(2 * _SHORE), _COAST, MOST_SHAPES), tile.pixels)
    near = shapely.clip_by_rect(coast, -2 * _SHORE, -2 * _SHORE, SIZE + 2 * _SHORE, SIZE + 2 * _SHORE)
    pieces = shapely.MultiLineString([line for part in near for line in _lines(part)])
    joined = shapely.line_merge(pieces, directed=True)
    # Pixels count downwards, which swaps left and right.
    bands = shapely.buffer(shapely.get_parts(shapely.simplify(joined, 0.5)), _SHORE, single_sided=True)
    for band in shapely.boundary(bands):
        SubElement(svg, "path", {"fill-rule": "evenodd"}, fill="#d5e6ee", d=_path(band))


def _draw_layer(svg: Element, selector: Selector, tile: Tile, layer: Layer) -> None:
    shapes = shapely.transform(selector.shapes_in(tile.box(_MARGIN), layer.tags, MOST_SHAPES), tile.pixels)
    if layer.width:
        width = max(0.8, layer.width * 1.45 ** (tile.zoom - 15))
        style = {"fill": "none", "stroke": layer.colour, "stroke-width": f"{width:.1f}", **_ROUNDED}
        # Browsers are slow to draw a line that runs far outside the tile. A filled shape has to stay whole.
        shapes = shapely.clip_by_rect(shapes, -_MARGIN, -_MARGIN, SIZE + _MARGIN, SIZE + _MARGIN)
    else:
        style = {"fill": layer.colour}
        shapes = np.array([shape if shape.geom_type == "LineString" else _face(shape) for shape in shapes], object)
        shapes = shapes[shapely.length(shapes) > _SHORTEST_OUTLINE]
    group = SubElement(svg, "g", {**style, "fill-rule": "evenodd"})
    for shape in shapely.simplify(shapes, 0.3, preserve_topology=False):
        if (path := _path(shape)) and (layer.width or shape.is_closed):
            SubElement(group, "path", d=path)


def _face(shape: Shape) -> Shape:
    """The rings that a relation's lines form, if they close."""
    polygon = enclosed_by(list(_lines(shape)))
    return polygon and polygon.boundary


def _lines(shape: Shape) -> Iterator[Shape]:
    if shape.geom_type == "LineString":
        yield shape
    for part in getattr(shape, "geoms", ()):
        yield from _lines(part)


def _path(shape: Shape) -> str:
    points = (shapely.get_coordinates(line).round(1).ravel().tolist() for line in _lines(shape))
    return "".join("M" + " ".join(map(str, numbers)) for numbers in points if numbers)


def _named(selector: Selector, tile: Tile, tags: Condition, margin: float) -> Iterator[tuple[str, Shape]]:
    found = selector.select([tags], Area((), shapely.box(*tile.box(margin))))
    shapes = shapely.transform(selector.shapes(found), tile.pixels)
    for all_tags, shape in zip(selector.store.tags(found.numbers.tolist()), shapes, strict=True):
        if name := "".join(filter(str.isprintable, all_tags.get("name", ""))):  # XML has no control characters.
            yield name, shape


class _Labels:
    """The names on a tile."""

    def __init__(self, svg: Element) -> None:
        halo = {"stroke": _LAND, "stroke-width": "3", "stroke-linejoin": "round", "paint-order": "stroke"}
        self._group = SubElement(svg, "g", {**halo, "font-family": "sans-serif", "text-anchor": "middle"}, fill=_INK)
        self._taken = shapely.Polygon()

    def add(self, text: str, middle: Floats, size: int, angle: float = 0, within: Shape = None) -> bool:
        """Returns False, and adds nothing, if the text would cover an earlier one or leave `within`."""
        half = np.array([math.cos(angle), math.sin(angle)]) * _LETTER_WIDTH * size * len(text) / 2
        room = shapely.LineString([middle - half, middle + half]).buffer(0.6 * size, quad_segs=1)
        if self._taken.intersects(room) or (within and not within.contains(room)):
            return False
        self._taken = self._taken.union(room)
        place = f"translate({middle[0]:.1f} {middle[1]:.1f}) rotate({math.degrees(angle):.0f})"
        font = {"font-size": str(size), "font-weight": "normal" if size == _STREET_NAME_SIZE else "bold"}
        SubElement(self._group, "text", font, transform=place, dy="0.35em").text = text
        return True


def _name_settlements(labels: _Labels, selector: Selector, tile: Tile) -> None:
    """With a wide margin, so that a name which crosses an edge is drawn on both sides."""
    for zoom, kinds, size in _SETTLEMENTS:
        if tile.zoom >= zoom:
            for name, shape in islice(_named(selector, tile, _any_of("place", kinds), _LABEL_MARGIN), _MOST_LABELS):
                if shape.geom_type == "Point":
                    labels.add(name, shapely.get_coordinates(shape)[0], size)


def _name_streets(labels: _Labels, selector: Selector, tile: Tile) -> None:
    """Each name once, along the longest stretch of its street that is straight enough."""
    streets: dict[str, list[Shape]] = {}
    for name, shape in _named(selector, tile, _STREETS + _ROADS, 0):
        streets.setdefault(name, []).extend(_lines(shapely.clip_by_rect(shape, 0, 0, SIZE, SIZE)))
    for name, pieces in streets.items():
        street = shapely.simplify(shapely.line_merge(shapely.MultiLineString(pieces)), 4)
        stretches = [pair for line in _lines(street) for pair in pairwise(shapely.get_coordinates(line))]
        shortest = 0.8 * _LETTER_WIDTH * _STREET_NAME_SIZE * len(name)
        long_enough = [ends for ends in stretches if math.dist(*ends) >= shortest]
        for ends in sorted(long_enough, key=lambda ends: -math.dist(*ends)):
            left, right = sorted(ends, key=lambda point: point[0])
            angle = math.atan2(right[1] - left[1], right[0] - left[0])
            if labels.add(name, (left + right) / 2, _STREET_NAME_SIZE, angle, within=_TILE):
                break
