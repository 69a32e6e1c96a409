import json
import math
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from smtfb.semantic.trees import Tree, write_tree
from tiny_map import MARKUP

CAFES, BANKS, HERE = (f"nwr(keyval({tag}))" for tag in ("'amenity','cafe'", "'amenity','bank'", "'location','me'"))
NAMES = "findkey('name')"


def area(name):
    return f"area(keyval('name',{write_tree(Tree(name, (), True))}))"


def named(name):
    return area(name).replace("area", "nwr", 1)


def query(*scope, qtype="count"):
    return f"query({','.join(scope)},qtype({qtype}))"


def around(center, objects, radius, top=""):
    return f"around(center({center}),search({objects}),maxdist({radius}){top})"


def dist(*ends, measure=""):
    return f"dist({','.join(query(end, qtype='latlong') for end in ends)}{measure})"


WEST = area("Westland")


@pytest.mark.parametrize(
    ("parse", "answer"),
    [
        (query(WEST, CAFES, qtype=NAMES), "Café Süd, North"),
        (query(WEST, CAFES, qtype="latlong(topx(1)),count,least(topx(3))"), "no and 2 and 0.0200000 0.0200000"),
        (query(WEST, CAFES, qtype="findkey('cuisine')"), "ice cream, coffee, coffee"),
        (query(WEST, CAFES, qtype="nodup(findkey('cuisine'))"), "ice cream, coffee"),
        (query(WEST, CAFES, qtype="findkey(and('name','website'))"), "Café Süd, http://n.example/a b and North"),
        (query(WEST, CAFES, qtype="findkey('website',topx(1))"), "http://n.example/a b"),
        (query(WEST, BANKS, qtype=NAMES), "Two Lines"),
        (query(WEST, "nwr(keyval('amenity',and('zoo','cafe')))", qtype=NAMES), " and Café Süd, North"),
        (query(WEST, "nwr(keyval('amenity',or('cafe','bank')),keyval('cuisine','*'))"), "2"),
        (query(WEST, "nwr(keyval('cuisine','ice_cream'))"), "0"),
        (query(WEST, "nwr(keyval('amenity','zoo'))", qtype=NAMES), ""),
        (query(WEST, named("Burger King"), qtype="least(topx(1))"), "no"),
        # A node on the border is in both areas. A way counts if it passes through, but not if it only touches.
        (query("area(keyval('name',and('Westland','Eastland')))", "nwr(keyval('amenity','bench'))"), "1 and 1"),
        (query(area("Newton"), "nwr(keyval('highway','*'))", qtype="latlong"), "0.0300000 0.0050000"),
        (query(WEST, "nwr(keyval('highway','track'))"), "0"),
        (query("area(keyval('admin_level','8'))", CAFES), "3"),
        (query(f"north({area('Newton')},{CAFES})", qtype=NAMES), "North"),
        (query(f"south({around(named('North'), CAFES, 'DIST_INTOWN')})", qtype=NAMES), "Café Süd"),
        # From the road's line, whose ends are kilometres away.
        (query(around(named("Through Road"), CAFES, 1112)), "2"),
        (query(around(named("Through Road"), CAFES, 1110)), "0"),
        (query(around(BANKS, CAFES, "DIST_DAYTRIP", ",topx(1)"), qtype=f"count,{NAMES}"), "4 and North"),
        (query(around(named("North"), CAFES, "9" * 17)), "4"),
        (dist(around(named("Two\nLines"), CAFES, "DIST_INTOWN"), measure=",for('walk')"), "yes"),
        (dist(around(named("Two\nLines"), CAFES, "DIST_INTOWN"), measure=",for('car')"), "no"),
        (dist(around(named("Far East"), BANKS, "WALKDING_DIST"), measure=",for('walk')"), "no"),
        (dist(around(named("Far East"), BANKS, "WALKING_DIST"), measure=",for('car')"), ""),
    ],
)
def test_answers(tiny_map, parse, answer):
    reply = tiny_map.reply(parse)
    assert (reply.text, reply.problem) == (answer, None)
    assert tiny_map.execute(parse) == tiny_map.answer(parse).text == answer


def test_distances(tiny_map):
    there, back = (tiny_map.execute(dist(*map(named, ends))) for ends in [("North", "Café Süd"), ("Café Süd", "North")])
    assert there == back
    assert float(there) == pytest.approx(6371 * math.radians(0.02))
    miles = tiny_map.execute(dist(named("North"), named("Café Süd"), measure=",unit(mi)"))
    assert float(miles) == pytest.approx(3959 * math.radians(0.02))


@pytest.mark.parametrize(
    ("name", "cafes"),
    [
        ("Newton", "Café Süd, North"),
        ("NEWTON", "Café Süd, North"),
        ("Newton, Eastland", "Far East"),
        ("newton,westland", "Café Süd, North"),
        ("City of Westland", "Café Süd, North"),
    ],
)
def test_a_name_picks_its_most_important_area(tiny_map, name, cafes):
    assert tiny_map.execute(query(area(name), CAFES, qtype=NAMES)) == cafes


