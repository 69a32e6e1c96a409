"""What people call the things on a map: the built-in table, and a user's in the same format or in Nominatim's."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from smtfb.errors import InputError, excerpt
from smtfb.semantic.nlmaps.query import Tag
from smtfb.text.lines import Text, lines_of, name_of
from smtfb.text.tokenizer import composed

_FORMATS = (
    "a table starts with the header `tags nouns activities goods groups`, or `phrase,class,type,operator` as "
    "Nominatim's, or is the wiki's table of special phrases"
)
_NOMINATIM_COLUMNS = ("phrase", "class", "type")
_HEAD_ENDS = re.compile(" (?:to|of) |$")


class Kind(NamedTuple):
    """A kind of place: one row of a phrase table."""

    tags: tuple[Tag, ...]
    nouns: tuple[str, ...]
    """In the singular."""
    activities: tuple[str, ...] = ()
    """What completes "Where can I ...?"."""
    goods: tuple[str, ...] = ()
    """What completes "Where can I get ...?"."""
    groups: tuple[str, ...] = ()


@cache
def built_in_phrases() -> tuple[Kind, ...]:
    return tuple(read_phrases(files(__package__).joinpath("phrases.tsv").read_text("utf-8").splitlines()))


def plural(noun: str) -> str:
    """By the regular rules of English. A noun that ends as a plural does is left alone."""
    end = next(_HEAD_ENDS.finditer(noun)).start()
    head, rest = noun[:end], noun[end:]
    if re.search("[^aeiou]y$", head):
        return f"{head[:-1]}ies{rest}"
    if re.search("(?:ss|us|x|z|ch|sh)$", head):
        return f"{head}es{rest}"
    return noun if head.endswith("s") else f"{head}s{rest}"


def read_phrases(table: Text) -> list[Kind]:
    name = name_of(table, "phrases")
    lines = [(number, line) for number, line in enumerate(lines_of(table), 1) if line.strip() and line[0] != "#"]
    wiki_rows = [(number, _tidy(line[1:].split("||"))) for number, line in lines if line[0] == "|" and "||" in line]
    kinds = _from_nominatim(name, wiki_rows) if wiki_rows else _from_columns(name, lines)
    if not kinds:
        raise InputError(f"{name} holds no phrases; {_FORMATS}")
    return kinds


def _from_columns(name: str, lines: Sequence[tuple[int, str]]) -> list[Kind]:
    if not lines:
        return []
    delimiter = max("\t,;", key=lines[0][1].count)
    rows = []
    for number, line in lines:
        try:
            rows.append((number, _tidy(next(csv.reader([line], delimiter=delimiter, strict=True)))))
        except csv.Error:
            problem = "cannot read this row; check its quotes, and write one row a line"
            raise InputError.at(name, number, problem) from None
    header = [field.lower() for field in rows[0][1]]
    records = [(number, dict(zip(header, fields, strict=False))) for number, fields in rows[1:] if any(fields)]
    if too_long := [number for number, fields in rows if any(fields[len(header) :])]:
        problem = f"more columns than the header has; quote a field that holds {delimiter!r}"
        raise InputError.at(name, too_long[0], problem)
    if {"tags", "nouns"} <= set(header):
        return [_kind(name, number, record) for number, record in records]
    if not set(_NOMINATIM_COLUMNS) <= set(header):
        raise InputError.at(name, rows[0][0], _FORMATS)
    columns = (*_NOMINATIM_COLUMNS, "operator", "plural")
    return _from_nominatim(name, ((n, [record.get(column, "") for column in columns]) for n, record in records))


def _kind(name: str, number: int, record: dict[str, str]) -> Kind:
    tags = [tag.partition("=") for tag in record.get("tags", "").split()]
    nouns, activities, goods = (_listed(record.get(column, "")) for column in ("nouns", "activities", "goods"))
    if not 1 <= len(tags) <= 2 or not all(map(all, tags)) or not nouns:
        found = excerpt(record.get("tags", ""))
        raise InputError.at(name, number, f"expected one or two tags such as amenity=bank, then nouns; found {found}")
    return Kind(tuple(tag[::2] for tag in tags), nouns, activities, goods, tuple(record.get("groups", "").split()))


def _from_nominatim(name: str, rows: Iterable[tuple[int, list[str]]]) -> list[Kind]:
    """Its rows repeat each phrase in the plural and with `in` and `near`, all of which the templates do themselves."""
    phrases: dict[Tag, dict[str, bool]] = {}
    for number, fields in rows:
        phrase, key, value, operator, is_plural = (*fields, "", "", "", "")[:5]
        if not (phrase and key and value):
            raise InputError.at(name, number, "expected a phrase, a key and a value")
        if operator.lower() in ("in", "near", "named"):
            phrase = re.sub(f" {operator}$", "", phrase, flags=re.IGNORECASE)
        noun = " ".join(word if word.isupper() else word.lower() for word in phrase.split())
        known = phrases.setdefault((key, value), {})
        known[noun] = known.get(noun, True) and is_plural.upper() == "Y"
    return [Kind((tag,), tuple(_singulars(nouns))) for tag, nouns in phrases.items()]


def _singulars(nouns: dict[str, bool]) -> Iterator[str]:
    """`nouns` says which are marked as plurals. Those come last, and a regular plural of another is left out."""
    plurals = {plural(noun) for noun in nouns if plural(noun) != noun}
    return (noun for noun in sorted(nouns, key=nouns.__getitem__) if noun not in plurals)


def _listed(field: str) -> tuple[str, ...]:
    return tuple(filter(None, _tidy(field.split(";"))))


def _tidy(fields: Iterable[str]) -> list[str]:
    return [" ".join(composed(field).split()) for field in fields]
