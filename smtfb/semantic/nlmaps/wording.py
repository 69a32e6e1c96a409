"""The parts of a parse in English, as the form of statements shows them."""

from smtfb.semantic.trees import Tree, write_tree

_DISTANCES = {
    "WALKING_DIST": "Walking distance",
    "WALKDING_DIST": "Walking distance",
    "DIST_INTOWN": "Within the town",
    "DIST_OUTTOWN": "A little out of town",
    "DIST_DAYTRIP": "A day trip away",
}
_MEASURES = {
    "": "How far is it?",
    "km": "How far is it, in kilometres?",
    "mi": "How far is it, in miles?",
    "walk": "Can I walk there?",
    "car": "Do I need a car?",
}


def describe(node: Tree) -> str:
    label, children = node.label, node.children
    if not children:
        return label
    match label:
        case "area":
            return ", ".join(describe(child).removeprefix("name: ") for child in children)
        case "keyval":
            key, values = map(describe, children)
            return f"{key}: {'any' if values == '*' else values}"
        case "and" | "or":
            return f" {label} ".join(map(describe, children))
        case "qtype":
            return " ".join(map(_describe_request, children))
        case "dist":
            return _MEASURES.get(children[-1].children[0].label, _MEASURES[""])
        case "around":
            return "Around or near"
        case "topx":
            return "The closest" if children[0].label == "1" else f"The {children[0].label} closest"
        case "maxdist":
            distance = children[0].label
            return _DISTANCES.get(distance, f"Within {distance} metres")
        case "north" | "south" | "east" | "west":
            return f"To the {label}"
    return ", ".join(map(describe, children))


def _describe_request(request: Tree) -> str:
    top = next((child.children[0].label for child in request.children if child.label == "topx"), None)
    limit = f" Only {top}." if top else ""
    match request.label:
        case "count":
            return "How many?"
        case "least":
            return "Is there one?" if top == "1" else f"Are there at least {top}?"
        case "latlong":
            return f"Where?{limit}"
        case "findkey":
            return f"What is the {describe(request.children[0])}?{limit}"
        case "nodup":
            return f"{_describe_request(request.children[0])} No repeats."
    return write_tree(request)