@pytest.mark.parametrize(
    "name", ["cafe sued", "CAFE SUD", "Cafe\u0301 Su\u0308d", "the South Cafe", "Café Süd, Newton"]
)
def test_a_name_is_found_in_other_spellings(tiny_map, name):
    assert tiny_map.execute(query(named(name), qtype=NAMES)) == "Café Süd"


def test_a_village_without_a_boundary_is_a_circle_and_says_so(tiny_map):
    answer = tiny_map.answer(query(area("Dotby"), BANKS))
    assert (answer.text, answer.areas) == ("1", ["node/8"])
    assert "1,000 m" in answer.remark


@pytest.mark.parametrize(
    ("parse", "words"),
    [
        (query(area("Atlantis"), CAFES), "no area named 'Atlantis'"),
        (query(area("Newton, Atlantis"), CAFES), "'Newton, Atlantis'"),
        (query(area("East"), CAFES), "Did you mean 'Eastland'?"),
        (query(area("Cutoff"), CAFES), "no whole boundary"),
        (query("area(keyval('name','Newton'),keyval('place','city'))", CAFES), "with 'place=city'"),
        (query("area(keyval('name',or('Newton','Atlantis')))", CAFES), "'Atlantis'"),
        (query(around(named("Through"), CAFES, 500)), "Did you mean 'Through Road'?"),
        (query(around(f"{area('Eastland')},{named('North')}", CAFES, 500)), "'North' in 'Eastland'"),
        (query(named("Atlantis"), qtype="latlong"), "'Atlantis'"),
        (dist(named("North"), named("Atlantis"), measure=",for('car')"), "'Atlantis'"),
        (query(area(""), CAFES), "''"),
    ],
)
def test_an_unknown_place_is_said_to_be_unknown(tiny_map, parse, words):
    answer = tiny_map.answer(parse)
    assert (tiny_map.execute(parse), answer.text, answer.problem_kind) == ("", "", "unknown_place")
    assert words in answer.problem


@pytest.mark.parametrize(
    ("parse", "kind"),
    [
        ("", "invalid"),
        ("query(nwr(", "invalid"),
        ("answer(state(all))", "invalid"),
        (query(named("\ud800")), "invalid"),
        (dist("nwr(keyval('amenity',and('cafe','bar')))", CAFES), "invalid"),
        (query("nwr(" + ",".join(["keyval('a',and('b','c'))"] * 5) + ")"), "too_large"),
        pytest.param(query(named("x" * 10**6)), "too_large", id="giant"),
        (query(around(HERE, CAFES, 500)), "needs_location"),
    ],
)
def test_a_bad_parse_is_a_problem_and_never_an_exception(tiny_map, parse, kind):
    assert tiny_map.answer(parse).problem_kind == kind
    assert tiny_map.execute(parse) == ""


def test_the_users_area_and_location(tiny_map):
    nearest = query(around(HERE, CAFES, "DIST_INTOWN", ",topx(1)"), qtype=NAMES)
    assert tiny_map.answer(nearest, location=(0.039, 0.02)).text == "North"
    assert tiny_map.answer(query(CAFES, qtype="findkey('name',topx(1))"), location=(0.02, 0.13)).text == "Far East"
    assert float(tiny_map.answer(dist(HERE, named("North")), location=(0.04, 0.02)).text) == 0
    assert tiny_map.answer(nearest, location=(math.nan, 0)).problem_kind == "invalid"
    assert [tiny_map.answer(query(CAFES), area=name).text for name in (None, "Eastland", "Nowhere")] == ["4", "1", ""]
    assert tiny_map.answer(query(WEST, CAFES), area="Eastland").text == "2"
    assert tiny_map.answer(query(named("North"), qtype=NAMES), area="Eastland").text == "North"
    assert tiny_map.answer(query(named("North")), area="Eastland").text == "0"
    assert tiny_map.answer(query(around(named("North"), BANKS, 500)), area="Eastland").text == "1"
    assert [tiny_map.area_at(*at) for at in [(0.02, 0.02), (0.07, 0.02), (5, 5)]] == [
        "Newton",
        "City of Westland",
        None,
    ]


def test_items_are_linked_to_their_features(tiny_map):
    parse = query(around(named("Two\nLines"), CAFES, 3000), qtype="count,nodup(findkey('cuisine')),findkey('website')")
    answer = json.loads(json.dumps(tiny_map.answer(parse).as_object()))
    features = answer["geojson"]["features"]
    linked = [[(i["text"], [features[f]["id"] for f in i["features"]]) for i in p["items"]] for p in answer["parts"]]
    assert linked == [
        [("2", ["node/1", "node/2"])],
        [("ice cream", ["node/1"]), ("coffee", ["node/1", "node/2"])],
        [("http://n.example/a_b", ["node/2"])],
    ]
    assert features[1]["geometry"] == {"type": "Point", "coordinates": [0.02, 0.04]}
    roles = [(feature["properties"]["role"], feature["properties"]["parts"]) for feature in features]
    assert roles == [("result", [0, 1]), ("result", [0, 1, 2]), ("center", [])]


