"""BLEU statistics of many outputs against the references of one sentence. N-grams are known by their hashes."""
from cpython.unicode cimport Py_UNICODE_ISSPACE
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap, combine, map_get, map_setdefault


cdef struct Tally:
    int32_t limit     # the n-gram's highest count in one reference
    int32_t count     # its count so far in the text numbered `text`
    Py_ssize_t text


cdef inline int32_t count_again(Tally* tally, Py_ssize_t text) noexcept nogil:
    tally.count = tally.count + 1 if tally.text == text else 1
    tally.text = text
    return tally.count


cdef class References:
    cdef IndexMap ngrams  # to an index of `tallies`
    cdef vector[Tally] tallies
    cdef vector[double] lengths
    cdef vector[uint64_t] words  # of the text that was read last
    cdef Py_ssize_t text         # its number, from 1

    cdef int read(self, str text) except -1:
        """Hash the words that `text.split()` would return."""
        cdef Py_UCS4 character
        cdef bint in_word = False
        self.text += 1
        self.words.clear()
        for character in text:
            if Py_UNICODE_ISSPACE(character):
                in_word = False
                continue
            if not in_word:
                self.words.push_back(0)
                in_word = True
            self.words[self.words.size() - 1] = combine(self.words.back(), character)
        return 0

    cdef int add(self, str reference) except -1:
        cdef size_t start, end
        cdef uint64_t key
        cdef int32_t index
        self.read(reference)
        self.lengths.push_back(self.words.size())
        for start in range(self.words.size()):
            key = 0
            for end in range(start, min(start + <size_t>BLEU_ORDER, self.words.size())):
                key = combine(key, self.words[end])
                index = map_setdefault(&self.ngrams, key, self.tallies.size())
                if <size_t>index == self.tallies.size():
                    self.tallies.push_back(Tally(0, 0, 0))
                self.tallies[index].limit = max(self.tallies[index].limit, count_again(&self.tallies[index], self.text))
        return 0

    cdef int compare(self, str output, double* row) except -1:
        """Fill a row of zeros."""
        cdef size_t start, end
        cdef uint64_t key
        cdef int32_t index
        self.read(output)
        for start in range(self.words.size()):
            key = 0
            for end in range(start, min(start + <size_t>BLEU_ORDER, self.words.size())):
                key = combine(key, self.words[end])
                index = map_get(&self.ngrams, key)
                if index < 0:
                    break
                row[end - start] += count_again(&self.tallies[index], self.text) <= self.tallies[index].limit
        for end in range(<size_t>BLEU_ORDER):
            row[<size_t>BLEU_TOTALS + end] = max(0.0, <double>self.words.size() - end)
        row[<size_t>BLEU_OUTPUT_LENGTH] = self.words.size()
        row[<size_t>BLEU_REFERENCE_LENGTH] = self.closest_length(self.words.size())
        return 0

    cdef double closest_length(self, double wanted) noexcept:
        """Of two that are equally close, the shorter."""
        cdef double length, closest = self.lengths[0]
        for length in self.lengths:
            if fabs(length - wanted + 0.25) < fabs(closest - wanted + 0.25):
                closest = length
        return closest


def fill_statistics(outputs, references, double[:, ::1] statistics):
    """Write one row per output into an array of zeros."""
    if not len(references) or statistics.shape[0] != len(outputs) or statistics.shape[1] != BLEU_COLUMNS:
        raise ValueError("BLEU needs a reference, and a row of statistics for each output")
    cdef References known = References()
    cdef Py_ssize_t row
    for reference in references:
        known.add(reference)
    for row in range(statistics.shape[0]):
        known.compare(outputs[row], &statistics[row, 0])


def fill_scores(const double[:, ::1] statistics, double[::1] scores, bint by_sentence):
    """Write each row's BLEU+1, or its corpus BLEU."""
    if statistics.shape[0] != scores.shape[0] or statistics.shape[1] != BLEU_COLUMNS:
        raise ValueError("BLEU statistics have ten columns, and one score a row")
    cdef Py_ssize_t row
    for row in range(scores.shape[0]):
        if by_sentence:
            scores[row] = sentence_bleu_from_statistics(&statistics[row, 0])
        else:
            scores[row] = bleu_from_statistics(&statistics[row, 0])
