"""Where a pattern of words and gaps occurs in the source side of a corpus (Lopez 2007).

A run of words is a range of the suffix array. A pattern with gaps is found by scanning around the occurrences of the
same pattern without its last or its first word, whichever has fewer.
"""
from smtfb._ext.hashing cimport prefetch

cdef enum:
    AHEAD = 12  # occurrences between asking for memory and reading it
    BLOCK = 16

PADDING = MARGIN


cdef const void* address(array, str kind, Py_ssize_t size) except NULL:
    if array.dtype != kind or not array.flags.c_contiguous or array.size < size:
        raise ValueError("the arrays of the corpus index do not fit together")
    return <const void*><size_t>array.ctypes.data


cdef class CorpusIndex:
    """Reads the arrays that `smtfb.training.index` builds."""

    def __init__(self, arrays):
        self.arrays = arrays
        self.word_count = len(arrays["word_starts"]) - 1
        self.sentence_count = len(arrays["sentence_starts"]) - 1
        self.word_starts = <const int32_t*>address(arrays["word_starts"], "int32", 1)
        self.sentence_starts = <const int32_t*>address(arrays["sentence_starts"], "int32", 1)
        self.words = <const int32_t*>address(arrays["words"], "int32", self.sentence_starts[self.sentence_count])
        self.sources = <const Token*>address(arrays["sources"], "uint8", sizeof(Token) * len(arrays["words"]))
        self.targets = <const Token*>address(arrays["targets"], "uint8", 0)
        self.suffixes = <const int32_t*>address(arrays["suffixes"], "int32", self.word_starts[self.word_count])

    def positions_of(self, const vector[int32_t] sentence):
        """Where whole sentences that equal this one start."""
        cdef Occurrences found
        cdef size_t depth
        found.low = found.high = 0
        for depth in range(sentence.size()):
            self.narrow(&found, depth, sentence[depth] if sentence[depth] >= 0 else self.word_count)
        self.narrow(&found, sentence.size(), BOUNDARY)
        return [start for start in self.suffixes[found.low:found.high] if self.words[start - 1] == BOUNDARY]

    cdef void narrow(self, Occurrences* found, int32_t depth, int32_t word) noexcept nogil:
        """From the occurrences of a run of `depth` words to those that go on with `word`."""
        if depth == 0:
            found.low = found.high = 0
            if 0 <= word < self.word_count:
                found.low, found.high = self.word_starts[word], self.word_starts[word + 1]
        else:
            found.low = first_not_below(self, found.low, found.high, depth, word)
            found.high = first_not_below(self, found.low, found.high, depth, word + 1)

    cdef int extend_right(
        self, const Occurrences* prefix, const int32_t* pattern, int32_t size, int32_t span, vector[Match]* found
    ) except -1 nogil:
        cdef int32_t word = pattern[size - 1], end
        cdef bint gap = pattern[size - 2] == GAP
        cdef size_t i, count = count_of(prefix)
        cdef const int32_t* words
        cdef Match match
        for i in range(count):
            if i + AHEAD < count:
                words = self.words + match_at(self, prefix, i + AHEAD, 0).start
                prefetch(words)
                prefetch(words + BLOCK)
            match = match_at(self, prefix, i, size - 1 - gap)
            words = self.words + match.start
            if not gap:
                if words[match.size] == word and match.size < span:
                    found.push_back(Match(match.start, match.second, match.third, match.size + 1))
            elif holds(words + match.size + 1, span - match.size - 1, word):
                for end in range(match.size + 1, span):
                    if words[end - 1] == BOUNDARY:
                        break
                    if words[end] == word and match.second:
                        found.push_back(Match(match.start, match.second, end, end + 1))
                    elif words[end] == word:
                        found.push_back(Match(match.start, end, 0, end + 1))
        return 0

    cdef int extend_left(
        self, const Occurrences* suffix, const int32_t* pattern, int32_t size, int32_t span, vector[Match]* found
    ) except -1 nogil:
        cdef int32_t word = pattern[0], back
        cdef bint gap = pattern[1] == GAP
        cdef size_t i, count = count_of(suffix)
        cdef const int32_t* words
        cdef Match match
        for i in range(count):
            if i + AHEAD < count:
                words = self.words + match_at(self, suffix, i + AHEAD, 0).start
                prefetch(words)
                prefetch(words - BLOCK)
            match = match_at(self, suffix, i, size - 1 - gap)
            words = self.words + match.start
            if not gap:
                if (words - 1)[0] == word and match.size < span:
                    found.push_back(Match(match.start - 1, match.second + 1, moved(match.third, 1), match.size + 1))
            elif holds(words + match.size - span, span - match.size - 1, word):
                for back in range(2, span - match.size + 1):
                    if words[1 - back] == BOUNDARY:
                        break
                    if words[-back] == word:
                        found.push_back(Match(match.start - back, back, moved(match.second, back), match.size + back))
        return 0


cdef inline int32_t moved(int32_t run, int32_t by) noexcept nogil:
    return run + by if run else 0


cdef inline bint holds(const int32_t* words, int32_t count, int32_t word) noexcept nogil:
    """False only if the word is not among the next `count`. Whole blocks are compared at once, without a branch."""
    cdef int32_t i, hits = 0
    while count > 0:
        for i in range(BLOCK):
            hits |= -<int32_t>(words[i] == word) & -<int32_t>(i < count)
        words += BLOCK
        count -= BLOCK
    return hits != 0


cdef int32_t first_not_below(CorpusIndex index, int32_t low, int32_t high, int32_t depth, int32_t word) noexcept nogil:
    cdef int32_t middle
    while low < high:
        middle = low + (high - low) // 2
        if index.words[index.suffixes[middle] + depth] < word:
            low = middle + 1
        else:
            high = middle
    return low
