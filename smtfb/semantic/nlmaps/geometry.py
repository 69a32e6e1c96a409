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
        """Holds all within that distance. At a pole or the date line it takes in every longitude."""
        degrees = 1.001 * metres / METRES_PER_DEGREE
        south, north = self.south - degrees, self.north + degrees
        across = degrees / math.cos(math.radians(min(max(-south, north), 90)))
        if self.west - across < -180 or self.east + across > 180:
            return Box(-180, south, 180, north)
        return Box(self.west - across, south, self.east + across, north)

    def cut_to(self, other: "Box") -> "Box":
        """For disjoint boxes, the gap between them with its sides swapped: a line that meets both spans it."""
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))


def angles(origin: Position, latitudes: Floats | float, longitudes: Floats | float) -> Floats:
    """In radians, by the haversine formula. The same digits in both directions."""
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
        near = np.zeros(len(shapes), bool)
        west, south, east, north = shapely.bounds(shapes).T
        for origin, box, tree in self._groups:
            meets = (west <= box.east) & (east >= box.west) & (south <= box.north) & (north >= box.south)
            asked = np.flatnonzero(meets & ~near)
            # Asking for all within the radius would return every pair, which is quadratic.
            pairs, metres = tree.query_nearest(
                in_metres(shapes[asked], origin), return_distance=True, all_matches=False
            )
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
    kept = [face for face in faces if _crossings(segments, shapely.point_on_surface(face)) % 2]
    return shapely.union_all(kept) if kept else None


def _crossings(segments: Floats, point: Shape) -> int:
    """Of a ray from the point to the east."""
    x1, y1, x2, y2 = segments[(segments[:, 1] > point.y) != (segments[:, 3] > point.y)].T
    return int(np.count_nonzero(x1 + (point.y - y1) * (x2 - x1) / (y2 - y1) > point.x))


def circle(center: Position, metres: float) -> Shape:
    stretch = np.array([1 / max(math.cos(math.radians(center.latitude)), 0.01), 1]) * metres / METRES_PER_DEGREE
    return shapely.transform(shapely.Point(0, 0).buffer(1), lambda points: points * stretch + center[::-1])


def square_kilometres(polygon: Shape) -> float:
    shrink = math.cos(math.radians(Box.of(polygon).midpoint.latitude))
    return float(polygon.area * shrink * (METRES_PER_DEGREE / 1000) ** 2)
