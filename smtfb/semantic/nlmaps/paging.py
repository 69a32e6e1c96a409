"""A page of an answer, whose items are linked to GeoJSON features (Lawrence 2018, section 4.2.1)."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtfb.semantic.answer import Answer, Item, Part, feature_collection
from smtfb.semantic.nlmaps.outcome import Entry, Finding, Outcome
from smtfb.semantic.nlmaps.query import COUNTING
from smtfb.semantic.nlmaps.store import Store, label_of

MOST_CENTERS_SHOWN = 50
_ABOUT_ALL = (*COUNTING, "dist")
"""These requests have one entry for all their objects, which stands on every page."""


def page(outcome: Outcome, store: Store, offset: int, limit: int) -> Answer:
    """`offset` and `limit` count objects. An item is on each page that holds one of its objects."""
    everything = _paging_order(outcome)
    numbers = everything[offset : offset + limit].tolist()
    indexes = {number: index for index, number in enumerate(numbers)}
    branches = [[_on_page(finding, indexes) for finding in findings] for findings in outcome.branches]
    parts = [
        Part(finding.request, [Item(text, [indexes[number] for number in linked]) for text, linked in finding.entries])
        for findings in branches
        for finding in findings
    ]
    centers = [number for number in dict.fromkeys(outcome.centers) if number not in indexes][:MOST_CENTERS_SHOWN]
    features = _features(store, numbers, "result") + _features(store, centers, "center")
    for at, part in enumerate(parts):
        for index in {index for item in part.items for index in item.features}:
            features[index]["properties"]["parts"].append(at)
    return Answer(Outcome(branches).text, parts, feature_collection(features), len(everything), offset)


def _paging_order(outcome: Outcome) -> NDArray[np.int64]:
    """The first object of each listed item leads, so that the first page shows as many different items as it can."""
    findings = [finding for findings in outcome.branches for finding in findings]
    listed = [entry.numbers for request, entries in findings if request not in _ABOUT_ALL for entry in entries]
    counted = [entry.numbers for request, entries in findings if request in _ABOUT_ALL for entry in entries]
    groups = [[numbers[0] for numbers in listed], [number for numbers in listed for number in numbers[1:]], *counted]
    ordered = np.concatenate([np.asarray(group, np.int64) for group in groups])
    _, first_occurrences = np.unique(ordered, return_index=True)
    return ordered[np.sort(first_occurrences)]


def _on_page(finding: Finding, indexes: dict[int, int]) -> Finding:
    if finding.request in _ABOUT_ALL:
        numbers = np.fromiter(indexes, np.int64)
        entries = [Entry(text, numbers[np.isin(numbers, linked)].tolist()) for text, linked in finding.entries]
        return finding._replace(entries=entries)
    entries = [Entry(text, [number for number in linked if number in indexes]) for text, linked in finding.entries]
    return finding._replace(entries=[entry for entry in entries if len(entry.numbers)])


def _features(store: Store, numbers: Sequence[int], role: str) -> list[dict[str, Any]]:
    features = []
    for number, latitude, longitude, stored in store.columns("number, latitude, longitude, tags", numbers):
        tags = json.loads(stored)
        point = {"type": "Point", "coordinates": [round(longitude, 7), round(latitude, 7)]}
        properties = {"name": tags.get("name"), "tags": tags, "role": role, "parts": []}
        features.append({"type": "Feature", "id": label_of(number), "geometry": point, "properties": properties})
    return features
