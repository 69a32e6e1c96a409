"""A stored list of words that is searched in place, so that opening it builds nothing."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from zlib import crc32

import numpy as np

from smtfb.storage.arrays import Arrays, column, damaged_array


class WordTable:
    """Words filed under a key. Word i is `text[starts[i]:starts[i + 1]]`, in the order of the `hashes` of the keys."""

    def __init__(self, arrays: Arrays) -> None:
        hashes = column(arrays, "hashes", np.uint32)
        starts, text = column(arrays, "starts", np.int64, len(hashes) + 1), column(arrays, "text", np.uint8)
        self.arrays = {"hashes": hashes, "starts": starts, "text": text}
        # Indexing a memoryview is several times as fast as indexing an array.
        self._hashes, self._starts, self._text = (array.data for array in self.arrays.values())

    @classmethod
    def build(cls, words: Sequence[str], key: Callable[[str], str] = str) -> "WordTable":
        hashes = np.array([crc32(key(word).encode()) for word in words], np.uint32)
        order = np.argsort(hashes, kind="stable")
        encoded = [words[index].encode() for index in order]
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls({"hashes": hashes[order], "starts": starts, "text": np.frombuffer(b"".join(encoded), np.uint8)})

    def candidates(self, key: str) -> Iterator[str]:
        """The words filed under the key, in the order given to `build`, and the odd word whose key hashes alike."""
        wanted = crc32(key.encode())
        index = bisect_left(self._hashes, wanted)
        while index < len(self._hashes) and self._hashes[index] == wanted:
            try:
                yield str(self._text[self._starts[index] : self._starts[index + 1]], "utf-8")
            except UnicodeDecodeError:
                raise damaged_array(self.arrays["starts"], self.arrays["text"]) from None
            index += 1
