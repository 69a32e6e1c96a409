"""The corpus index: an aligned parallel corpus, laid out for on-demand extraction (see ext/corpus_index.pxd)."""

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.corpus_index import FIRST_SHARED_CODE, PADDING
from smtfb._ext.lexicon import Lexicon
from smtfb.errors import InputError
from smtfb.storage.arrays import Arrays
from smtfb.text.corpus import Corpus
from smtfb.training.links import Alignment

MAX_WORDS = 500_000_000
"""On either side; the suffix sort takes four bytes a word, and counts them in 31 bits."""

_TOKEN = np.dtype([("value", "<i4"), ("low", "u1"), ("high", "u1"), ("position", "u1"), ("length", "u1")])
_UNALIGNED = 255
_BOUNDARY = _NULL = -1


def build_index(source: Corpus, target: Corpus, alignment: Alignment) -> Arrays:
    """Sentences have at most 250 words, and both sides share one vocabulary."""
    if max(len(source.words) + len(source), len(target.words)) > MAX_WORDS:
        raise InputError(f"the corpus has more than {MAX_WORDS:,} words on one side; train on a part of it")
    pairs = np.repeat(np.arange(len(source), dtype=np.int32), np.diff(alignment.starts))
    linked_sources = source.starts[pairs].astype(np.int32) + alignment.links[:, 0]
    linked_targets = target.starts[pairs].astype(np.int32) + alignment.links[:, 1]
    sources = _tokens(source, linked_sources, alignment.links[:, 1])
    sources["value"] = np.repeat(target.starts[:-1].astype(np.int32), source.lengths)
    targets = _tokens(target, linked_targets, alignment.links[:, 0])
    targets["value"] = target.words
    lexicon = _lexicon(
        [source.words[linked_sources], target.words[linked_targets]],
        [source.words[sources["high"] == 0], target.words[targets["high"] == 0]],
    )

    # Each sentence is followed by a boundary, and the whole is padded so that scans need no bounds checks.
    sentence_starts = (PADDING + source.starts + np.arange(len(source) + 1)).astype(np.int32)
    is_word = np.ones(sentence_starts[-1] + PADDING, bool)
    is_word[:PADDING] = is_word[-PADDING:] = is_word[sentence_starts[1:] - 1] = False
    words = np.full(len(is_word), _BOUNDARY, np.int32)
    words[is_word] = source.words
    padded = np.zeros(len(words), _TOKEN)
    padded[is_word] = sources
    counts = np.bincount(source.words, minlength=len(source.vocabulary))
    return {
        "words": words,
        **_sketch(words, counts),
        "sources": padded.view(np.uint8),
        "targets": targets.view(np.uint8),
        "suffixes": _suffixes(words)[len(words) - len(source.words) :],
        "word_starts": np.concatenate(([0], np.cumsum(counts))).astype(np.int32),
        "sentence_starts": sentence_starts,
        "lexicon": lexicon.array,
        # Extraction needs only the tokens' reach. These make the corpus whole, so that it can be indexed again.
        "target_starts": target.starts,
        "links": alignment.links,
        "link_starts": alignment.starts,
    }


def indexed_pair(arrays: Arrays, pair: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The words of both sides."""
    sources, targets = arrays["sentence_starts"], arrays["target_starts"]
    target = arrays["targets"].view(_TOKEN)["value"][targets[pair] : targets[pair + 1]]
    return arrays["words"][sources[pair] : sources[pair + 1] - 1], target


def _tokens(corpus: Corpus, linked: NDArray[np.int32], partners: NDArray[np.uint8]) -> NDArray[np.void]:
    tokens = np.zeros(len(corpus.words), _TOKEN)
    low, high = np.full(len(tokens), _UNALIGNED, np.uint8), np.zeros(len(tokens), np.uint8)
    np.minimum.at(low, linked, partners)
    np.maximum.at(high, linked, partners + np.uint8(1))
    tokens["low"], tokens["high"] = low, high
    starts = np.repeat(corpus.starts[:-1].astype(np.int32), corpus.lengths)
    tokens["position"] = np.arange(len(tokens), dtype=np.int32) - starts
    tokens["length"] = np.repeat(corpus.lengths.astype(np.uint8), corpus.lengths)
    return tokens


def _sketch(words: NDArray[np.int32], counts: NDArray[np.int64]) -> Arrays:
    """The most frequent words get a code each, so that the longest scans never look at the words themselves."""
    ranks = np.argsort(np.argsort(-counts, kind="stable")) + 1
    codes = np.where(ranks < FIRST_SHARED_CODE, ranks, FIRST_SHARED_CODE + ranks % (256 - FIRST_SHARED_CODE))
    return {"codes": codes.astype(np.uint8), "sketch": np.append(codes, 0).astype(np.uint8)[words]}


def _suffixes(words: NDArray[np.int32]) -> NDArray[np.int32]:
    """All positions in order of what follows them, so boundaries come first."""
    from pydivsufsort import divsufsort

    # Sorting big-endian bytes sorts the words, and the suffixes that start inside a word are then dropped.
    width = max(1, (int(words.max() + 1).bit_length() + 7) // 8)
    text = np.ascontiguousarray((words + 1).astype(">u4").view(np.uint8).reshape(-1, 4)[:, 4 - width :]).reshape(-1)
    suffixes: NDArray[np.int32] = divsufsort(text)
    return np.asarray(suffixes[suffixes % width == 0] // width, np.int32)


def _lexicon(linked: list[NDArray[np.int32]], unlinked: list[NDArray[np.int32]]) -> Lexicon:
    """Relative frequencies of links in both directions. A word without a link is linked to NULL."""
    sources = np.concatenate([linked[0], unlinked[0], np.full(len(unlinked[1]), _NULL, np.int32)])
    targets = np.concatenate([linked[1], np.full(len(unlinked[0]), _NULL, np.int32), unlinked[1]])
    pairs, counts = np.unique((sources + 1).astype(np.int64) << 32 | (targets + 1), return_counts=True)
    sides = [pairs >> 32, pairs & 0xFFFFFFFF]
    costs = [np.log10(np.bincount(side, counts)[side] / counts).astype(np.float32) for side in sides]
    return Lexicon.build((sides[0] - 1).astype(np.int32), (sides[1] - 1).astype(np.int32), costs[0], costs[1])
