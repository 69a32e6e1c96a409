"""Forests in one file, to be scored again under other weights with no language-model look-up.

The file holds the forests, then where each starts, their number, and a digest of the decoder's vocabulary. It is
working data in the machine's own byte order, and not a format to keep.
"""

import hashlib
import mmap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from smtfb._ext.forest import Forest
from smtfb._ext.forest_bytes import forest_from_bytes, forest_to_bytes
from smtfb._ext.vocabulary import Vocabulary
from smtfb.errors import InputError
from smtfb.storage.outputs import replacing

_DIGEST_BYTES = 32


def write_forests(forests: Iterable[Forest], vocabulary: Vocabulary, path: Path) -> None:
    """Stream the forests of the decoder with this vocabulary into a file, which appears when it is whole."""
    starts = [0]
    with replacing(path) as draft, draft.open("wb") as stream:
        for forest in forests:
            if forest.vocabulary.parent is not vocabulary:
                raise ValueError("the forest is another decoder's")
            starts.append(starts[-1] + stream.write(forest_to_bytes(forest)))
        stream.write(np.array([*starts, len(starts) - 1], np.int64).tobytes() + _digest(vocabulary))


class StoredForests:
    """A mapped file of forests. Threads may share one."""

    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        self._path, self._vocabulary = path, vocabulary
        try:
            with path.open("rb") as stream:
                self._bytes = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
            if self._bytes[-_DIGEST_BYTES:] != _digest(vocabulary):
                raise ValueError("it is cut off, or another model's")
            end = len(self._bytes) - _DIGEST_BYTES - 8
            count = int(np.frombuffer(self._bytes, np.int64, 1, end)[0])
            self._starts: Sequence[int] = np.frombuffer(
                self._bytes, np.int64, count + 1, end - 8 * (count + 1)
            ).tolist()
        except (OSError, ValueError, OverflowError) as error:
            raise self._unusable(error) from None

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> Forest:
        if not 0 <= number < len(self):
            raise IndexError(number)
        try:
            return forest_from_bytes(self._bytes[self._starts[number] : self._starts[number + 1]], self._vocabulary)
        except ValueError as error:
            raise self._unusable(error) from None

    def _unusable(self, error: Exception) -> InputError:
        return InputError(f"cannot use the forests in {self._path}: {error}; delete the file to decode again")


def _digest(vocabulary: Vocabulary) -> bytes:
    return hashlib.sha256(b"smtfb forests 1\n" + vocabulary.to_bytes()).digest()
