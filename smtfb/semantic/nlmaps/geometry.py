"""Distances on the sphere, and polygons from OpenStreetMap's lines. Shapes are in degrees: x east, y north."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

Shape: TypeAlias = Any
Shapes: TypeAlias = NDArray[np.object_]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

METRES_PER_DEGREE = 40_000_000 / 360  # Overpass's sphere.
_METRES_PER_RADIAN = math.degrees(METRES_PER_DEGREE)
_POINTS_PER_BAND = 128


class Position(NamedTuple):
    latitude: float
    longitude: float


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def of(cls, shapes: Shape) -> "Box":
        return cls(*shapely.total_bounds(shapes).tolist())

    @property
    def midpoint(self) -> Position:
        return Position((self.south + self.north) / 2, (self.west + self.east) / 2)

    def widened(self, metres: float) -> "Box":
        """A box that holds all within that distance of this one. At a pole or the date line it spans the globe."""
        degrees = 1.001 * metres / METRES_PER_DEGREE
        south, north = self.south - degrees, self.north + degrees
        across = degrees / math.cos(math.radians(min(max(-south, north), 90)))
        if self.west - across < -180 or self.east + across > 180:
            return Box(-180, south, 180, north)
        return Box(self.west - across, south, self.east + across, north)

    def cut_to(self, other: "Box") -> "Box":
        """The overlap of two boxes.

        If they are disjoint, its sides are swapped. The usual test for overlap then finds just what spans the gap.
        """
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))


def angles(origin: Position, latitudes: Floats | float, longitudes: Floats | float) -> Floats:
    """Distances in radians, by the haversine formula. They have the same digits from either end."""
    north, east = np.radians(np.abs(latitudes - origin.latitude)), np.radians(np.abs(longitudes - origin.longitude))
    cosines = np.cos(np.radians(origin.latitude)) * np.cos(np.radians(latitudes))
    haversine = np.sin(north / 2) ** 2 + cosines * np.sin(east / 2) ** 2
    return np.asarray(2 * np.arcsin(np.sqrt(np.minimum(haversine, 1))))


def in_metres(shapes: Shapes, origin: Position) -> Shapes:
    """The azimuthal equidistant projection. Within 100 km of the origin, lengths are right to 4 parts in 100,000."""

    def project(points: Floats) -> Floats:
        metres = _METRES_PER_RADIAN * angles(origin, points[:, 1], points[:, 0])
        east, latitudes = np.radians(points[:, 0] - origin.longitude), np.radians(points[:, 1])
        sine, cosine = math.sin(math.radians(origin.latitude)), math.cos(math.radians(origin.latitude))
        northward = cosine * np.sin(latitudes) - sine * np.cos(latitudes) * np.cos(east)
        bearings = np.arctan2(np.sin(east) * np.cos(latitudes), northward)
        return np.column_stack([metres * np.sin(bearings), metres * np.cos(bearings)])

    return np.asarray(shapely.transform(shapes, project))


class Surroundings:
    """All that lies within a radius of any of some shapes."""

    def __init__(self, shapes: Shapes, radius: float) -> None:
        self.radius, self.box = radius, Box.of(shapes).widened(radius)
        # Each cell of one degree has its own projection, since an extract may hold places far apart.
        cells = np.floor(shapely.bounds(shapes)[:, :2]) @ (1000, 1)
        self._groups = []
        for cell in np.unique(cells):
            members = shapes[cells == cell]
            box = Box.of(members)
            self._groups.append((box.midpoint, box.widened(radius), shapely.STRtree(in_metres(members, box.midpoint))))

    def reach(self, shapes: Shapes) -> Mask:
        """Which of the shapes have a point within the radius."""
        near = np.zeros(len(shapes), bool)
        west, south, east, north = shapely.bounds(shapes).T
        for origin, box, tree in self._groups:
            meets = (west <= box.east) & (east >= box.west) & (south <= box.north) & (north >= box.south)
            asked = np.flatnonzero(meets & ~near)
            # Asking for all within the radius would return every pair, which is quadratic.
            projected = in_metres(shapes[asked], origin)
            pairs, metres = tree.query_nearest(projected, return_distance=True, all_matches=False)
            near[asked[pairs[0][metres <= self.radius]]] = True
        return near


def reach_into(polygon: Shape, shapes: Shapes) -> Mask:
    """As in Overpass: a node on the border is inside, but a line that only touches it or runs along it is not."""
    shapely.prepare(polygon)
    inside: Mask = shapely.intersects(polygon, shapes)
    doubtful = np.flatnonzero(inside & (shapely.get_type_id(shapes) != shapely.GeometryType.POINT))
    doubtful = doubtful[~shapely.contains_properly(polygon, shapes[doubtful])]
    inside[doubtful] = ~shapely.touches(polygon, shapes[doubtful])
    return inside


def enclosed_by(lines: Sequence[Shape]) -> Shape | None:
    """The polygon inside an odd number of the rings that the lines form; None if a ring stays open."""
    paths = [shapely.get_coordinates(line) for line in lines]
    ends = Counter(tuple(path[end]) for path in paths for end in (0, -1))
    if not paths or any(count % 2 for count in ends.values()):
        return None
    if len(paths) == 1 and len(paths[0]) > 3 and (simple := shapely.polygons(paths[0])).is_valid:
        return simple
    segments = np.concatenate([np.hstack([path[:-1], path[1:]]) for path in paths])
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
    kept = faces[_are_enclosed(shapely.get_coordinates(shapely.point_on_surface(faces)), segments)]
    return shapely.union_all(kept) if len(kept) else None


def _are_enclosed(points: Floats, segments: Floats) -> Mask:
    """By the even-odd rule. A lake may have thousands of islands, so the points are taken in bands of latitude."""
    enclosed, from_the_south = np.zeros(len(points), bool), np.argsort(points[:, 1])
    south, north = np.sort(segments[:, [1, 3]], axis=1).T
    for start in range(0, len(points), _POINTS_PER_BAND):
        band = from_the_south[start : start + _POINTS_PER_BAND]
        in_band = segments[(north >= points[band[0], 1]) & (south <= points[band[-1], 1])]
        enclosed[band] = [_crossings(in_band, x, y) % 2 for x, y in points[band]]
    return enclosed


def _crossings(segments: Floats, x: float, y: float) -> int:
    """How many of the segments a ray from the point to the east crosses."""
    x1, y1, x2, y2 = segments[(segments[:, 1] > y) != (segments[:, 3] > y)].T
    return int(np.count_nonzero(x1 + (y - y1) * (x2 - x1) / (y2 - y1) > x))


def circle(center: Position, metres: float) -> Shape:
    stretch = np.array([1 / max(math.cos(math.radians(center.latitude)), 0.01), 1]) * metres / METRES_PER_DEGREE
    return shapely.transform(shapely.Point(0, 0).buffer(1), lambda points: points * stretch + center[::-1])


def square_kilometres(polygon: Shape) -> float:
    shrink = math.cos(math.radians(Box.of(polygon).midpoint.latitude))
    return float(polygon.area * shrink * (METRES_PER_DEGREE / 1000) ** 2)
