"""Asking, through the API."""

import json
from xml.etree import ElementTree

import pytest

import smtfb
import town

CUISINES = "Which cuisines are there in Millbrook?"


def names(answer):
    return [feature["properties"]["name"] for feature in answer["geojson"]["features"]]


def claims(reading):
    return {statement["kind"]: statement["claim"] for statement in reading["statements"]}


def test_items_lead_to_their_markers(site):
    reading = site.ask(CUISINES)
    answer = reading["answer"]
    linked = {item["text"]: [names(answer)[at] for at in item["features"]] for item in answer["parts"][0]["items"]}
    assert linked["italian"] == ["Luigi's", "Roma"]
    assert linked["thai"] == ["Lotus"]
    assert [statement["text"] for statement in reading["statements"][:2]] == ["Millbrook", "amenity: restaurant"]
    tips = [tag["description"] for statement in reading["statements"] for tag in statement["tags"]]
    assert tips[0] is None and "place to eat" in tips[1] and "kind of food" in tips[2]
    assert site.entries() == []


def test_shapes_of_the_area_and_the_answer(site):
    from shapely import box
    from shapely.geometry import shape

    area, park = site.ask("Where are the parks in Millbrook?")["answer"]["shapes"]["features"]
    assert (area["properties"]["role"], park["properties"]["role"]) == ("area", "result")
    assert shape(area["geometry"]).equals(box(8, 50, 8.02, 50.02))
    assert shape(park["geometry"]).equals(box(8.012, 50.012, 8.016, 50.016))


def test_a_huge_answer_is_paged(site):
    reading = site.ask("How many benches are there in Millbrook?")
    pages = [reading["answer"], *(site.post("answer", id=reading["id"], offset=offset) for offset in (100, 200, 300))]
    assert [len(page["geojson"]["features"]) for page in pages] == [100, 100, 30, 0]
    assert {page["text"] for page in pages} == {str(town.BENCHES)}
    assert len({feature["id"] for page in pages for feature in page["geojson"]["features"]}) == town.BENCHES


def test_the_area_field_and_the_location(site):
    assert site.ask("How many hotels are there?", area="Millbrook")["answer"]["text"] == "1"
    assert site.ask("How many hotels are there?", area="Green Park")["answer"]["text"] == "0"
    assert "Unknown place" in site.ask("How many hotels are there?", area="Atlantis")["answer"]["problem"]
    closest = "Which of the restaurants is closest to me?"
    assert "location" in site.ask(closest)["answer"]["problem"]
    assert site.ask(closest, location=town.INSIDE)["answer"]["text"] == "Roma"
    assert site.post("place", **town.INSIDE) == {"area": "Millbrook"}
    assert site.post("place", latitude=0, longitude=0) == {"area": None}


def test_a_name_is_searched_when_parsing_fails(serve):
    site = serve(threshold=1)
    reading = site.ask("clock tower")
    assert (reading["parse"], reading["answer"]["searched"], names(reading["answer"])) == ("", True, ["Clock Tower"])
    assert site.post("answer", id=reading["id"]) == reading["answer"]
    assert "did not understand" in site.ask("no such thing")["answer"]["problem"]


@pytest.mark.parametrize("name", [town.MARKUP, town.SQL, town.OVERPASS])
def test_hostile_names_stay_text_in_sql_and_overpass(site, name):
    assert site.ask(name)["question"] == name
    quoted = name.replace("')", "\\')")
    reading = site.ask("Where?", parse=f"query(nwr(keyval('name','{quoted}')),qtype(latlong))")
    assert names(reading["answer"]) == [name]
    # Overpass QL escapes these characters as JSON does.
    start = reading["overpass"].index('["name"=') + len('["name"=')
    assert json.JSONDecoder().raw_decode(reading["overpass"], start)[0] == name
    assert "Unknown place" in site.ask("How many hotels are there?", area=name)["answer"]["problem"]
    assert site.ask("How many restaurants are there in Millbrook?")["answer"]["text"] == "6"


def test_a_no_offers_the_best_parse_without_the_statement(site, millbrook):
    question, parser = "How many hotels are there in Millbrook?", smtfb.load(millbrook["parser"])
    ranked = [parse.output for parse in parser.kbest(question, 100)]
    first = site.ask(question)
    second = site.post("alternative", id=first["id"], verdicts={claims(first)["Question Type"]: False})["reading"]
    assert second["parse"] == next(parse for parse in ranked if "qtype(count)" not in parse)
    third = site.post("alternative", id=second["id"], verdicts={claims(second)["Question Type"]: False})["reading"]
    assert len({claims(reading)["Question Type"] for reading in (first, second, third)}) == 3
    assert site.entries() == []


def test_an_alternative_keeps_what_was_confirmed(site):
    first = site.ask("How many hotels are there in Millbrook?")
    verdicts = {claim: kind != "POI(s)" for kind, claim in claims(first).items()}
    second = site.post("alternative", id=first["id"], verdicts=verdicts)["reading"]
    assert [kind for kind, claim in claims(first).items() if claims(second)[kind] != claim] == ["POI(s)"]
    site.post("alternative", 422, id=first["id"], verdicts={claims(first)["Town"]: True})


def test_the_background_map_is_drawn_from_the_database(site):
    # By the slippy-map formulas, 50.01 N, 8.01 E lies on this tile, 348.0 pixels from its top.
    svg = ElementTree.fromstring(site.client.get("api/sketch/15/17113/11111.svg").content)
    assert "<b>High</b> & Low" in [text.text for text in svg.findall(".//{*}text")]
    (street,) = svg.findall("{*}g[@stroke='#fff']/{*}path")
    assert street.get("d").split()[1::2] == ["348.0", "348.0"]
    assert site.client.get("api/sketch/0/0/0.svg").status_code == 200
    for tile in ("3/8/0", "99999999/0/0", "-1/0/0"):
        assert site.client.get(f"api/sketch/{tile}.svg").status_code == 404


def test_geoquery_with_a_translator_and_without_a_map(serve, demo_files):
    models = {"parser": demo_files / "parser", "translator": demo_files / "translator"}
    site = serve(**models, database=demo_files / "facts.db")
    assert site.client.get("api/site").json() == {"map": None, "translator": True, "judging": False, "examples": []}
    question = (demo_files / "few.de").read_text().splitlines()[0]
    expected = smtfb.ask(question, **models, database=demo_files / "facts.db")
    reading = site.ask(question)
    assert (reading["source"], reading["parse"], reading["answer"]["text"]) == expected[:3]
    assert reading["source"] != question == site.ask(question, translate=False)["source"]
    assert reading["statements"] == []
    site.post("feedback", id=reading["id"], helpful=True)
    site.post("feedback", id=reading["id"], parse=reading["parse"])
    logged = [(entry["question"], entry["source"], entry["reward"]) for entry in site.entries()]
    assert logged == [(question, reading["source"], 1)] * 2
