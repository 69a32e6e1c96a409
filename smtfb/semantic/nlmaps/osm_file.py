"""The objects of an OpenStreetMap file, streamed with their shapes."""

import errno
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

import osmium
import shapely
from xopen import xopen

from smtfb.errors import InputError
from smtfb.semantic.nlmaps.geometry import Shape
from smtfb.semantic.nlmaps.store import LARGEST_ID, NODE, RELATION, WAY, number_of


class Element(NamedTuple):
    number: int
    tags: dict[str, str]
    shape: bytes | None
    """None if the file holds no point of it."""
    whole: bool = True
    """Whether the file holds all of its nodes or ways."""


class OsmFile:
    """Read `nodes`, then `ways`, then `relations`. Each is a pass of its own, so the file need not be sorted."""

    def __init__(self, path: Path, file_format: str, scratch: Path) -> None:
        self.path, self._format = path, file_format
        # osmium cuts its setting at commas, so under such a path the nodes stay in memory.
        index = "flex_mem" if "," in str(scratch) else f"sparse_file_array,{scratch / 'nodes'}"
        if not shutil.disk_usage(scratch).free:  # osmium takes 0 for unknown, and would crash on its mapped file.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        try:
            self._locations = osmium.index.create_map(index)
        except RuntimeError as error:  # It takes 16 MB of the disk at once.
            raise OSError(f"cannot write the index of nodes: {error}") from None
        self._locator = osmium.NodeLocationsForWays(self._locations)
        self._locator.ignore_errors()
        self._factory = osmium.geom.WKBFactory()

    def nodes(self) -> Iterator[Element]:
        def read(node: Any) -> Element:
            shape = bytes.fromhex(self._factory.create_point(node)) if node.location.valid() else None
            return Element(number_of(NODE, node.id), dict(node.tags), shape)

        return self._read(osmium.osm.NODE, read, self._locator, osmium.filter.EmptyTagFilter())

    def ways(self) -> Iterator[Element]:
        """Untagged ones too, of which relations are made."""
        return self._read(osmium.osm.WAY, self._way, self._locator)

    def relations(self, way_shapes: Callable[[list[int]], list[bytes]]) -> Iterator[Element]:
        """`way_shapes` gives those of the numbers that exist. A member that is a relation adds no shape."""

        def read(relation: Any) -> Element:
            members = dict.fromkeys((member.type, member.ref) for member in relation.members)
            numbers = [number_of(WAY, id_) for type_, id_ in members if type_ == "w" and abs(id_) < LARGEST_ID]
            lines = way_shapes(numbers)
            points = [shapely.Point(point) for type_, id_ in members if type_ == "n" and (point := self._point(id_))]
            shape = _collected([*shapely.get_parts(shapely.from_wkb(lines) if lines else []), *points])
            return Element(number_of(RELATION, relation.id), dict(relation.tags), shape, len(lines) == len(numbers))

        return self._read(osmium.osm.RELATION, read, osmium.filter.EmptyTagFilter())

    def _way(self, way: Any) -> Element:
        number, tags = number_of(WAY, way.id), dict(way.tags)
        try:
            return Element(number, tags, bytes.fromhex(self._factory.create_linestring(way)))
        except (osmium.InvalidLocationError, RuntimeError):  # It is cut off at the extract's edge, or is one point.
            runs = self._runs(way)
        pieces = [shapely.LineString(run) if len(set(run)) > 1 else shapely.Point(run[0]) for run in runs if run]
        return Element(number, tags, pieces[0].wkb if len(pieces) == 1 else _collected(pieces), len(runs) == 1)

    def _runs(self, way: Any) -> list[list[tuple[float, float]]]:
        """The way's points, cut wherever the file lacks a node."""
        runs: list[list[tuple[float, float]]] = [[]]
        for node in way.nodes:
            point = (node.lon, node.lat) if node.location.valid() else self._point(node.ref)
            if point:
                runs[-1].append(point)
            else:
                runs.append([])
        return runs

    def _point(self, id_: int) -> tuple[float, float] | None:
        try:
            location = self._drawn_nodes[id_] if id_ < 0 else self._locations.get(id_)
        except KeyError:
            return None
        return (location.lon, location.lat) if location.valid() else None

    @cached_property
    def _drawn_nodes(self) -> dict[int, Any]:
        """Editors give new nodes negative ids, which osmium's index does not take."""
        found = self._read(osmium.osm.NODE, lambda node: (node.id, node.location))
        return {id_: location for id_, location in found if id_ < 0}

    @cached_property
    def _deleted(self) -> set[tuple[str, int]]:
        """The editor JOSM saves a deleted object with a mark that osmium does not read. By type's letter and id."""
        deleted = set()

        def note(name: str, attributes: dict[str, str]) -> None:
            if attributes.get("action") == "delete":
                deleted.add((name[0], int(attributes.get("id", 0))))

        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        with xopen(self.path, "rb", threads=0) as stream:
            parser.ParseFile(stream)
        return deleted

    def _read(self, entities: Any, convert: Callable[[Any], Any], *handlers: Any) -> Iterator[Any]:
        try:
            file = osmium.io.File(str(self.path.resolve()), self._format)
            with osmium.io.Reader(file, entities, osmium.io.ThreadPool(1, 4)) as reader:
                if reader.header().has_multiple_object_versions:
                    raise InputError(f"{self.path} holds the history of objects; import a plain extract")
                edited = self._format != "pbf" and reader.header().get("generator").startswith("JOSM")
                objects: Iterable[Any] = osmium.OsmFileIterator(reader, *handlers)
                for found in objects:
                    if abs(found.id) >= LARGEST_ID:
                        raise InputError(f"{self.path} has the id {found.id}; the largest is {LARGEST_ID - 1}")
                    if found.visible and not (edited and (found.type_str(), found.id) in self._deleted):
                        yield convert(found)
        except InputError:
            raise
        except (RuntimeError, ValueError, IndexError, EOFError, expat.ExpatError, osmium.InvalidLocationError) as error:
            if os.strerror(errno.ENOSPC) in str(error):  # osmium reports a full disk as it does a bad file.
                raise OSError(f"cannot write the index of nodes: {error}") from None
            reason = re.sub(r"[^ -~]", "?", str(error))[:200]
            remedy = "download it again, and check that its name ends as its format does"
            raise InputError(f"{self.path} is damaged, cut off or no OpenStreetMap file ({reason}); {remedy}") from None


def _collected(shapes: list[Shape]) -> bytes | None:
    if not shapes:
        return None
    only_lines = all(isinstance(shape, shapely.LineString) for shape in shapes)
    return bytes((shapely.multilinestrings if only_lines else shapely.geometrycollections)(shapes).wkb)
