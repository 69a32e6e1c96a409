"""Adds whole lines to a log that other threads and processes may be adding to."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any, Self

from smtfb.errors import InputError, ResumableError
from smtfb.progress import log
from smtfb.text.lines import StrPath

_OTHER_FORMATS = frozenset((".csv", ".tsv", ".gz", ".xz", ".bz2", ".zst"))
_BLOCK = 1 << 16


def json_line(fields: Mapping[str, Any]) -> bytes:
    """A user's own fields may hold anything: a date is written as text, and half a character as its JSON escape."""
    return json.dumps(dict(fields), ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"


class Appender:
    """Each line opens the file anew, so a log can be rotated under a running service.

    With `durable`, a line is on the disk when `append` returns; without, it survives the process but perhaps not a
    power cut.
    """

    def __init__(self, path: StrPath, *, durable: bool = True) -> None:
        self.path, self._durable = Path(path), durable

    def ready(self) -> Self:
        """Create the file, or refuse one that is not JSON Lines."""
        is_stream = str(self.path) == "-" or (self.path.exists() and not self.path.is_file())
        if is_stream or self.path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"cannot append to {self.path}: a live log is a plain JSON Lines file; call it LOG.jsonl")
        try:
            with self._locked():
                return self
        except OSError as error:
            raise ResumableError(f"cannot write {self.path}: {error.strerror}") from None

    def append(self, fields: Mapping[str, Any]) -> None:
        """Raises OSError if the disk is full, and leaves the log as it was."""
        line = json_line(fields)
        with self._locked() as file:
            end = file.seek(0, os.SEEK_END)
            try:
                while line:
                    line = line[file.write(line) :]
            except OSError:
                file.truncate(end)  # A full disk leaves no half line.
                raise
            if self._durable:
                os.fsync(file.fileno())

    @contextmanager
    def _locked(self) -> Iterator[FileIO]:
        """The file, ending in a whole line. The lock belongs to this opening, so it keeps out threads too."""
        try:
            with FileIO(self.path, "a+") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                if os.pread(file.fileno(), 64, 0).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] not in (b"", b"{"):
                    raise InputError(f"{self.path} is not a JSON Lines log, so it is left alone; choose another --log")
                self._mend(file)
                yield file
        except OSError as error:
            error.filename = os.fspath(self.path)
            raise

    def _mend(self, file: FileIO) -> None:
        """A last line that lacks only its end gets one. One that is cut off moves to a file beside the log."""
        end = file.seek(0, os.SEEK_END)
        if not end or os.pread(file.fileno(), 1, end - 1) == b"\n":
            return
        file.seek(start := _start_of_last_line(file, end))
        tail = file.readall()
        try:
            json.loads(tail)
        except (ValueError, RecursionError):
            aside = self.path.with_name(self.path.name + ".cut")
            with aside.open("ab", buffering=0) as stream:
                stream.write(tail + b"\n")
                os.fsync(stream.fileno())
            file.truncate(start)
            log.warning("%s: its last line was cut off, and has been moved to %s", self.path, aside)
        else:
            file.write(b"\n")


def _start_of_last_line(file: FileIO, end: int) -> int:
    while end:
        start = max(0, end - _BLOCK)
        if (place := os.pread(file.fileno(), end - start, start).rfind(b"\n")) >= 0:
            return start + place + 1
        end = start
    return 0