def test_pages_add_up_to_the_answer(tiny_map):
    pages = [tiny_map.answer(query(CAFES, qtype=f"count,{NAMES}"), offset=offset, limit=3) for offset in (0, 3, 6)]
    assert [page.text for page in pages] == ["4 and Café Süd, North, In the Hole", "4 and Far East", "4"]
    assert [(page.total, len(page.geojson["features"])) for page in pages] == [(4, 3), (4, 1), (4, 0)]


def test_search(tiny_map):
    assert tiny_map.search("east").text == "Eastland, Far East"
    assert [feature["id"] for feature in tiny_map.search("Newton, Eastland").geojson["features"]] == ["relation/3"]
    assert {tiny_map.search(name).problem_kind for name in ("Atlantis", "", "%", "_")} == {"unknown_place"}


def test_markup_stays_text_in_sql(tiny_map):
    answer = tiny_map.answer(query(area(MARKUP), named(MARKUP), qtype="latlong"))
    assert [feature["properties"]["name"] for feature in answer.geojson["features"]] == [MARKUP]
    assert tiny_map.search(MARKUP).total == 2
    assert tiny_map.execute(query("""nwr(keyval('amenity','*'),keyval('k"ey','*'))""")) == "1"
    assert tiny_map.execute(query(r"nwr(keyval('amenity','x\') OR 1=1 --'))")) == "0"


def test_markup_stays_text_in_overpass(tiny_map):
    written = tiny_map.overpass(query(area(MARKUP), """nwr(keyval('k"ey','"];out;\\n'))"""))
    strings = r'"(?:[^"\\]|\\.)*"'
    assert list(map(json.loads, re.findall(strings, written))) == ["name", MARKUP, 'k"ey', '"];out;\n']
    assert re.sub(strings, "S", written) == "[out:json];(way(9)[S=S];);map_to_area->.a;(nwr[S=S](area.a););out count;"
    assert "{{" not in written
    assert "\\u000a" not in written  # Overpass takes only \n.


def test_overpass(tiny_map):
    either = "nwr(keyval('amenity',or('cafe','bar')),keyval('name','*'))"
    parse = query(f"north({around(f'{WEST},' + named('south cafe'), either, 'WALKING_DIST')})", qtype=NAMES)
    near = "(around.center:1000)(if:lat()>0.0200000);"
    assert tiny_map.overpass(parse) == (
        '[out:json];(relation(1)["name"="City of Westland"];);map_to_area->.a;'
        "(node(id:1);)->.named3;(nwr.named3(area.a);)->.center;"
        f'(nwr["amenity"="cafe"]["name"]{near}nwr["amenity"="bar"]["name"]{near});out tags center;'
    )
    assert tiny_map.overpass("nonsense") == tiny_map.overpass(query(HERE, qtype="latlong")) == ""


def test_overpass_takes_only_the_objects_that_a_respelt_name_picks(tiny_map):
    parse = query("nwr(keyval('type','*'),keyval('name','Newton, Eastland'))")
    assert tiny_map.overpass(parse) == '[out:json];(relation(id:3);)->.named1;(nwr.named1["type"];);out count;'


@pytest.mark.parametrize(
    ("parse", "remark"),
    [
        (query(WEST, "nwr(keyval('amenity',and('zoo','spa')))", qtype=NAMES), "Nothing was found."),
        (query(WEST, "nwr(keyval('amenity',and('zoo','cafe')))", qtype=NAMES), None),
        (query(named("North"), qtype="findkey('phone')"), "Nothing was found. The map gives no 'phone' for the place."),
        (query(CAFES, qtype="count,findkey('phone')"), "The map gives no 'phone' for any of the 4 places."),
        (query(CAFES, qtype="findkey('name',topx(0))"), "Nothing was found."),
    ],
)
def test_an_empty_list_is_explained(tiny_map, parse, remark):
    assert tiny_map.reply(parse).remark == remark


def test_threads_share_a_database(tiny_map):
    parses = [query(area(name), CAFES, qtype="latlong") for name in ("Westland", "Eastland", "Newton", "Atlantis")] * 50
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(tiny_map.execute, parses)) == list(map(tiny_map.execute, parses))


@pytest.mark.parametrize(
    "limit", ["store.CPU_SECONDS", "selection.MOST_OBJECTS", "selection.MOST_CENTERS", "evaluation.MOST_LISTED"]
)
def test_work_past_a_limit_is_refused(tiny_map, monkeypatch, limit):
    parse = query(around(BANKS, CAFES, 50_000), qtype="latlong")
    with monkeypatch.context() as patched:
        patched.setattr(f"smtfb.semantic.nlmaps.{limit}", 0)
        assert tiny_map.answer(parse).problem_kind == "too_large"
    assert tiny_map.answer(parse).total == 4
