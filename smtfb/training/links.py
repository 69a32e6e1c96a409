"""Word links between the sentences of a parallel corpus, and their `i-j` text."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.links import format_links
from smtfb.errors import InputError, excerpt
from smtfb.progress import log
from smtfb.text.corpus import Corpus
from smtfb.text.lines import Text, lines_of, name_of
from smtfb.training.limits import DEFAULT_MAX_LENGTH, MAX_LENGTH

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


@dataclass(frozen=True)
class Alignment:
    """The links of pair i are `links[starts[i]:starts[i + 1]]`: sorted, distinct rows of source and target position."""

    links: NDArray[np.uint8]
    starts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def lines(self) -> Iterator[str]:
        """A line of `i-j` links for each pair, counting from 0."""
        for start, end in pairwise(self.starts.tolist()):
            yield format_links(self.links[start:end])


def unusable_pairs(source: Corpus, target: Corpus, max_length: int = DEFAULT_MAX_LENGTH) -> NDArray[np.bool_]:
    """Marks, and reports, the pairs that have an empty side or one of more than `max_length` words."""
    if not 1 <= max_length <= MAX_LENGTH:
        raise InputError(f"--max-length must be from 1 to {MAX_LENGTH}, not {max_length}")
    empty: NDArray[np.bool_] = np.minimum(source.lengths, target.lengths) == 0
    long: NDArray[np.bool_] = ~empty & (np.maximum(source.lengths, target.lengths) > max_length)
    for marks, reason in (empty, "an empty side"), (long, f"a side of over {max_length} words (see --max-length)"):
        if marks.any():
            log.warning(
                "skipped %d of %d pairs for %s, first on line %d", marks.sum(), len(marks), reason, marks.argmax() + 1
            )
    return empty | long


def check_pairs(source: Corpus, target: Corpus, skip: NDArray[np.bool_] | None = None) -> None:
    """Refuse corpora that cannot be linked: of unequal size, or with a sentence too long that is not skipped."""
    if len(source) != len(target):
        raise InputError(f"the source has {len(source)} sentences but the target has {len(target)}")
    long = np.maximum(source.lengths, target.lengths) > MAX_LENGTH
    if skip is not None:
        long &= ~skip
    if long.any():
        raise InputError(f"pair {long.argmax() + 1} has a side of over {MAX_LENGTH} words; skip or split it")


def read_alignment(text: Text, source: Corpus, target: Corpus, skip: NDArray[np.bool_] | None = None) -> Alignment:
    """Read a line of `i-j` links for each pair. Those of the pairs marked in `skip` are checked, then dropped."""
    check_pairs(source, target, skip)
    name, lines = name_of(text, "alignment"), list(lines_of(text))
    if len(lines) != len(source):
        raise InputError(
            f"{name} has {len(lines)} lines but the corpus has {len(source)}; they must match line by line"
        )
    positions, starts = array("B"), [0]
    parsed = _ParsedLinks()
    for index, (line, *lengths) in enumerate(zip(lines, source.lengths.tolist(), target.lengths.tolist(), strict=True)):
        try:
            links = sorted({parsed[token] for token in line.split()})
            _check_range(links, *lengths)
        except ValueError as error:
            raise InputError.at(name, index + 1, str(error)) from None
        if skip is None or not skip[index]:
            positions.extend(chain.from_iterable(links))
        starts.append(len(positions) // 2)
    return Alignment(np.array(positions, np.uint8).reshape(-1, 2), np.array(starts, np.int64))


class _ParsedLinks(dict[str, tuple[int, int]]):
    """Millions of links have only a few thousand spellings."""

    def __missing__(self, token: str) -> tuple[int, int]:
        if not (match := _LINK.fullmatch(token)):
            raise ValueError(f"{excerpt(token)} is not a link; write i-j for source word i and target word j, from 0")
        link = self[token] = int(match[1]), int(match[2])
        return link


def _check_range(links: list[tuple[int, int]], sources: int, targets: int) -> None:
    for source, target in links:
        if source >= sources or target >= targets:
            raise ValueError(
                f"the link {source}-{target} is outside a pair of {sources} source and {targets} target words; "
                "links count from 0, name the source word first, and need the same tokens as the corpus"
            )
