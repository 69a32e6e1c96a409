"""Where a pattern of words and gaps occurs in the source side of a corpus (Lopez 2007).

A run of words is a range of the suffix array. A pattern with gaps is found by scanning around the occurrences of the
same pattern without its last or its first word, whichever has fewer.
"""
import numpy as np

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from smtfb._ext.hashing cimport lowest_bit, prefetch

from smtfb.storage.arrays import column, damaged_array

cdef enum:
    AHEAD = 12  # occurrences between asking for memory and reading it

PADDING = MARGIN
FIRST_SHARED_CODE = SHARED_CODES


cdef const void* address(array) except NULL:
    return <const void*><size_t>array.ctypes.data


cdef int open_side(Side* side, array) except -1:
    side.tokens, side.size = <const Token*>address(array), len(array) // sizeof(Token)
    side.tail_start = side.size - min(side.size, <size_t>WINDOW)
    side.tail.resize(2 * WINDOW)
    memcpy(side.tail.data(), side.tokens + side.tail_start, (side.size - side.tail_start) * sizeof(Token))
    return 0


cdef class CorpusIndex:
    """Reads the arrays that `smtfb.training.index` builds. The large ones are checked as they are read."""

    def __init__(self, arrays):
        words, suffixes = column(arrays, "words", np.int32), column(arrays, "suffixes", np.int32)
        starts, sentences = column(arrays, "word_starts", np.int32), column(arrays, "sentence_starts", np.int32)
        if not len(starts) or (np.diff(starts.astype(np.int64), prepend=0, append=len(suffixes)) < 0).any():
            raise damaged_array(starts)
        self.arrays, self.size = arrays, len(words)
        self.word_count, self.sentence_count = len(starts) - 1, len(sentences) - 1
        self.words, self.suffixes = <const int32_t*>address(words), <const int32_t*>address(suffixes)
        self.word_starts, self.sentence_starts = <const int32_t*>address(starts), <const int32_t*>address(sentences)
        self.codes = <const uint8_t*>address(column(arrays, "codes", np.uint8, self.word_count))
        self.sketch = <const uint8_t*>address(column(arrays, "sketch", np.uint8, self.size))
        open_side(&self.sources, column(arrays, "sources", np.uint8, sizeof(Token) * self.size))
        open_side(&self.targets, column(arrays, "targets", np.uint8))

    def positions_of(self, const vector[int32_t] sentence):
        """Where whole sentences that equal this one start."""
        cdef Occurrences found
        cdef size_t depth
        found.low = found.high = 0
        for depth in range(sentence.size()):
            self.narrow(&found, depth, sentence[depth] if sentence[depth] >= 0 else self.word_count)
        self.narrow(&found, sentence.size(), BOUNDARY)
        starts = [position_at(self, rank, 0) for rank in range(found.low, found.high)]
        return [start for start in starts if self.words[<int32_t>start - 1] == BOUNDARY]

    cdef int narrow(self, Occurrences* found, int32_t depth, int32_t word) except -1 nogil:
        """From the occurrences of a run of `depth` words to those that go on with `word`."""
        if depth == 0:
            found.low = found.high = 0
            if 0 <= word < self.word_count:
                found.low, found.high = self.word_starts[word], self.word_starts[word + 1]
        else:
            found.low = first_not_below(self, found.low, found.high, depth, word)
            found.high = first_not_below(self, found.low, found.high, depth, word + 1)
        return 0

    cdef int choose(
        self, const Occurrences* occurrences, int32_t size, size_t limit, vector[Match]* chosen
    ) except -1 nogil:
        """At most `limit` occurrences of a pattern of `size` symbols, evenly spaced. A limit of 0 is none."""
        cdef size_t i, rank, count = count_of(occurrences)
        chosen.resize(min(count, limit) if limit else count)
        cdef uint64_t stride = (count << 32) // chosen.size()  # in units of 2^-32
        if occurrences.listed.empty():
            for i in range(chosen.size()):
                rank = occurrences.low + ((i * stride + stride // 2) >> 32)
                chosen[0][i] = Match(position_at(self, rank, 0), 0, 0, size)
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
            if match.size >= span:
                continue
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
            if match.size >= span:
                continue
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


cdef inline int32_t position_at(CorpusIndex index, size_t rank, size_t depth) except -1 nogil:
    """Of the word `depth` places into a suffix. It lies between the margins, which makes scans around it safe."""
    cdef size_t position = <uint32_t>index.suffixes[rank] + depth
    if position < MARGIN or position + MARGIN >= index.size:
        with gil:
            raise damaged_array(index.arrays["suffixes"])
    return position


cdef int32_t first_not_below(CorpusIndex index, int32_t low, int32_t high, int32_t depth, int32_t word) except -1 nogil:
    cdef int32_t middle
    while low < high:
        middle = low + (high - low) // 2
        if index.words[position_at(index, middle, depth)] < word:
            low = middle + 1
        else:
            high = middle
    return low
