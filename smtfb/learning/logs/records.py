"""The objects of a JSON Lines file, the rows of a table, or dictionaries in memory, all alike."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from smtfb.errors import CutOffError, InputError, excerpt
from smtfb.learning.logs.entries import COLUMNS
from smtfb.learning.logs.tables import Layout, find_layout, folded, likely_header, rows_of
from smtfb.text.lines import StrPath, TextFile

RecordSource: TypeAlias = StrPath | TextFile | Iterable[Mapping[str, Any]]
Record: TypeAlias = tuple[int, Mapping[str, Any]]
"""The line where it starts, and its fields under their standard names."""


class Records:
    """Can be iterated many times. `columns` leads from standard names to the source's; a table must have `required`."""

    def __init__(
        self,
        source: RecordSource,
        required: Collection[str],
        *,
        columns: Mapping[str, str] | None = None,
        encoding: str = "utf-8",
        role: str = "log",
    ) -> None:
        self._required, self._columns = required, dict(columns or {})
        if unknown := self._columns.keys() - COLUMNS:
            problem = f"--columns does not know {excerpt(min(unknown))}; left of = it takes {', '.join(COLUMNS)}"
            raise InputError(problem)
        if isinstance(source, str | os.PathLike):
            source = TextFile(source, encoding)
        self.file = source if isinstance(source, TextFile) else None
        self._objects = () if self.file else source if isinstance(source, Sequence) else list(source)
        self.name = self.file.name if self.file else f"the {role}"
        self.cut_off: str | None = None
        """After a whole pass, the report of a last line that was left out."""
        if self.file and _is_stream(self.file.path):
            raise InputError(f"{self.name} is not a file, and the {role} must be read more than once; save it first")

    def __iter__(self) -> Iterator[Record]:
        try:
            if self.file is None:
                yield from self._renamed(enumerate(self._objects, 1))
            elif self._layout is None:
                yield from self._renamed(_json_lines(self.file))
            else:
                yield from self._rows(self.file, self._layout)
        except CutOffError as error:
            self.cut_off = f"{str(error).partition(': ')[0]} is cut off, and was left out"

    def _renamed(self, objects: Iterable[tuple[int, object]]) -> Iterator[Record]:
        for number, fields in objects:
            if not isinstance(fields, dict | Mapping):
                example = '{"source": ..., "output": ..., "reward": ...}'
                raise InputError.at(self.name, number, f"expected one object, such as {example}")
            if self._columns:
                hidden = {*self._columns, *self._columns.values()}
                renamed = {name: fields[key] for name, key in self._columns.items() if key in fields}
                fields = renamed | {key: value for key, value in fields.items() if key not in hidden}
            yield number, fields

    @cached_property
    def _layout(self) -> Layout | None:
        """None for JSON Lines."""
        assert self.file is not None
        first = next(filter(None, map(str.strip, self.file)), "{")
        if first == "[" or first.startswith("[{"):
            raise InputError(f"{self.name} is one JSON list; write one object a line instead, as `jq -c '.[]'` does")
        if first.startswith("{") or ".jsonl" in Path(self.file.path).suffixes:
            return None
        wanted = {name: name for name in self._required} | self._columns
        if layout := find_layout(self.file, wanted.values()):
            return layout
        header = likely_header(self.file)
        missing = [name for name, column in wanted.items() if folded(column) not in map(folded, header)]
        lacks = ", ".join(repr(wanted[name]) for name in missing)
        found = f"its header is {excerpt(', '.join(header), 200)}" if header else "it has no header row"
        example = ",".join(f"{name}=COLUMN" for name in missing)
        raise InputError(f"{self.name} has no column {lacks}: {found}. Name the columns with --columns {example}")

    def _rows(self, file: TextFile, layout: Layout) -> Iterator[Record]:
        places = self._places(layout)
        for number, row in rows_of(file, layout):
            if row != layout.names:  # Joined files repeat the header.
                yield number, {name: row[place] for name, place in places}

    def _places(self, layout: Layout) -> list[tuple[str, int]]:
        """Each field's name, and its place in a row."""
        header = list(map(folded, layout.names))
        places: dict[str, int] = {}
        for name in COLUMNS:
            column = folded(self._columns.get(name, name))
            if header.count(column) > 1:
                raise InputError.at(self.name, layout.header_line, f"two columns are called {column!r}; rename one")
            if column in header and (name in self._columns or column not in map(folded, self._columns.values())):
                places[name] = header.index(column)
        others = [(name, place) for place, name in enumerate(layout.names) if name and place not in places.values()]
        return [*places.items(), *((name, place) for name, place in others if name not in COLUMNS)]


def _is_stream(path: StrPath) -> bool:
    return path == "-" or Path(path).is_fifo() or Path(path).is_char_device()


def _json_lines(file: TextFile) -> Iterator[tuple[int, object]]:
    lines = ((number, line) for number, line in enumerate(file, 1) if line and not line.isspace())
    for number, line in lines:
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too large")
            if isinstance(error, json.JSONDecodeError) and _breaks_off(error) and next(lines, None) is None:
                raise CutOffError.at(file.name, number, "the last line is cut off") from None
            problem = f"not one JSON object ({reason}); a log has one on each line, so mend or delete this one"
            raise InputError.at(file.name, number, problem) from None
        yield number, value


def _breaks_off(error: json.JSONDecodeError) -> bool:
    """Whether the line starts an object and is at fault only for ending early."""
    ends_early = error.msg.startswith("Unterminated") or not set(error.doc[error.pos :]) & set("{},")
    return error.doc.lstrip().startswith("{") and error.msg != "Extra data" and ends_early
