"""An OpenStreetMap database as the page needs it: answers with their shapes, and the background map."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import shapely
from shapely.geometry import mapping

from smtfb.semantic import answer as answers
from smtfb.semantic.nlmaps.database import OsmDatabase
from smtfb.semantic.nlmaps.geometry import Box, Shape
from smtfb.web.exchanges import Refusal
from smtfb.web.messages import Answer, Location, Map, Whereabouts
from smtfb.web.sketch import Tile, draw

PAGE = 100
MOST_POINTS = 40_000
"""In the shapes of one page. A shape that would pass the limit is left out, and its marker stays."""
_SKETCH_SECONDS = 2


class Atlas:
    """Thread-safe."""

    def __init__(self, database: OsmDatabase) -> None:
        self._database, self.area = database, database.default_area
        self._sketch = lru_cache(maxsize=256)(self._draw)

    def map(self, tiles: str | None, tile_credit: str | None) -> Map:
        return Map(bounds=self._database.bounds, area=self.area, tiles=tiles, tile_credit=tile_credit)

    def answer(self, parse: str, where: Whereabouts, offset: int) -> Answer:
        found = self._database.answer(parse, area=where.area, location=_location(where), offset=offset, limit=PAGE)
        return self._with_shapes(found)

    def search(self, *spellings: str) -> Answer:
        """The places named by the first spelling that finds any."""
        for name in dict.fromkeys(spellings):
            if (found := self._database.search(name)).total:
                return self._with_shapes(found, searched=True)
        return Answer()

    def overpass(self, parse: str, where: Whereabouts) -> str:
        return self._database.as_overpass(parse, area=where.area, location=_location(where)).text

    def area_at(self, location: Location) -> str | None:
        return self._database.area_at(location.latitude, location.longitude)

    def sketch(self, zoom: int, x: int, y: int) -> bytes:
        if not (tile := Tile(zoom, x, y)).exists:
            raise Refusal(404, "There is no such tile.")
        try:
            return self._sketch(tile)
        except answers.QueryError as error:
            too_large = "This tile holds too much to draw; zoom in, or use --tiles."
            raise Refusal(503, too_large if error.kind == "too_large" else str(error)) from None

    def _draw(self, tile: Tile) -> bytes:
        with self._database.selector() as selector:
            selector.store.set_deadline(_SKETCH_SECONDS)
            return draw(selector, tile)

    def _with_shapes(self, found: answers.Answer, searched: bool = False) -> Answer:
        roles = dict.fromkeys(found.areas[:PAGE], "area")
        for feature in found.geojson["features"]:
            if not feature["id"].startswith("node/"):
                roles.setdefault(feature["id"], feature["properties"]["role"])
        shapes = _collection(self._database.shapes(roles), roles)
        return Answer(**found.as_object(), shapes=shapes, searched=searched, limit=PAGE)


def _location(where: Whereabouts) -> tuple[float, float] | None:
    return (where.location.latitude, where.location.longitude) if where.location else None


def _collection(shapes: Mapping[str, Shape], roles: Mapping[str, str]) -> dict[str, Any]:
    features, left = [], MOST_POINTS
    for label, role in roles.items():
        shape = _simplified(shapes[label]) if label in shapes else None
        if shape and (points := int(shapely.get_num_coordinates(shape))) <= left:
            left -= points
            features.append({"type": "Feature", "id": label, "geometry": mapping(shape), "properties": {"role": role}})
    return answers.feature_collection(features)


def _simplified(shape: Shape) -> Shape:
    """Exact to a fraction of a pixel when it fills the map. A relation's nodes go, or they would look like answers."""
    if shape.geom_type in ("GeometryCollection", "MultiPoint", "Point"):
        shape = shapely.GeometryCollection([part for part in shapely.get_parts(shape) if part.length])
    if shape.is_empty:
        return None
    west, south, east, north = Box.of(shape)
    return shapely.simplify(shape, max(east - west, north - south) / 4000)
