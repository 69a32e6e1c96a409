"""Back-off n-gram models, and their ARPA files."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.arpa import SectionReader, format_ngrams
from smtfb._ext.vocabulary import Vocabulary
from smtfb.errors import InputError, excerpt
from smtfb.progress import log
from smtfb.text.lines import StrPath, TextFile

MAX_ORDER = 8
SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, BEGIN, END = range(3)
MISSING_UNKNOWN_LOG_PROB = -100.0
"""What a model without `<unk>` gives to unknown words, as in KenLM."""

_BLOCK_ROWS = 1 << 14
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")

_Section: TypeAlias = tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]


@dataclass(frozen=True)
class NGrams:
    """A model as its ARPA file lists it. Item n - 1 of each list is for order n, and all values are log10."""

    vocabulary: Vocabulary
    """The model's own, in ARPA spelling (`escapes.ARPA`). It starts with `SPECIAL_WORDS`."""
    grams: list[NDArray[np.int32]]
    """Shape (count, n). Unigram i is word i."""
    log_probs: list[NDArray[np.float32]]
    backoffs: list[NDArray[np.float32]]
    """Zeros for the highest order."""

    @property
    def order(self) -> int:
        return len(self.grams)


def new_vocabulary() -> Vocabulary:
    """The start of every model's vocabulary."""
    vocabulary = Vocabulary()
    for word in SPECIAL_WORDS:
        vocabulary.add(word)
    return vocabulary


def read_arpa(path: StrPath) -> NGrams:
    """Read a plain or compressed ARPA file. `-inf` is read as -99, so that every value is finite."""
    file = TextFile(path)
    return _Reader(file.blocks(), file.name).model()


def is_arpa(path: StrPath) -> bool:
    """Whether the file starts as those of `write_arpa` do."""
    try:
        with TextFile(path).binary() as stream:
            return stream.read(64).split()[:2] == [b"\\data\\", b"ngram"]
    except InputError:
        return False


def write_arpa(ngrams: NGrams, stream: IO[bytes]) -> None:
    """Write a model, with enough digits that `read_arpa` gives the same values."""
    counts = "".join(f"ngram {order}={len(grams)}\n" for order, grams in enumerate(ngrams.grams, 1))
    stream.write(f"\\data\\\n{counts}".encode())
    for index, grams in enumerate(ngrams.grams):
        stream.write(f"\n\\{index + 1}-grams:\n".encode())
        for first in range(0, len(grams), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            backoffs = ngrams.backoffs[index][rows] if index + 1 < ngrams.order else None
            stream.write(format_ngrams(ngrams.vocabulary, grams[rows], ngrams.log_probs[index][rows], backoffs))
    stream.write(b"\n\\end\\\n")


class _Reader:
    """Walks a file in blocks of whole lines: headings here, the n-grams between them in compiled code."""

    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self._blocks = blocks
        self._name = name
        self._block = b""
        self._offset = 0
        self._number = 0  # of the last line read
        self._line = b""  # the last line that was not an n-gram's; empty at the end of the file
        self._vocabulary = new_vocabulary()

    def model(self) -> NGrams:
        counts = self._header()
        sections = [self._section(order, count, order == len(counts)) for order, count in enumerate(counts, 1)]
        self._expect("\\end\\")
        # A compressed file's checksum is tested only at its end.
        while self._has_more():
            self._offset = len(self._block)
        sections[0] = self._by_word(sections[0])
        return NGrams(self._vocabulary, *map(list, zip(*sections, strict=True)))

    def _header(self) -> list[int]:
        while self._next_line().removeprefix(codecs.BOM_UTF8) != b"\\data\\":
            if not self._line:
                raise InputError(f"{self._name} has no \\data\\ line, so it is not an ARPA file; `smtfb lm` makes one")
        counts: list[int] = []
        while (match := _COUNT.fullmatch(self._next_line())) and int(match[1]) == len(counts) + 1:
            if len(counts) == MAX_ORDER:
                raise self._error(f"orders above {MAX_ORDER} are not supported")
            counts.append(int(match[2]))
        if not counts:
            self._expect("ngram 1=COUNT")
            raise self._error("the count of 1-grams is not a number")
        return counts

    def _section(self, order: int, count: int, highest: bool) -> _Section:
        self._expect(f"\\{order}-grams:")
        reader = SectionReader(self._vocabulary, order, highest)
        try:
            while self._has_more():
                self._offset = reader.read(self._block, self._offset)
                if self._offset < len(self._block):
                    break
        except InputError:
            raise
        except ValueError as error:
            self._number += reader.lines + 1
            raise self._error(str(error)) from None
        self._number += reader.lines
        words, log_probs, backoffs = reader.columns()
        grams = np.frombuffer(words, np.int32).reshape(-1, order)
        if self._next_line() and len(grams) != count:
            raise self._error(f"the header announces {count} {order}-grams, but {len(grams)} are listed")
        return grams, np.frombuffer(log_probs, np.float32), np.frombuffer(backoffs, np.float32)

    def _by_word(self, unigrams: _Section) -> _Section:
        words = unigrams[0][:, 0]
        for word in (BEGIN, END):
            if word not in words:
                raise InputError(f"{self._name} has no 1-gram {SPECIAL_WORDS[word]}; estimate it with sentence marks")
        if UNKNOWN not in words:
            log.info("%s has no <unk>; unknown words get log probability %g", self._name, MISSING_UNKNOWN_LOG_PROB)
        size = len(self._vocabulary)
        log_probs = np.full(size, MISSING_UNKNOWN_LOG_PROB, np.float32)
        backoffs = np.zeros(size, np.float32)
        log_probs[words], backoffs[words] = unigrams[1:]
        return np.arange(size, dtype=np.int32).reshape(-1, 1), log_probs, backoffs

    def _has_more(self) -> bool:
        if self._offset == len(self._block):
            self._block = next(self._blocks, b"")
            self._offset = 0
        return bool(self._block)

    def _next_line(self) -> bytes:
        """Move to the next line that is not blank."""
        self._line = b""
        while not self._line and self._has_more():
            end = self._block.find(b"\n", self._offset) + 1 or len(self._block)
            self._line = self._block[self._offset : end].strip()
            self._offset = end
            self._number += 1
        return self._line

    def _expect(self, heading: str) -> None:
        if not self._line:
            raise self._error(f"the file is cut off before {heading}")
        if self._line != heading.encode():
            raise self._error(f"expected {heading}, found {excerpt(self._line.decode(errors='replace'))}")

    def _error(self, problem: str) -> InputError:
        return InputError.at(self._name, self._number, f"{problem}; copy or estimate the model again")
