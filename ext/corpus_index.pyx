"""Where a pattern of words and gaps occurs in the source side of a corpus (Lopez 2007).

A run of words is a range of the suffix array. A pattern with gaps is found by scanning around the occurrences of the
same pattern without its last or its first word, whichever has fewer.
"""
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from smtfb._ext.hashing cimport lowest_bit, prefetch

cdef enum:
    AHEAD = 12  # occurrences between asking for memory and reading it

PADDING = MARGIN
FIRST_SHARED_CODE = SHARED_CODES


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
        self.codes = <const uint8_t*>address(arrays["codes"], "uint8", self.word_count)
        self.sketch = <const uint8_t*>address(arrays["sketch"], "uint8", len(arrays["words"]))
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

    cdef int choose(
        self, const Occurrences* occurrences, int32_t size, size_t limit, vector[Match]* chosen
    ) except -1 nogil:
        """At most `limit` occurrences of a pattern of `size` symbols, evenly spaced. A limit of 0 is none."""
        cdef size_t i, count = count_of(occurrences)
        chosen.resize(min(count, limit) if limit else count)
        cdef uint64_t stride = (count << 32) // chosen.size()  # in units of 2^-32
        if occurrences.listed.empty():
            for i in range(chosen.size()):
                chosen[0][i] = Match(self.suffixes[occurrences.low + ((i * stride + stride // 2) >> 32)], 0, 0, size)
        else:
            for i in range(chosen.size()):
                chosen[0][i] = occurrences.listed[(i * stride + stride // 2) >> 32]
        return 0

    cdef int extend_right(
        self, const vector[Match]* around, const int32_t* pattern, int32_t size, int32_t span, vector[Match]* found
    ) except -1 nogil:
        cdef int32_t word = pattern[size - 1], end
        cdef bint gap = pattern[size - 2] == GAP
        cdef bint shared = self.codes[word] >= SHARED_CODES
        cdef size_t i, count = around.size()
        cdef uint64_t places, boundaries, wanted = self.codes[word] * 0x0101010101010101ULL
        cdef Match match
        for i in range(count):
            if i + AHEAD < count:
                prefetch(self.sketch + around[0][i + AHEAD].start + 8)
            match = around[0][i]
            # Bit n stands for the word n places after the match.
            places = find_bytes(self.sketch + match.start + match.size, span - match.size, wanted)
            places &= ~1ULL if gap else 1ULL
            if places:
                boundaries = find_bytes(self.sketch + match.start + match.size, span - match.size, 0)
                places &= (boundaries - 1) & ~boundaries
            while places:
                end = match.size + lowest_bit(places)
                places &= places - 1
                if shared and self.words[match.start + end] != word:
                    continue
                if not gap:
                    found.push_back(Match(match.start, match.second, match.third, end + 1))
                elif match.second:
                    found.push_back(Match(match.start, match.second, end, end + 1))
                else:
                    found.push_back(Match(match.start, end, 0, end + 1))
        return 0

    cdef int extend_left(
        self, const vector[Match]* around, const int32_t* pattern, int32_t size, int32_t span, vector[Match]* found
    ) except -1 nogil:
        cdef int32_t word = pattern[0], room, back
        cdef bint gap = pattern[1] == GAP
        cdef bint shared = self.codes[word] >= SHARED_CODES
        cdef size_t i, count = around.size()
        cdef uint64_t places, boundaries, adjacent, wanted = self.codes[word] * 0x0101010101010101ULL
        cdef Match match
        for i in range(count):
            if i + AHEAD < count:
                prefetch(self.sketch + around[0][i + AHEAD].start - 8)
            match = around[0][i]
            # Bit n stands for the word `room - n` places before the match.
            room = span - match.size
            adjacent = 1ULL << room >> 1
            places = find_bytes(self.sketch + match.start - room, room, wanted) & (~adjacent if gap else adjacent)
            boundaries = find_bytes(self.sketch + match.start - room, room, 0) if places else 0
            while places:
                back = room - lowest_bit(places)
                places &= places - 1
                if boundaries >> (room - back) or (shared and self.words[match.start - back] != word):
                    continue
                if gap:
                    found.push_back(Match(match.start - back, back, moved(match.second, back), match.size + back))
                else:
                    found.push_back(Match(match.start - 1, match.second + 1, moved(match.third, 1), match.size + 1))
        return 0


cdef inline int32_t moved(int32_t run, int32_t by) noexcept nogil:
    return run + by if run else 0


cdef inline uint64_t find_in_eight(const uint8_t* text, uint64_t wanted) noexcept nogil:
    cdef uint64_t differences, low = 0x7F7F7F7F7F7F7F7FULL
    memcpy(&differences, text, 8)
    differences ^= wanted
    # The top bit of each byte that is 0, and then those eight bits gathered into the top byte.
    differences = ~(((differences & low) + low) | differences | low)
    return differences * 0x0002040810204081ULL >> 56


cdef inline uint64_t find_bytes(const uint8_t* text, int32_t count, uint64_t wanted) noexcept nogil:
    """A bit for each of the `count` bytes that equals those of `wanted`. It reads up to 16 bytes more."""
    cdef uint64_t places = find_in_eight(text, wanted) | find_in_eight(text + 8, wanted) << 8
    cdef int32_t done = 16
    while done < count:
        places |= find_in_eight(text + done, wanted) << done
        done += 8
    return places & ((1ULL << count) - 1)


cdef int32_t first_not_below(CorpusIndex index, int32_t low, int32_t high, int32_t depth, int32_t word) noexcept nogil:
    cdef int32_t middle
    while low < high:
        middle = low + (high - low) // 2
        if index.words[index.suffixes[middle] + depth] < word:
            low = middle + 1
        else:
            high = middle
    return low
