"""Synthetic questions about shops, with their NLmaps parses."""

import random

TOWNS = ["Ashby", "Brindle", "Coldwater", "Dunmore", "East Fenwick", "Farrow"]
KNOWN = {
    "bakeries": ("shop", "bakery"),
    "butchers": ("shop", "butcher"),
    "florists": ("shop", "florist"),
    "banks": ("amenity", "bank"),
    "chemists": ("amenity", "pharmacy"),
    "schools": ("amenity", "school"),
    "hotels": ("tourism", "hotel"),
    "museums": ("tourism", "museum"),
}
RARE = {f"{value}s": ("shop", value) for value in ("kiosk", "tailor", "optician", "jeweller", "cobbler", "draper")}
RARE |= {value: ("shop", value) for value in ("pottery", "hardware", "stationery")}
FORMS = {
    "Where are {} in {}?": "latlong",
    "How many {} are in {}?": "count",
    "Are there {} in {}?": "least(topx(1))",
    "Name the {} in {}": "findkey('name')",
}


def parse(tag, town, request="latlong"):
    return f"query(area(keyval('name','{town}')),nwr(keyval('{tag[0]}','{tag[1]}')),qtype({request}))"


def pairs(count, seed, things=KNOWN, forms=FORMS):
    """The questions, and their parses."""
    rng, made = random.Random(seed), []
    for _ in range(count):
        (words, tag), (form, request) = rng.choice(list(things.items())), rng.choice(list(forms.items()))
        town = rng.choice(TOWNS)
        made.append((form.format(words, town), parse(tag, town, request)))
    return tuple(map(list, zip(*made, strict=True)))


def training_pairs():
    """Each rare shop occurs once, which teaches a parser to copy unknown words."""
    parts = [pairs(120, 1), *(pairs(1, seed, dict([item])) for seed, item in enumerate(RARE.items()))]
    return [line for part in parts for line in part[0]], [line for part in parts for line in part[1]]
