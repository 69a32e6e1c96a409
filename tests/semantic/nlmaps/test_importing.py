import bz2
import gzip
import shutil
import sqlite3
from contextlib import closing
from functools import reduce

import pytest

from smtfb import InputError, import_database, open_database
from tiny_map import elements, xml

osmium = pytest.importorskip("osmium")
shapely = pytest.importorskip("shapely")

CAFES = "query(area(keyval('name','Westland')),nwr(keyval('amenity','cafe')),qtype(count))"


@pytest.fixture
def imported(tmp_path):
    def imported(name, content):
        (tmp_path / name).write_bytes(content)
        return import_database(tmp_path / name, tmp_path / "a, b.db", force=True)

    return imported


@pytest.fixture
def pbf(tiny_map, tmp_path):
    with osmium.SimpleWriter(tmp_path / "written.pbf") as writer:
        osmium.apply(tiny_map.path.with_name("tiny.osm"), writer)
    return (tmp_path / "written.pbf").read_bytes()


def test_every_form_of_a_file_gives_one_database(tiny_map, imported, pbf):
    forms = {
        "a.osm.pbf": pbf,
        "A.OSM.GZ": gzip.compress(xml()),
        "a.osm.bz2": bz2.compress(xml()),
        "windows.xml": b"\xef\xbb\xbf" + xml().replace(b"\n", b"\r\n"),
        "unsorted.osm": xml(elements()[::-1]),
        "merged.osm": xml(elements() * 2),
    }
    assert {name: imported(name, content).digest for name, content in forms.items()} == dict.fromkeys(
        forms, tiny_map.digest
    )
    assert imported("other.osm", xml(elements()[1:])).digest != tiny_map.digest


def test_an_editors_negative_ids(imported):
    database = imported("drawn.osm", xml(elements(-1)))
    assert [feature["id"] for feature in database.answer(CAFES).geojson["features"]] == ["node/-2", "node/-1"]


def test_what_was_deleted_in_an_editor_is_left_out(imported):
    cafe = '<node id="{}" {} lat="0" lon="0"><tag k="amenity" v="cafe"/></node>'.format
    deleted_way = '<way id="1" action="delete"><nd ref="1"/><tag k="amenity" v="cafe"/></way>'
    saved = f"""<osm version="0.6" generator="JOSM">{cafe(1, "")}{cafe(2, "action='delete'")}{deleted_way}</osm>"""
    found = imported("edited.osm", saved.encode()).answer("query(nwr(keyval('amenity','cafe')),qtype(count))")
    assert [feature["id"] for feature in found.geojson["features"]] == ["node/1"]


def test_a_way_that_is_cut_off_keeps_what_is_there(imported):
    nodes = [f'<node id="{id_}" lat="0" lon="{id_ / 100}"/>' for id_ in (1, 2, 8, 9)]
    refs = {1: (1, 2, 5, 8, 9), 2: (5, 6), 3: (1, 5)}
    ways = [
        f'<way id="{id_}">' + "".join(f'<nd ref="{ref}"/>' for ref in listed) + '<tag k="highway" v="path"/></way>'
        for id_, listed in refs.items()
    ]
    database = imported("cut.osm", xml(nodes + ways))
    assert database.execute("query(nwr(keyval('highway','path')),qtype(latlong))") == (
        "0.0000000 0.0500000, 0.0000000 0.0100000"
    )
    here = "center(nwr(keyval('location','me')))"
    near = f"query(around({here},search(nwr(keyval('highway','*'))),maxdist(900)),qtype(count))"
    assert [database.reply(near, location=(0, east)).text for east in (0.05, 0.085)] == ["0", "1"]


def test_a_search_crosses_the_date_line(imported):
    nodes = [
        f'<node id="{i}" lat="-17" lon="{x}"><tag k="name" v="P{i}"/></node>' for i, x in [(1, 179.999), (2, -179.999)]
    ]
    near = "query(around(center(nwr(keyval('name','P1'))),search(nwr(keyval('name','P2'))),maxdist(300)),qtype(count))"
    assert imported("fiji.osm", xml(nodes)).execute(near) == "1"


def test_a_lake_with_islands_that_touch_or_hold_ponds():
    from smtfb.semantic.nlmaps.geometry import enclosed_by

    islands = [shapely.box(x, y, x + 1, y + 1) for x in range(1, 24) for y in range(1, 24) if x % 3 and y % 2]
    ponds = [island.centroid.buffer(0.2, quad_segs=2) for island in islands[::5]]
    rings = [shapely.box(0, 0, 25, 25), *islands, *ponds]
    lake = enclosed_by([shapely.LineString(ring.exterior) for ring in rings])
    assert lake.equals(reduce(shapely.symmetric_difference, rings))


def test_bad_files_are_refused_and_leave_nothing(imported, pbf, tmp_path):
    files = {
        "cut.osm.pbf": pbf[:-20],
        "flipped.osm.pbf": pbf[:-60] + bytes(20) + pbf[-40:],
        "empty.osm.pbf": b"",
        "page.osm.pbf": b"<!DOCTYPE html><html>404</html>",
        "page.osm": b"<html>404</html>",
        "binary.osm": pbf,
        "cut.osm": xml()[:-30],
        "cut.osm.gz": gzip.compress(xml())[:-30],
        "cut.osm.bz2": bz2.compress(xml())[:-30],
        "latin.osm": xml().decode().encode("cp1252"),
        "id.osm": xml(['<node id="x" lat="0" lon="0"/>']),
        "huge.osm": xml([f'<node id="{2**60}" lat="0" lon="0"><tag k="a" v="b"/></node>']),
        "coordinate.osm": xml(['<node id="1" lat="north" lon="0"/>']),
        "nothing.osm": xml([]),
        "change.osm": b'<osmChange version="0.6"></osmChange>',
        "download": xml(),
    }
    for name, content in files.items():
        with pytest.raises(InputError, match=name):
            imported(name, content)
        assert not list(tmp_path.glob("*.db*"))
    with pytest.raises(InputError, match="no such file"):
        import_database(tmp_path / "absent.pbf", tmp_path / "db")


def test_a_newer_or_damaged_database_is_refused(tiny_map, tmp_path):
    copy = shutil.copy(tiny_map.path, tmp_path / "db")
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute("UPDATE areas SET polygon = x'00'")
    assert open_database(copy).answer(CAFES).problem_kind == "damaged"
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute("UPDATE about SET version = version + 1")
    with pytest.raises(InputError, match="newer format"):
        open_database(copy)
    with closing(sqlite3.connect(shutil.copy(tiny_map.path, copy))) as connection, connection:
        connection.execute("UPDATE extent SET west = NULL")
    with pytest.raises(InputError, match="no extent"):
        open_database(copy)
    copy.write_bytes(tiny_map.path.read_bytes()[:-5000])
    with pytest.raises(InputError, match="damaged or cut off"):
        open_database(copy)
