"""The one line reader. Only LF ends a line, and a token is what `str.split()` returns."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, TypeAlias

from smtfb.errors import CutOffError, InputError, excerpt

StrPath: TypeAlias = str | os.PathLike[str]
Text: TypeAlias = StrPath | Iterable[str]
"""What the API takes as text: the path of a UTF-8 file, a `TextFile`, or the lines themselves."""

LONGEST_LINE = 10_000_000
"""Characters. No more than this is held in memory, whatever a file without line ends unpacks to."""

_TOO_LONG = f"the line has over {LONGEST_LINE:,} characters; put each item on a line of its own"
_BLOCK_BYTES = 1 << 20
_OFFICE_FILES = (".xlsx", ".xls", ".ods", ".numbers", ".docx", ".doc", ".odt", ".pdf")
# xopen picks among several libraries, whose errors have no common base.
_DECOMPRESSORS = re.compile("zlib|igzip|isal|lzma|zstd")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_A_CHARACTER = re.compile("[^\udc80-\udcff]*[\udcc2-\udcf4][\udc80-\udcbf]{0,2}")


@dataclass(frozen=True)
class TextFile:
    """The lines of a plain or compressed file, without their ends or a BOM. The path `-` is standard input."""

    path: StrPath
    encoding: str = "utf-8"

    @property
    def name(self) -> str:
        return "standard input" if self.path == "-" else os.fspath(self.path)

    def __iter__(self) -> Iterator[str]:
        with self.binary() as stream:
            try:
                text = io.TextIOWrapper(stream, self.encoding, errors="surrogateescape", newline="\n")
            except LookupError:
                raise InputError(f"unknown encoding {excerpt(self.encoding)}; check --encoding") from None
            number, line = 1, ""
            try:
                while line := text.readline(LONGEST_LINE + len("\r\n")):
                    if "\0" in line:
                        raise UnicodeError
                    if not line.isascii():
                        line.encode()  # Fails on the escapes that stand for undecodable bytes.
                    if len(line) > LONGEST_LINE and len(line.removesuffix("\n").removesuffix("\r")) > LONGEST_LINE:
                        raise InputError.at(self.name, number, _TOO_LONG)
                    if number == 1 and not line.endswith("\n") and line.count("\r") > 1:
                        raise InputError(f"{self.name} ends its lines with CR alone; save it with LF or CRLF line ends")
                    yield line.rstrip("\r\n").removeprefix("\ufeff")
                    number += 1
            except UnicodeError:
                raise self._not_text(number, line) from None

    def _not_text(self, number: int, line: str) -> InputError:
        if os.fspath(self.path).lower().endswith(_OFFICE_FILES):
            return InputError(f"{self.name} is not plain text; save a table as CSV UTF-8, and a document as UTF-8 text")
        remedy = 'save it as UTF-8, or name its encoding with --encoding (cp1252, or utf-16 for "Unicode text")'
        kind = CutOffError if _HALF_A_CHARACTER.fullmatch(line) else InputError
        return kind.at(self.name, number, f"not {self.encoding.upper()} text; {remedy}")

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, about a megabyte at a time and not decoded, for the compiled readers of large formats."""
        number = 1
        with self.binary() as stream:
            while start := stream.read(_BLOCK_BYTES):
                rest = stream.readline(LONGEST_LINE + 1)
                number += start.count(b"\n")
                if len(rest) > LONGEST_LINE:
                    raise InputError.at(self.name, number, _TOO_LONG)
                number += 1
                yield start + rest

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        from xopen import xopen

        try:
            if self.path == "-":
                if sys.stdin is None:
                    raise InputError("standard input is closed; name a file to read")
                # Our own buffer: a thread that waits on sys.stdin's would block the interpreter's exit.
                with os.fdopen(sys.stdin.fileno(), "rb", closefd=False) as stream:
                    yield stream
            else:
                with xopen(self.path, "rb", threads=0) as stream:
                    yield stream
        except Exception as error:
            if not isinstance(error, OSError | EOFError) and not _DECOMPRESSORS.search(type(error).__module__):
                raise
            reason = getattr(error, "strerror", None) or f"the file is damaged or cut off ({error})"
            raise InputError(f"cannot read {self.name}: {reason}") from None


class NamedLines(list[str]):
    """Lines in memory that remember where they came from, for messages."""

    name: str

    @classmethod
    def of(cls, text: Text, role: str) -> "NamedLines":
        lines = cls(lines_of(text, role))
        lines.name = name_of(text, role)
        return lines


def lines_of(text: Text, role: str = "input") -> Iterable[str]:
    """Lines in memory come out as those of a file would: a list as a list, and anything else lazily."""
    if isinstance(text, str | os.PathLike):
        return TextFile(text)
    if isinstance(text, TextFile | NamedLines):
        return text
    lines = (_plain_line(line, role, number) for number, line in enumerate(text, 1))
    return list(lines) if isinstance(text, Sequence) else lines


def _plain_line(line: object, role: str, number: int) -> str:
    """pandas makes NaN of an empty cell, and `errors="surrogateescape"` half a character of a foreign byte."""
    if not isinstance(line, str) or (not line.isascii() and _SURROGATE.search(line)):
        raise InputError.at(f"the {role}", number, f"{excerpt(ascii(line))} is not text; give a str for each line")
    return line.rstrip("\r\n").removeprefix("\ufeff")


def name_of(text: Text, role: str = "input") -> str:
    """What messages call a text: its path, or its role if it is in memory."""
    if isinstance(text, str | os.PathLike):
        return TextFile(text).name
    return text.name if isinstance(text, TextFile | NamedLines) else f"the {role}"


def read_parallel(texts: Sequence[Text], roles: Sequence[str]) -> list[NamedLines]:
    """Read texts whose lines belong together, refusing unequal lengths."""
    first, *others = contents = [NamedLines.of(text, role) for text, role in zip(texts, roles, strict=True)]
    for lines in others:
        if len(lines) != len(first):
            counts = f"{first.name} has {len(first)} lines but {lines.name} has {len(lines)}"
            raise InputError(f"{counts}; they must match line by line")
    return contents
