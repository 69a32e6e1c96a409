"""What is known of names: how the training questions spelt them, and the user's list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from smtfb._ext.name_tagger import LONGEST_NAME
from smtfb.errors import InputError, excerpt
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Kind, Step
from smtfb.semantic.parsing.words import Reader, Words
from smtfb.text.lines import Text, lines_of, name_of

LONGEST_ENDING, SHORTEST_BASE = 2, 4

_HEADER = ["type", "constant"]


class Listed(NamedTuple):
    spelling: str
    text: str
    type: str
    """Empty if the list does not say."""


class Sense(NamedTuple):
    """What some words stood for."""

    text: str
    type: str
    parent: str


def read_names(names: Text, language: Language, question_language: str) -> list[Listed]:
    """One name a line; or, under the header `type constant LANGUAGE...`, its type, its text and its spellings."""
    file, header, listed = name_of(names, "names"), list[str](), list[Listed]()
    types = {production.type for production in language.productions if production.is_name}
    for number, line in enumerate(lines_of(names), 1):
        fields = [field.strip() for field in line.split("\t")]
        if not any(fields):
            continue
        if not header and not listed and fields[:2] == _HEADER:
            header = fields
        elif not header:
            if any(fields[1:]):
                raise InputError.at(file, number, "a list with columns starts with the header `type constant en ...`")
            listed.append(Listed(fields[0], fields[0], ""))
        elif not 2 <= len(fields) <= len(header) or not fields[1]:
            raise InputError.at(file, number, f"expected the tab-separated columns {', '.join(header)}")
        elif fields[0] not in language.types:
            known = ", ".join(sorted(types)) or "none"
            raise InputError.at(file, number, f"{excerpt(fields[0])} is no type; {language.name}'s names are: {known}")
        elif fields[0] in types:
            spellings = [field for code, field in zip(header, fields, strict=False) if code == question_language]
            listed += [Listed(spelling, fields[1], fields[0]) for spelling in filter(None, spellings or fields[1:2])]
    return listed


def names_among(steps: Iterable[Step]) -> dict[tuple[int, int], Sense]:
    return {
        (copy.start, copy.end): Sense(copy.text, fragment.leaves[-1].type, parent)
        for fragment, copy, parent in steps
        if copy and copy.kind == Kind.NAME
    }


class Usage:
    """Counts, over some questions, of their names and of their words inside and outside names."""

    def __init__(self) -> None:
        self.senses: dict[str, Counter[Sense]] = {}
        self.inside: Counter[str] = Counter()
        self.outside: Counter[str] = Counter()

    def add(self, words: Words, steps: Sequence[Step]) -> "Usage":
        named: set[int] = set()
        for (start, end), sense in names_among(steps).items():
            self.senses.setdefault(words.key(start, end), Counter())[sense] += 1
            named.update(range(start, end))
        for position, word in enumerate(words.words):
            (self.inside if position in named else self.outside)[word.stem] += 1
        return self

    def to_json(self) -> dict[str, Any]:
        senses = [[key, *sense, count] for key, counts in self.senses.items() for sense, count in counts.items()]
        return {"senses": senses, "inside": self.inside, "outside": self.outside}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Usage":
        usage = cls()
        for key, *sense, count in content["senses"]:
            usage.senses.setdefault(key, Counter())[Sense(*sense)] = count
        usage.inside, usage.outside = Counter(content["inside"]), Counter(content["outside"])
        return usage


class Entry(NamedTuple):
    seen: dict[Sense, int]
    listed: Sequence[Listed]
    inflected: bool = False
    """Whether the words are the name with an ending."""


class Gazetteer:
    def __init__(self, usage: Usage, listed: Sequence[Listed], reader: Reader) -> None:
        self.usage = usage
        self.listed: dict[str, list[Listed]] = defaultdict(list)
        for name in listed:
            self.listed[reader.phrase(name.spelling).key()].append(name)
        keys = [key.split(" ") for key in (*usage.senses, *self.listed)]
        self._prefixes = {" ".join(key[:size]) for key in keys for size in range(1, min(len(key), LONGEST_NAME) + 1)}

    def find(self, words: Words, own: Usage | None = None) -> dict[tuple[int, int], Entry]:
        """The spans that spell a known name. `own` is what a training question added itself, and must not see."""
        found = {}
        for start in range(len(words.words)):
            before = ""
            for end, word in enumerate(words.words[start : start + LONGEST_NAME], start + 1):
                key = before + word.folded
                if entry := self._entry(key, own) or self._inflected(key, word.folded, own):
                    found[start, end] = entry
                if key not in self._prefixes:
                    break
                before = f"{key} "
        return found

    def _entry(self, key: str, own: Usage | None) -> Entry | None:
        if key not in self._prefixes:
            return None
        seen = self.usage.senses.get(key) or Counter()
        if own and key in own.senses:
            seen = seen - own.senses[key]
        return Entry(seen, self.listed.get(key, ())) if seen or key in self.listed else None

    def _inflected(self, key: str, last: str, own: Usage | None) -> Entry | None:
        for ending in range(1, min(LONGEST_ENDING, len(last) - SHORTEST_BASE) + 1):
            if entry := self._entry(key[:-ending], own):
                return entry._replace(inflected=True)
        return None
