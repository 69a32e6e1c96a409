"""The executor on real extracts, against brute force, osmium's polygons and the corpora's parses."""

import pytest

pytest.importorskip("osmium")
pytest.importorskip("shapely")

import osmium
import shapely

import smtfb
from osm_brute_force import RandomParses, World
from smtfb.text.lines import TextFile

EXTRACTS = {
    "monaco-2026": ["Monaco", "Fontvieille", "Monte-Carlo", "La Condamine", "Monaco-Ville", "Larvotto"],
    "liechtenstein-2021": ["Liechtenstein", "Vaduz", "Schaan", "Planken", "Triesenberg", "Unterland", "Gamprin"],
}
PARSES = 300


@pytest.fixture(scope="module", params=EXTRACTS)
def extract(request, data, tmp_path_factory):
    file = data / "osm" / f"{request.param}.osm.pbf"
    return file, smtfb.import_database(file, tmp_path_factory.mktemp("osm") / "map.db"), EXTRACTS[request.param]


def test_answers_equal_brute_force(extract):
    file, database, areas = extract
    world = World(file)
    generator = RandomParses(world, areas, seed=1)
    parses = [generator.parse() for _ in range(PARSES)]
    informative = 0
    for parse in parses:
        expected, answer = world.answer(parse), database.reply(parse)
        assert answer.problem is None, parse
        if isinstance(expected, float):
            assert float(answer.text) == pytest.approx(expected, abs=1e-9), parse
        else:
            assert answer.text == expected, parse
        informative += answer.text not in ("", "0", "no", " and ")
    assert informative > PARSES / 2
    used = {node.label for parse in parses for node in database.language.read(parse).nodes()}
    assert used >= {production.label for production in database.language.productions if not production.is_open}


def test_polygons_equal_osmiums(extract):
    file, database, _ = extract
    factory, expected = osmium.geom.WKBFactory(), {}
    for area in osmium.FileProcessor(file).with_areas().with_filter(osmium.filter.KeyFilter("name")):
        if area.is_area() and not area.from_way() and area.num_rings()[0]:
            expected[f"relation/{area.orig_id()}"] = shapely.from_wkb(factory.create_multipolygon(area))
    found = database.shapes(expected)
    assert len(expected) > 20
    assert [id_ for id_, polygon in expected.items() if not polygon.equals(found[id_])] == []


def test_strays_do_not_move_the_main_area(extract):
    _, database, areas = extract
    assert database.default_area == areas[0]
    assert database.bounds.east - database.bounds.west < 0.2


def test_gold_parses_execute(data, tmp_path):
    """A sample. `scripts/osm_executor.py` runs them all."""
    database = smtfb.import_database(data / "osm/heidelberg-roads-with-boundary.osm.pbf", tmp_path / "map.db")
    parses = [*TextFile(data / "nlmaps-v1/test.mrl"), *TextFile(data / "nlmaps-v2/dev.mrl.gz")][::4]
    assert {database.reply(parse).problem_kind for parse in parses} == {None, "unknown_place"}
    area = "area(keyval('name','Heidelberg'),keyval('de:place','city'))"
    assert int(database.execute(f"query({area},nwr(keyval('highway','bus_stop')),qtype(count))")) > 100
