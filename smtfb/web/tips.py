"""Tool tips: what an OpenStreetMap tag means, in a layperson's words."""

from smtfb.semantic.nlmaps.generation.phrases import built_in_phrases
from smtfb.semantic.nlmaps.query import ANY, HERE

_KEYS = {
    "addr:housenumber": "The house number of the address",
    "addr:postcode": "The postcode of the address",
    "addr:street": "The street of the address",
    "aeroway": "A part of an airport",
    "amenity": "A facility for residents and visitors",
    "brand": "The chain or brand that a place belongs to",
    "building": "A building, and what it was built as",
    "capacity": "How many people or vehicles fit in",
    "craft": "The workshop of a trade",
    "cuisine": "The kind of food that is served",
    "denomination": "The branch of a religion",
    "ele": "The height above the sea, in metres",
    "email": "The e-mail address",
    "emergency": "Equipment or a service for emergencies",
    "fee": "Whether one has to pay",
    "highway": "A road or path, or something along one, such as a bus stop",
    "historic": "Something of historic interest",
    "internet_access": "Whether there is internet, and of what kind",
    "landuse": "What a stretch of land is used for",
    "leisure": "A place for free time",
    "man_made": "A structure other than a building",
    "natural": "A feature of the landscape",
    "office": "The office of a firm or an authority",
    "opening_hours": "When it is open",
    "operator": "Who runs it",
    "phone": "The telephone number",
    "place": "A settlement or a region",
    "railway": "A railway, or a part of one, such as a station",
    "religion": "The faith that a place belongs to",
    "shop": "A shop, and what it sells",
    "smoking": "Whether smoking is allowed",
    "sport": "The sport that is played there",
    "stars": "A hotel's rating",
    "tourism": "A place of interest or of use to visitors",
    "waterway": "Flowing water",
    "website": "The address of its website",
    "wheelchair": "Whether it can be used with a wheelchair",
    "wikipedia": "Its article on Wikipedia",
}


def tip(key: str, value: str) -> str | None:
    """From the phrase table if it has the tag, and otherwise the meaning of the key."""
    if (key, value) == HERE:
        return "The place where you are."
    kind = next((kind for kind in built_in_phrases() if kind.tags == ((key, value),)), None)
    sentences = [_KEYS[key]] if key in _KEYS else []
    if kind and value != ANY:
        sentences = [f"{sentences[0] if sentences else 'In plain words'}: {', '.join(kind.nouns)}"]
        sentences += [f"One goes there to {activity}" for activity in kind.activities[:1]]
    return " ".join(f"{sentence}." for sentence in sentences) or None
