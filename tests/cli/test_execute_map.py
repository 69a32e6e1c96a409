import json

HERE = "center(nwr(keyval('location','me')))"
PARSES = [
    "query(nwr(keyval('amenity','cafe')),qtype(findkey('name')))",
    "",
    "query(area(keyval('name','Atlantis')),nwr(keyval('amenity','cafe')),qtype(count))",
    f"query(around({HERE},search(nwr(keyval('amenity','cafe'))),maxdist(900)),qtype(count))",
]


def test_each_form_of_output_has_one_line_for_each_parse(run, tiny_map):
    def execute(*options):
        given = "--area", "Eastland", "--location", "0.02, 0.02"
        return run("execute", tiny_map.path, *given, *options, stdin="\r\n".join(PARSES))

    text = execute()
    assert text.stdout == "Far East\n\n\n1\n"
    assert text.stderr == "standard input, line 3: Unknown place: this database has no area named 'Atlantis'.\n"
    collections = list(map(json.loads, execute("--geojson").stdout.splitlines()))
    assert [(found["type"], [feature["id"] for feature in found["features"]]) for found in collections] == [
        ("FeatureCollection", ids) for ids in (["node/4"], [], [], ["node/1"])
    ]
    assert execute("--overpass").stdout.splitlines()[1:] == [
        "",
        "",
        '[out:json];(nwr["amenity"="cafe"](around:900,0.0200000,0.0200000););out count;',
    ]


def test_options_that_do_not_fit(run, tiny_map, tmp_path):
    assert "latitude and the longitude" in run("execute", tiny_map.path, "--location", "95,0", code=2).stderr
    (tmp_path / "facts.pl").write_text("state(ohio,oh,columbus,10,5,1,a,b,c,d).\n")
    run("database", "import", tmp_path / "facts.pl", "--output", tmp_path / "db")
    assert "no OpenStreetMap data" in run("execute", tmp_path / "db", "--geojson", code=2).stderr
