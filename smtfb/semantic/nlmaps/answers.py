"""A page of an answer, whose items are linked to GeoJSON features (Lawrence 2018, section 4.2.1)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smtfb.semantic.nlmaps.outcome import Entry, Finding, Outcome
from smtfb.semantic.nlmaps.query import ProblemKind
from smtfb.semantic.nlmaps.store import Store, label_of

MOST_CENTERS_SHOWN = 50
_ABOUT_ALL = ("least", "count", "dist")
"""These parts stand on every page."""


class Item(NamedTuple):
    text: str
    features: list[int]
    """Positions among the page's features."""


class Part(NamedTuple):
    request: str
    items: list[Item]


def _collection(features: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    return {"type": "FeatureCollection", "features": list(features)}


@dataclass(frozen=True)
class Answer:
    text: str = ""
    """This page as one line. Empty if there is a problem, or nothing was found to list."""
    parts: list[Part] = field(default_factory=list)
    geojson: dict[str, Any] = field(default_factory=_collection)
    total: int = 0
    """The objects on all pages, without the centres."""
    offset: int = 0
    areas: list[str] = field(default_factory=list)
    """The ids of the areas that were searched."""
    notes: list[str] = field(default_factory=list)
    problem: str | None = None
    problem_kind: ProblemKind | None = None

    @property
    def remark(self) -> str | None:
        """What to tell someone who sees only the text."""
        return self.problem or " ".join([*([] if self.text else ["Nothing was found."]), *self.notes]) or None

    def as_object(self) -> dict[str, Any]:
        parts = [{"request": part.request, "items": [item._asdict() for item in part.items]} for part in self.parts]
        return {**vars(self), "parts": parts}


def page(outcome: Outcome, store: Store, offset: int, limit: int) -> Answer:
    everything = _paging_order(outcome)
    numbers = everything[offset : offset + limit].tolist()
    places = {number: place for place, number in enumerate(numbers)}
    branches = [[_on_page(finding, places) for finding in findings] for findings in outcome.branches]
    parts = [
        Part(finding.request, [Item(text, [places[number] for number in linked]) for text, linked in finding.entries])
        for findings in branches
        for finding in findings
    ]
    centers = [number for number in dict.fromkeys(outcome.centers) if number not in places][:MOST_CENTERS_SHOWN]
    features = _features(store, numbers, "result") + _features(store, centers, "center")
    for at, part in enumerate(parts):
        for place in {place for item in part.items for place in item.features}:
            features[place]["properties"]["parts"].append(at)
    return Answer(Outcome(branches).text, parts, _collection(features), len(everything), offset)


def _paging_order(outcome: Outcome) -> NDArray[np.int64]:
    """The first object of each listed item leads, so that the first page shows as many different items as it can."""
    findings = [finding for findings in outcome.branches for finding in findings]
    listed = [entry.numbers for f in findings if f.request not in _ABOUT_ALL for entry in f.entries]
    counted = [entry.numbers for f in findings if f.request in _ABOUT_ALL for entry in f.entries]
    groups = [[numbers[0] for numbers in listed], [number for numbers in listed for number in numbers[1:]], *counted]
    ordered = np.concatenate([np.asarray(group, np.int64) for group in groups])
    return ordered[np.sort(np.unique(ordered, return_index=True)[1])]


def _on_page(finding: Finding, places: dict[int, int]) -> Finding:
    if finding.request in _ABOUT_ALL:
        numbers = np.fromiter(places, np.int64)
        entries = [Entry(text, numbers[np.isin(numbers, linked)].tolist()) for text, linked in finding.entries]
        return finding._replace(entries=entries)
    entries = [Entry(text, [number for number in linked if number in places]) for text, linked in finding.entries]
    return finding._replace(entries=[entry for entry in entries if len(entry.numbers)])


def _features(store: Store, numbers: Sequence[int], role: str) -> list[dict[str, Any]]:
    features = []
    for number, latitude, longitude, stored in store.columns("number, latitude, longitude, tags", numbers):
        tags = json.loads(stored)
        point = {"type": "Point", "coordinates": [round(longitude, 7), round(latitude, 7)]}
        properties = {"name": tags.get("name"), "tags": tags, "role": role, "parts": []}
        features.append({"type": "Feature", "id": label_of(number), "geometry": point, "properties": properties})
    return features
