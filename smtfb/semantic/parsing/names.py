"""What is known of names: how the training questions spelt them, and the user's list."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from smtfb._ext.name_tagger import LONGEST_NAME
from smtfb.errors import InputError, excerpt
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Kind, Step
from smtfb.semantic.parsing.words import Reader, Span, Words
from smtfb.text.lines import Text, lines_of, name_of
from smtfb.text.tokenizer import composed

LONGEST_ENDING, SHORTEST_BASE = 2, 4

_HEADER = re.compile(r'("?)type\1 *([\t,;]) *"?constant\b', re.IGNORECASE)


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
    file = name_of(names, "names")
    if not any(production.is_name for production in language.productions):
        raise InputError(f"{language.name} has no place for the names in {file}; list their type under %names")
    lines = [(number, line) for number, line in enumerate(lines_of(names), 1) if line.strip()]
    if lines and (header := _HEADER.match(lines[0][1])):
        # In a table with tabs a quotation mark is an ordinary character, unless the header is quoted too.
        quoting = csv.QUOTE_MINIMAL if header[1] or header[2] != "\t" else csv.QUOTE_NONE
        reader = partial(csv.reader, delimiter=header[2], quoting=quoting, strict=True)  # type: ignore[arg-type]
        listed = list(_read_table(file, lines, reader, language, question_language))
    else:
        listed = []
        for number, line in lines:
            if "\t" in line.strip():
                raise InputError.at(file, number, "a list with columns starts with the header `type constant en ...`")
            listed.append(Listed(_tidy(line), _tidy(line), ""))
    if not listed:
        raise InputError(f"{file} holds no names; leave out --names")
    return listed


def _read_table(
    file: str,
    lines: Sequence[tuple[int, str]],
    reader: Callable[[list[str]], Iterator[list[str]]],
    language: Language,
    question_language: str,
) -> Iterator[Listed]:
    types = {production.type for production in language.productions if production.is_name}
    header: list[str] = []
    for number, line in lines:
        try:
            fields = list(map(_tidy, next(reader([line]))))
        except csv.Error:
            raise InputError.at(
                file, number, "cannot read this row; check its quotes, and write one row a line"
            ) from None
        if not header:
            header = [field.lower() for field in fields]
        elif not any(fields):
            continue
        elif not 2 <= len(fields) <= len(header) or not fields[1]:
            raise InputError.at(file, number, f"expected the columns {', '.join(header)}")
        elif fields[0] not in language.types:
            known = ", ".join(sorted(types)) or "none"
            raise InputError.at(file, number, f"{excerpt(fields[0])} is no type; {language.name}'s names are: {known}")
        elif fields[0] in types:
            spellings = [field for code, field in zip(header, fields, strict=False) if code == question_language]
            yield from (Listed(spelling, fields[1], fields[0]) for spelling in filter(None, spellings or fields[1:2]))


def _tidy(text: str) -> str:
    return " ".join(composed(text).split())


def names_among(steps: Iterable[Step]) -> dict[Span, Sense]:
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
    """What is known of the name that some words spell."""

    seen: dict[Sense, int]
    listed: Sequence[Listed]
    inflected: bool = False
    """Whether the words are the name with an ending."""


class Gazetteer:
    """The known names: those of the training pairs, and those of the list."""

    def __init__(self, usage: Usage, listed: Sequence[Listed], reader: Reader) -> None:
        self.usage, self.listed = usage, listed
        self._by_key: dict[str, list[Listed]] = defaultdict(list)
        for name in listed:
            self._by_key[reader.phrase(name.spelling).key()].append(name)
        keys = [key.split(" ") for key in (*usage.senses, *self._by_key)]
        self._prefixes = {" ".join(key[:size]) for key in keys for size in range(1, min(len(key), LONGEST_NAME) + 1)}

    def find(self, words: Words, own: Usage | None = None) -> dict[Span, Entry]:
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
        return Entry(seen, self._by_key.get(key, ())) if seen or key in self._by_key else None

    def _inflected(self, key: str, last: str, own: Usage | None) -> Entry | None:
        for ending in range(1, min(LONGEST_ENDING, len(last) - SHORTEST_BASE) + 1):
            if entry := self._entry(key[:-ending], own):
                return entry._replace(inflected=True)
        return None
