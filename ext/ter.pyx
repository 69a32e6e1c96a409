"""The edits that TER counts (Snover et al. 2006): greedy shifts of phrases, then insertions, deletions and changes.

Limits and ties are sacreBLEU's, and so is the band around the diagonal to which the edit distance is confined.
"""
cimport cython
from libc.math cimport ceil
from libc.stdint cimport int32_t
from libcpp.algorithm cimport rotate
from libcpp.vector cimport vector


cdef enum:
    LONGEST_PHRASE = 10
    LONGEST_MOVE = 50
    MOST_TRIALS = 1000
    BEAM = 25
    OUTSIDE = 1 << 29  # the distance outside the band


cdef struct Shift:
    int gain
    int size
    int start
    int place


@cython.final
cdef class EditCounter:
    """For one reference, on one thread. Words are numbers."""

    cdef vector[int32_t] reference, words, shifted
    cdef vector[int32_t] table     # edit distances between prefixes: for each prefix of the output, its band
    cdef double slope              # of the band: reference words for each output word
    cdef int beam, stride          # half the band's width, and the room that a row has in the table
    cdef vector[int32_t] partners  # by reference word: the last output word at or before it in the alignment
    cdef vector[char] wrong_words, wrong_references
    cdef int trials

    def __init__(self, vector[int32_t] reference):
        self.reference = reference

    def edits(self, vector[int32_t] words):
        cdef int shifts = 0, distance
        cdef Shift shift
        with nogil:
            self.words, self.trials = words, 0
            self.lay_out_table()
            while True:
                distance = self.distance(self.words)
                self.align()
                self.find_shift(distance, &shift)
                if shift.gain <= 0 or self.trials >= MOST_TRIALS:
                    break
                move(&self.words, shift)
                shifts += 1
        return shifts + distance

    cdef int lay_out_table(self) except -1 nogil:
        """A row also has the cell before its band, and those after it that the next row reads."""
        self.slope = <double>self.reference.size() / max(1, <int>self.words.size())
        self.beam = <int>ceil(self.slope / 2 + BEAM) if self.slope > 2 * BEAM else BEAM
        self.stride = 2 * self.beam + <int>self.slope + 4
        self.table.resize((self.words.size() + 1) * self.stride)
        return 0

    cdef inline int band_start(self, int i) noexcept nogil:
        return max(0, <int>(i * self.slope) - self.beam)

    cdef inline int band_end(self, int i) noexcept nogil:
        return min(<int>self.reference.size() + 1, <int>(i * self.slope) + self.beam)

    cdef inline int32_t* row(self, int i) noexcept nogil:
        """To be indexed by the length of the reference's prefix."""
        return self.table.data() + (<Py_ssize_t>i * self.stride + 1 - self.band_start(i))

    cdef int distance(self, const vector[int32_t]& words) noexcept nogil:
        cdef int i, j, start, end
        cdef int32_t* above
        cdef int32_t* row = self.row(0)
        for j in range(self.band_end(1)):
            row[j] = j
        for i in range(1, words.size() + 1):
            above, row = row, self.row(i)
            start, end = max(1, self.band_start(i)), self.band_end(i)
            row[start - 1] = OUTSIDE if self.band_start(i) else i
            for j in range(start, end):
                row[j] = min(above[j - 1] + (words[i - 1] != self.reference[j - 1]), min(above[j], row[j - 1]) + 1)
            for j in range(end, self.band_end(i + 1)):
                row[j] = OUTSIDE
        return row[self.reference.size()]

    cdef int align(self) except -1 nogil:
        """Trace the table of `words` back."""
        cdef int i = self.words.size(), j = self.reference.size(), here
        cdef bint differ
        self.partners.resize(j)
        self.wrong_words.assign(i, True)
        self.wrong_references.assign(j, True)
        while j:
            here = self.row(i)[j]
            self.partners[j - 1] = i - 1
            differ = i == 0 or self.words[i - 1] != self.reference[j - 1]
            if i and here == self.row(i - 1)[j - 1] + differ:
                i, j = i - 1, j - 1
                self.wrong_words[i] = self.wrong_references[j] = differ
            elif i and here == self.row(i - 1)[j] + 1:
                i -= 1
            else:
                j -= 1
        return 0

    cdef int find_shift(self, int distance, Shift* best) except -1 nogil:
        """The best among the phrases that the reference has elsewhere, and that hold an error in both places."""
        best[0] = Shift(0, 0, 0, 0)
        cdef int start, match, size, words = self.words.size(), references = self.reference.size()
        cdef bint wrong_here, wrong_there
        for start in range(words):
            for match in range(max(0, start - LONGEST_MOVE), min(references, start + LONGEST_MOVE + 1)):
                wrong_here = wrong_there = False
                for size in range(1, min(<int>LONGEST_PHRASE, words - start, references - match) + 1):
                    if self.words[start + size - 1] != self.reference[match + size - 1]:
                        break
                    wrong_here |= self.wrong_words[start + size - 1]
                    wrong_there |= self.wrong_references[match + size - 1]
                    if wrong_here and wrong_there and not start <= self.partners[match] < start + size:
                        self.try_places(Shift(0, size, start, -1), match, distance, best)
                        if self.trials >= MOST_TRIALS:
                            return 0
        return 0

    cdef int try_places(self, Shift shift, int match, int distance, Shift* best) except -1 nogil:
        cdef int position, place
        for position in range(match - 1, match + shift.size):
            place = self.partners[position] + 1 if position >= 0 else 0
            if place != shift.place:
                shift.place = place
                self.shifted = self.words
                move(&self.shifted, shift)
                shift.gain = distance - self.distance(self.shifted)
                self.trials += 1
                if is_better(shift, best[0]):
                    best[0] = shift
        return 0


cdef inline bint is_better(Shift shift, Shift other) noexcept nogil:
    if shift.gain != other.gain:
        return shift.gain > other.gain
    if shift.size != other.size:
        return shift.size > other.size
    return shift.start < other.start or (shift.start == other.start and shift.place < other.place)


cdef void move(vector[int32_t]* words, Shift shift) noexcept nogil:
    """A place inside the phrase itself counts in the words that are left without it."""
    cdef int32_t* first = words.data()
    cdef int end = shift.start + shift.size
    if shift.place < shift.start:
        rotate(first + shift.place, first + shift.start, first + end)
    elif shift.place > end:
        rotate(first + shift.start, first + end, first + shift.place)
    else:
        rotate(first + shift.start, first + end, first + min(<int>words.size(), shift.place + shift.size))
