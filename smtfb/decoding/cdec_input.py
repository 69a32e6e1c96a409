"""A line of cdec's input: a sentence or a lattice, perhaps inside `<seg>`, perhaps with a target to force."""

import ast
import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from smtfb._ext.weights import LARGEST
from smtfb.decoding.decoder import Arc, Positions
from smtfb.text.escapes import FIELDS

# An atomic group, because Python before 3.11.5 can match a possessive one wrongly.
_SEGMENT = re.compile(r"""\s*<seg((?>(?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'>]+))*))\s*>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""")
_GRAMMAR = re.compile(r"grammar(\d{0,6})")
# cdec lets the comma of a one-item tuple be left out, which Python then reads as no tuple at all.
_WORD_OR_MISSING_COMMA = re.compile(r"(?P<word>'(?:[^'\\]|\\.)*+'?)|(?<=\))\s*(?=\))")
_EMPTY_WORD = "*EPS*"
MAX_LATTICE_CHARACTERS = 2_000_000
MAX_ARCS = 200_000
MAX_ARC_FEATURES = 2_000_000
# Some versions of CPython raise SystemError if two threads build syntax trees at once.
_EVALUATING = threading.Lock()


class Segment(NamedTuple):
    source: Positions
    target: Positions | None
    grammars: list[str]
    identifier: str | None


def read_segment(line: str) -> Segment:
    """Raises ValueError for a malformed lattice or tag."""
    attributes = {}
    if tag := _SEGMENT.match(line):
        attributes = {name.lower(): "".join(values) for name, *values in _ATTRIBUTE.findall(tag[1])}
        line = line[tag.end() :].rstrip()
        line = line[: -len("</seg>")] if line.lower().endswith("</seg>") else line
    elif line.lstrip().lower().startswith("<seg "):
        raise ValueError('the tag is malformed; write <seg grammar="FILE" id="0"> words </seg>')
    numbered = [(int(match[1] or 0), path) for name, path in attributes.items() if (match := _GRAMMAR.fullmatch(name))]
    source, *others = re.split(r"(?<!\S)\|\|\|(?!\S)", line)
    if len(others) > 1:
        raise ValueError("it has more fields than `source ||| target`; write the word ||| as \\|||")
    target = _read_side(others[0]) if others and others[0].strip() else None
    return Segment(_read_side(source), target, [path for _, path in sorted(numbered)], attributes.get("id"))


def write_segment(words: Sequence[str], grammar: str, identifier: int) -> str:
    quote = "'" if '"' in grammar else '"'
    return f'<seg grammar={quote}{grammar}{quote} id="{identifier}"> {" ".join(map(FIELDS.escape, words))} </seg>'


def _read_side(text: str) -> Positions:
    text = text.strip()
    return _read_lattice(text) if text.startswith("((('") else [FIELDS.unescape(word) for word in text.split()]


def _read_lattice(text: str) -> Positions:
    """Python Lattice Format: for each position, a tuple of arcs `(word, cost or features, distance)`."""
    if len(text) > MAX_LATTICE_CHARACTERS:
        raise ValueError(f"the lattice has more than {MAX_LATTICE_CHARACTERS:,} characters; prune it")
    try:
        with _EVALUATING:
            nodes = ast.literal_eval(_WORD_OR_MISSING_COMMA.sub(lambda match: match["word"] or ",", text))
        positions = [[_read_arc(*arc) for arc in node] for node in nodes]
    except (SyntaxError, TypeError, ValueError, MemoryError, RecursionError, OverflowError):
        raise ValueError("the lattice is malformed; write it like ((('a',0.5,1),('b',1,2),),(('c',0,1),),)") from None
    for start, arcs in enumerate(positions):
        if not all(0 < arc.distance <= len(positions) - start for arc in arcs):
            raise ValueError(f"an arc from position {start} does not end inside the lattice")
    return _without_empty_words(positions)


def _read_arc(word: str, *values: Any) -> Arc:
    *costs, distance = values
    given = costs[0] if len(costs) == 1 else None
    named = given if isinstance(given, dict) else {f"LatticeCost_{i}": cost for i, cost in enumerate(costs)}
    features = {name: float(value) for name, value in named.items()}
    if not isinstance(distance, int) or not all(abs(value) <= LARGEST for value in features.values()):
        raise ValueError
    if not all(isinstance(text, str) and text.split() == [text] and text.encode() for text in (word, *features)):
        raise ValueError
    return Arc(word, distance, word, features)


def _without_empty_words(positions: list[list[Arc]]) -> list[list[Arc]]:
    """Fold each `*EPS*` arc into the word that follows it, or at the lattice's end into the word before it."""
    size = len(positions)
    endings: list[list[Mapping[str, float]]] = [[] for _ in range(size + 1)]  # wordless paths to the end
    total = features_made = 0

    def joined(arc: Arc, distance: int, features: Mapping[str, float]) -> Arc:
        nonlocal features_made
        summed = {name: arc.features.get(name, 0.0) + features.get(name, 0.0) for name in {**arc.features, **features}}
        if (features_made := features_made + len(summed)) > MAX_ARC_FEATURES:
            raise ValueError(f"without {_EMPTY_WORD}, the lattice has more than {MAX_ARC_FEATURES:,} costs; prune it")
        return arc._replace(distance=distance, features=summed)

    for start in reversed(range(size)):
        arcs = []
        for arc in positions[start]:
            end = start + arc.distance
            if arc.word != _EMPTY_WORD:
                arcs += [arc, *(joined(arc, size - start, ending) for ending in endings[end])]
            elif end == size:
                endings[start].append(arc.features)
            else:
                arcs += [joined(after, arc.distance + after.distance, arc.features) for after in positions[end]]
                endings[start] += [joined(arc, 0, ending).features for ending in endings[end]]
            if total + len(arcs) + len(endings[start]) > MAX_ARCS:
                raise ValueError(f"the lattice has more than {MAX_ARCS:,} arcs; prune it")
        positions[start] = arcs
        total += len(arcs)
    return positions
