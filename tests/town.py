"""A synthetic town for the web tests: its extract, and questions about it with their parses."""

from itertools import product
from xml.etree.ElementTree import Element, SubElement, tostring

MARKUP = '<img src=x onerror="window.injected=1"><b>Bold</b>'
SQL = "Bobby'); DROP TABLE objects; --"
OVERPASS = 'Evil"];out;node["a'
BENCHES = 230
RESTAURANTS = {"Luigi's": "italian", "Roma": "italian", "Lotus": "thai", MARKUP: MARKUP, SQL: "fish", OVERPASS: "fish"}
KINDS = {
    "restaurants": ("amenity", "restaurant"),
    "hotels": ("tourism", "hotel"),
    "museums": ("tourism", "museum"),
    "benches": ("amenity", "bench"),
    "parks": ("leisure", "park"),
}
INSIDE = {"latitude": 50.0051234, "longitude": 8.0067891}


def extract():
    """Millbrook is a square from 50.00 N, 8.00 E to 50.02 N, 8.02 E."""
    nodes, ways = [], []

    def tagged(element, tags):
        for key, value in tags.items():
            SubElement(element, "tag", k=key, v=value)
        return element

    def node(north, east, **tags):
        position = {"lat": f"{50 + north / 1000:.7f}", "lon": f"{8 + east / 1000:.7f}"}
        nodes.append(tagged(Element("node", position, id=str(len(nodes) + 1)), tags))
        return str(len(nodes))

    def way(corners, closed=True, **tags):
        ways.append(element := Element("way", id=str(len(ways) + 1)))
        ids = [node(*corner) for corner in corners]
        for reference in ids + ids[:closed]:
            SubElement(element, "nd", ref=reference)
        tagged(element, tags)

    way([(0, 0), (0, 20), (20, 20), (20, 0)])
    way([(12, 12), (12, 16), (16, 16), (16, 12)], leisure="park", name="Green Park")
    way([(10, 1), (10, 19)], closed=False, highway="residential", name="<b>High</b> & Low")
    node(9, 9, place="town", name="Millbrook")
    for at, (name, cuisine) in enumerate(RESTAURANTS.items()):
        node(4 + 2 * at, 3 + 2 * at, amenity="restaurant", name=name, cuisine=cuisine)
    node(15, 5, tourism="hotel", name="Grand Hotel")
    node(5, 15, tourism="museum", name="Clock Tower")
    for at in range(BENCHES):
        node(1 + at // 16, 1 + at % 16, amenity="bench")
    border = Element("relation", id="1")
    SubElement(border, "member", type="way", ref="1", role="outer")
    tagged(border, {"type": "boundary", "boundary": "administrative", "admin_level": "8", "name": "Millbrook"})
    osm = Element("osm", version="0.6")
    osm.extend([*nodes, *ways, border])
    return tostring(osm, "utf-8")


def pairs():
    asks = {"How many {} are there": "count", "Where are the {}": "latlong", "Name the {}": "findkey('name')"}
    for town, (words, qtype), (kind, tag) in product(["Millbrook", "Oakham", "Ely", ""], asks.items(), KINDS.items()):
        area = f"area(keyval('name','{town}'))," if town else ""
        yield f"{words.format(kind)}{town and ' in ' + town}?", f"query({area}nwr(keyval{tag}),qtype({qtype}))"
    for town in ("Millbrook", "Oakham", "Ely"):
        objects = f"area(keyval('name','{town}')),nwr(keyval('amenity','restaurant'))"
        yield f"Which cuisines are there in {town}?", f"query({objects},qtype(nodup(findkey('cuisine'))))"
    for kind, tag in KINDS.items():
        around = f"center(nwr(keyval('location','me'))),search(nwr(keyval{tag})),maxdist(DIST_INTOWN),topx(1)"
        yield f"Which of the {kind} is closest to me?", f"query(around({around}),qtype(findkey('name')))"
