"""What an extract offers to ask about: its areas, its named places, and how many it has of each kind of thing."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from smtfb.semantic.nlmaps.generation.phrases import Kind
from smtfb.semantic.nlmaps.geometry import Position
from smtfb.semantic.nlmaps.naming import SETTLEMENT, folded, names_of
from smtfb.semantic.nlmaps.query import ANY, Tag
from smtfb.semantic.nlmaps.selection import Selector

MOST_NAMES = 100_000
"""The most important objects are kept."""
LONGEST_NAME = 60
_OPEN_KEYS = ("amenity", "craft", "historic", "leisure", "office", "shop", "tourism")
"""Their values name kinds of place, so one that the table lacks is its own phrase."""
_STREETS = ("primary", "secondary", "tertiary", "residential", "pedestrian", "living_street")
_LEAST_USES = 2
"""A value that is used only once may be a typing error."""
_MOST_UNLISTED = 100
_MOST_CUISINES = 30
_VALUE = re.compile("[a-z]{3,}(?:_[a-z]+){0,2}")


class Place(NamedTuple):
    name: str
    weight: float
    position: Position
    noun: str | None
    """What kind of place it is."""


class Survey:
    def __init__(self, selector: Selector, kinds: Sequence[Kind]) -> None:
        self.selector = selector
        self.kinds = [*kinds, *self._unlisted(kinds)]
        self.counts = {kind: min(map(self._count, kind.tags)) for kind in self.kinds}
        self.cuisines = [value for _, value in self._values(("cuisine",))][:_MOST_CUISINES]
        self.areas: dict[str, float] = {}
        """The names of regions and settlements, with a weight that grows with their size."""
        self.places: list[Place] = []
        self.names: dict[str, None] = {}
        """All that the parser should know, the most important first."""
        self.brands: list[str] = []
        """The names of chains: those that several businesses share, or that one with the tag `brand` has."""
        self.streets: list[str] = []
        self._read_names()

    def _count(self, tag: Tag) -> int:
        matching, parameters = ("key = ?", tag[:1]) if tag[1] == ANY else ("key = ? AND value = ?", tag)
        statement = f"SELECT count(*) FROM (SELECT 1 FROM tags WHERE {matching} LIMIT 1000)"
        return int(self.selector.store.rows(statement, *parameters).fetchone()[0])

    def _values(self, keys: Sequence[str]) -> list[Tag]:
        """The tags with these keys whose values read as words, the commonest first."""
        statement = (
            "SELECT key, value FROM tags WHERE key IN (SELECT value FROM json_each(?))"
            " GROUP BY key, value HAVING count(*) >= ? ORDER BY count(*) DESC, key, value"
        )
        rows = self.selector.store.rows(statement, json.dumps(keys), _LEAST_USES)
        return [(key, value) for key, value in rows if _VALUE.fullmatch(value) and value != "yes"]

    def _unlisted(self, kinds: Sequence[Kind]) -> list[Kind]:
        """Kinds of place that the extract has and the phrase table lacks, each named after its tag."""
        tags = {tag for kind in kinds for tag in kind.tags}
        taken = {folded(phrase) for kind in kinds for phrase in (*kind.nouns, *kind.goods)}
        found = []
        for key, value in self._values(_OPEN_KEYS):
            noun = value.replace("_", " ") + (f" {key}" if key in ("shop", "office") else "")
            if (key, value) not in tags and folded(noun) not in taken:
                taken.add(folded(noun))
                found.append(Kind(((key, value),), (noun,)))
        return found[:_MOST_UNLISTED]

    def _read_names(self) -> None:
        """A name that is also a common noun, such as `Parking`, is left out: it would hide the noun."""
        nouns = {kind.tags[0]: kind.nouns[0] for kind in reversed(self.kinds) if len(kind.tags) == 1 and kind.nouns}
        common = {folded(word) for kind in self.kinds for word in (*kind.nouns, *kind.goods)}
        statement = (
            "SELECT tags, latitude, longitude, importance, square_kilometres FROM"
            " (SELECT number, importance FROM names WHERE main GROUP BY number ORDER BY 2 DESC, 1 LIMIT ?)"
            " JOIN objects USING (number) LEFT JOIN areas USING (number) ORDER BY importance DESC, number"
        )
        businesses: Counter[str] = Counter()
        for stored, latitude, longitude, importance, size in self.selector.store.rows(statement, MOST_NAMES):
            tags = json.loads(stored)
            spellings = (name for key, name in names_of(tags) if ":" not in key or key == "name:en")
            usable = [name for name in spellings if _is_typable(name) and folded(name) not in common]
            self.names |= dict.fromkeys(usable)
            if (name := tags["name"]) not in usable or "route" in tags:
                continue
            if importance < SETTLEMENT:
                noun = next((nouns[tag] for tag in tags.items() if tag in nouns), None)
                self.places.append(Place(name, 1 + importance / 4, Position(latitude, longitude), noun))
                if tags.get("highway") in _STREETS:
                    self.streets.append(name)
                businesses[name] += _signs_of_a_chain(tags)
            elif size is not None:
                self.areas.setdefault(name, 1 + math.log1p(size))
        self.brands = [name for name, count in businesses.items() if count > 1]


def _signs_of_a_chain(tags: dict[str, str]) -> int:
    if "shop" not in tags and "amenity" not in tags:
        return 0
    return 2 if "brand" in tags else 1


def _is_typable(name: str) -> bool:
    """Whether it survives in a question, whose spaces are normalised and whose final punctuation is dropped."""
    is_plain = name == " ".join(name.split()) and name.isprintable() and name[-1:] not in "?!." and ";" not in name
    return is_plain and 2 < len(name) <= LONGEST_NAME and any(map(str.isalpha, name))
