"""The facts as FunQL sees them: numbered entities, with classes, relations and measures over them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from smtfb.semantic.geoquery.facts import SIGNATURES, Fact

CLASSES = ("country", "state", "city", "capital", "river", "place", "mountain", "lake", "major")
RELATIONS = ("loc", "next_to", "traverse", "capital", "high_point", "low_point")
MEASURES = ("population_1", "area_1", "density_1", "elevation_1", "len", "size")
MAJOR_CITY_POPULATION = 150_000
MAJOR_RIVER_LENGTH = 750
MAJOR_LAKE_AREA = 5_000


class World:
    """Entities are numbered as they are first met: by predicate, then in the file's order. Ties go to the lowest."""

    def __init__(self, facts: Sequence[Fact], original_faults: bool = False) -> None:
        self.original_faults = original_faults
        self.entities: dict[tuple[str, ...], int] = {}
        """By functor and names: `("cityid", "austin", "tx")`."""
        self.classes: dict[str, set[int]] = {name: set() for name in CLASSES}
        self.relations: dict[str, dict[int, set[int]]] = {f"{name}_{side}": {} for name in RELATIONS for side in "12"}
        """For `loc(x, y)`, `loc_1` leads from x to y and `loc_2` from y to x."""
        self.measures: dict[str, dict[int, list[float]]] = {name: {} for name in MEASURES}
        """A value for each fact that gives one: a river may be the low point of several states."""
        self.cities_named: dict[str, set[int]] = defaultdict(set)
        self._peaks: dict[tuple[str, float], int] = {}
        """The states' high points, by state and elevation."""
        self._add_facts(facts)
        self._keys = list(self.entities)
        self._terms = [f"{functor}({','.join(map(_atom, names))})" for functor, *names in self._keys]
        self._sort_keys = [(len(key), key) for key in self._keys]

    def terms(self, entities: Iterable[int]) -> list[str]:
        """As Prolog prints and sorts them, such as `cityid(austin,tx)`."""
        return [self._terms[entity] for entity in sorted(entities, key=self._sort_keys.__getitem__)]

    def name(self, entity: int) -> str:
        """Such as `austin, tx`."""
        return ", ".join(self._keys[entity][1:])

    def _add_facts(self, facts: Sequence[Fact]) -> None:
        """A fact `city(...)` goes to `_add_city`, and so on."""
        unused = {"road", "lake", "mountain"} if self.original_faults else {"road"}  # FunQL has no word for roads.
        for predicate in SIGNATURES:
            for name, arguments in facts:
                if name == predicate and name not in unused:
                    getattr(self, f"_add_{predicate}")(*arguments)
        for name, arguments in facts:
            if name == "state":  # Last, so that cities are numbered in the order of their own facts.
                self._add_capital(*arguments[:3])
        self._place_in_country()
        if self.original_faults:
            self.classes["mountain"] = self.classes["place"]

    def _entity(self, class_: str, *key: str) -> int:
        entity = self.entities.setdefault(key, len(self.entities))
        self.classes[class_].add(entity)
        if key[0] == "cityid":
            self.cities_named[key[1]].add(entity)
        return entity

    def _state(self, name: str) -> int:
        return self._entity("state", "stateid", name)

    def _relate(self, relation: str, first: int, second: int) -> None:
        self.relations[f"{relation}_1"].setdefault(first, set()).add(second)
        self.relations[f"{relation}_2"].setdefault(second, set()).add(first)

    def _measure(self, entity: int, **values: float) -> None:
        for measure, value in values.items():
            known = self.measures[measure].setdefault(entity, [])
            if value not in known:
                known.append(value)

    def _measure_region(self, region: int, population: float, area: float) -> None:
        self._measure(region, population_1=population, area_1=area, size=area)
        if area:
            self._measure(region, density_1=population / area)

    def _add_country(self, name: str, population: float, area: float) -> None:
        country = self._entity("country", "countryid", name)
        if not self.original_faults:
            self._measure_region(country, population, area)

    def _add_state(self, name: str, _abbreviation: str, _capital: str, population: float, area: float, *_: str) -> None:
        self._measure_region(self._state(name), population, float(area))

    def _add_capital(self, state_name: str, abbreviation: str, name: str) -> None:
        state, city = self._state(state_name), self._entity("capital", "cityid", name, abbreviation)
        self._relate("capital", state, city)
        if not self.original_faults:
            self._relate("loc", city, state)  # A small capital has no city fact to say so.

    def _add_city(self, state: str, abbreviation: str, name: str, population: float) -> None:
        city = self._entity("city", "cityid", name, abbreviation)
        self._relate("loc", city, self._state(state))
        self._measure(city, population_1=population, size=population)
        if population > MAJOR_CITY_POPULATION:
            self.classes["major"].add(city)

    def _add_river(self, name: str, length: float, states: list[str]) -> None:
        river = self._entity("river", "riverid", name)
        self._measure(river, len=length, size=length)
        for state in map(self._state, states):
            self._relate("loc", river, state)
            self._relate("traverse", river, state)
        if length > MAJOR_RIVER_LENGTH:
            self.classes["major"].add(river)

    def _add_border(self, state: str, _: str, neighbours: list[str]) -> None:
        for neighbour in neighbours:
            self._relate("next_to", self._state(state), self._state(neighbour))

    def _add_highlow(self, state: str, _: str, high: str, highest: float, low: str, lowest: float) -> None:
        peak = self._peaks[state, highest] = self._add_point("place", state, high, highest)
        self.classes["mountain"].add(peak)
        self._relate("high_point", self._state(state), peak)
        self._relate("low_point", self._state(state), self._add_point("place", state, low, lowest))

    def _add_mountain(self, state: str, _: str, name: str, elevation: float) -> None:
        # A state's highest mountain is listed twice, as "mckinley" and as its high point "mount mckinley".
        if (state, elevation) not in self._peaks:
            self._add_point("mountain", state, name, elevation)

    def _add_point(self, class_: str, state: str, name: str, elevation: float) -> int:
        point = self._entity(class_, "placeid", name)
        self._relate("loc", point, self._state(state))
        self._measure(point, elevation_1=elevation, size=elevation)
        return point

    def _add_lake(self, name: str, area: float, states: list[str]) -> None:
        lake = self._entity("lake", "lakeid", name)
        self._measure(lake, area_1=area, size=area)
        for state in states:
            self._relate("loc", lake, self._state(state))
        if area > MAJOR_LAKE_AREA:
            self.classes["major"].add(lake)

    def _place_in_country(self) -> None:
        """The format has one country, which some copies of geobase.pl leave unsaid."""
        country = min(self.classes["country"] or [self._entity("country", "countryid", "usa")])
        for entity in self.classes["state"].union(self.relations["loc_1"], self.classes["river"], self.classes["lake"]):
            self._relate("loc", entity, country)
        if not self.original_faults:
            for river in self.classes["river"]:
                self._relate("traverse", river, country)
        elevations = self.measures["elevation_1"]
        if places := sorted(self.classes["place"]):
            self._relate("high_point", country, max(places, key=lambda place: max(elevations[place])))
            self._relate("low_point", country, min(places, key=lambda place: min(elevations[place])))


def _atom(name: str) -> str:
    """A name as Prolog prints it."""
    if re.fullmatch(r"[a-z][a-zA-Z0-9_]*", name):
        return name
    return "'" + name.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
