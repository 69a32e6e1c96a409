"""How an object may be spelt, and how important it is among those of its name."""

import re
from collections.abc import Iterator, Mapping

from smtfb.text.spelling import skeleton

SETTLEMENT = 50
"""The least importance of an administrative area or a settlement."""
SETTLEMENT_RADII = {
    "city": 5000,
    "town": 2500,
    "borough": 1500,
    "village": 1000,
    "suburb": 1000,
    "quarter": 500,
    "hamlet": 500,
    "neighbourhood": 300,
}
"""In metres. A circle of this size stands for a settlement that is mapped as a node alone."""

_PLACES = {"country": 90, "state": 80, "city": 72, "town": 66, "island": 62, "borough": 60, "village": 58, "suburb": 56}
"""The importance of each value of `place`."""
_SIGHTS = ("tourism", "historic", "natural", "leisure", "amenity", "aeroway", "railway", "shop", "place")
_NAME_KEY = re.compile(r"(?:(?:alt|int|loc|nat|official|old|reg|short)_)?name(?::[a-z]{2,3}(?:-\w+)?)?")
_TITLE = re.compile(
    r"^(?:(?:city|town|borough|municipality|county) of|(?:markt|stadt)?gemeinde|stadt|ville de) | \(.*\)$",
    re.IGNORECASE,
)
_MARKS = re.compile(r"[\s!-/:-@\[-`{-~«»‐-‧]+")


def folded(name: str) -> str:
    """The form in which names are compared: without case, accents and punctuation."""
    return " ".join(_MARKS.sub(" ", re.sub("['’]", "", skeleton(name))).split())


def names_of(tags: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each name with its key. `City of Edinburgh` is also plain `Edinburgh`."""
    for key, value in tags.items():
        if "name" in key and _NAME_KEY.fullmatch(key):
            yield from ((key, name) for name in dict.fromkeys([value, *value.split(";")]))
            if "admin_level" in tags:
                yield key, _TITLE.sub("", value)


def admin_level(tags: Mapping[str, str]) -> int | None:
    level = tags.get("admin_level", "")
    return int(level) if re.fullmatch("[1-9]|1[0-2]", level) else None


def importance(tags: Mapping[str, str]) -> int:
    """From 0 to 100: countries, then smaller areas and settlements, then what has an encyclopaedia's article."""
    if (level := admin_level(tags)) and tags.get("boundary", "administrative") == "administrative" and "type" in tags:
        return 100 - 4 * level
    if (place := tags.get("place")) in _PLACES or place in SETTLEMENT_RADII:
        return _PLACES.get(place or "", SETTLEMENT)
    is_sight = any(key in tags for key in _SIGHTS) and "information" not in tags
    return 20 * ("wikipedia" in tags or "wikidata" in tags) + 10 * is_sight + min(len(tags) // 2, 9)
