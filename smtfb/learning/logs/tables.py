"""The layout of a CSV or TSV file, and its rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from smtfb.errors import CutOffError, InputError, excerpt
from smtfb.text.lines import TextFile

HEADER_WITHIN = 20
"""Lines. A title and notes may stand above the header."""

_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')


class Layout(NamedTuple):
    header_line: int
    names: Sequence[str]
    delimiter: str
    quoted: bool
    """Whether quotation marks enclose fields, or are only text."""
    padded: bool
    """Whether spaces follow the delimiter, as in a table that was typed."""


def folded(name: str) -> str:
    """Column names match whatever their case and spacing."""
    return " ".join(name.split()).casefold()


def find_layout(file: TextFile, wanted: Collection[str]) -> Layout | None:
    """The header is the first line that names all the wanted columns. None if no line does."""
    needed = set(map(folded, wanted))
    for number, line in enumerate(islice(file, HEADER_WITHIN), 1):
        for delimiter in "\t,;|":
            names = _header(line, delimiter)
            if needed <= set(map(folded, names)):
                layout = Layout(number, names, delimiter, quoted=True, padded=f"{delimiter} " in line)
                is_plain = delimiter == "\t" and '"' not in line and not _tabs_are_quoted(file, layout)
                return layout._replace(quoted=not is_plain)
    return None


def likely_header(file: TextFile) -> list[str]:
    """For a message about missing columns."""
    lines = islice(file, HEADER_WITHIN)
    headers = (max((_header(line, delimiter) for delimiter in "\t,;|"), key=len) for line in lines)
    return next((names for names in headers if sum(map(bool, names)) > 1), [])


def rows_of(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row under the header with its first line. Raises CutOffError for a last row that is not whole."""
    width = len(layout.names)
    needed = max(place for place, name in enumerate(layout.names) if name) + 1
    rows = _quoted_rows(file, layout) if layout.quoted else _plain_rows(file, layout)
    filled = ((number, row) for number, row in rows if any(map(str.strip, row)))
    for number, row in filled:
        if len(row) < needed and next(filled, None) is None:
            raise CutOffError.at(file.name, number, "the last row is cut off")
        if len(row) < needed or any(row[width:]):
            remedy = "put a field that holds the separator or a line break in double quotes"
            raise InputError.at(file.name, number, f"{len(row)} fields, but the header has {width}; {remedy}")
        yield number, row


def _header(line: str, delimiter: str) -> list[str]:
    try:
        return [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return []


def _body(file: TextFile, layout: Layout) -> Iterable[str]:
    return islice(file, layout.header_line, None)


def _plain_rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(_body(file, layout), layout.header_line + 1):
        yield number, line.split(layout.delimiter)


def _quoted_rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    # `csv` would end a row at a lone CR, so it travels as NUL, which the line reader lets into no text.
    lines = (line.replace("\r", "\0") + "\n" for line in _body(file, layout))
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=layout.padded, strict=True)
    number = layout.header_line + 1
    try:
        for row in reader:
            yield number, [cell.replace("\0", "\r") for cell in row]
            number = layout.header_line + reader.line_num + 1
    except csv.Error as error:
        # Over several lines, an open quote is more likely a stray one that has swallowed whole rows.
        if "end of data" in str(error) and number == layout.header_line + reader.line_num:
            raise CutOffError.at(file.name, number, "the last row is cut off") from None
        remedy = 'enclose a field that holds " in double quotes, and write each of its own twice'
        problem = f"a quotation mark is not closed where its field ends, or a field is too long ({excerpt(str(error))})"
        raise InputError.at(file.name, number, f"{problem}; {remedy}") from None


def _tabs_are_quoted(file: TextFile, layout: Layout) -> bool:
    """Scripts join raw text with tabs, while spreadsheets and `csv` enclose the fields that need it.

    A file counts as the latter only if such a writer would have produced it: no quotation mark stands outside an
    enclosed field, and each of those has a reason. Excel also encloses commas, but then all of them.
    """
    enclosed = enclosed_comma = bare_comma = False
    try:
        for _, row in _plain_rows(file, layout):
            if len(row) != len(layout.names) and any(map(str.strip, row)):
                return enclosed or _breaks_a_row(file, layout)
            for cell in row:
                if '"' not in cell:
                    bare_comma = bare_comma or "," in cell
                elif not _QUOTED.fullmatch(cell):
                    return _breaks_a_row(file, layout)
                elif '"' in cell[1:-1]:
                    enclosed = True
                elif "," in cell:
                    enclosed_comma = True
                else:
                    return False
    except CutOffError:
        pass
    return enclosed or (enclosed_comma and not bare_comma)


def _breaks_a_row(file: TextFile, layout: Layout) -> bool:
    """Whether the file only makes sense with line breaks inside quotes."""
    return _first_fault(file, layout) > _first_fault(file, layout._replace(quoted=False))


def _first_fault(file: TextFile, layout: Layout) -> float:
    """The line of the last row that can be read, if there is a fault after it."""
    last = 0
    try:
        for last, _ in rows_of(file, layout):  # noqa: B007
            pass
    except CutOffError:
        pass
    except InputError:
        return last
    return float("inf")
