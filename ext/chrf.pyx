"""The statistics of chrF for a list of outputs, equal to sacreBLEU's."""
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap, combine, map_get, map_setdefault
from smtfb._ext.metric_scores cimport CHRF_ORDER


def fill_statistics(outputs, str reference, double[:, ::1] statistics):
    """Add a row for each output to `statistics`, which holds zeros."""
    cdef vector[uint32_t] wanted = characters(reference)
    cdef vector[vector[uint32_t]] texts = [characters(output) for output in outputs]
    cdef IndexMap numbers
    cdef vector[int32_t] counts
    cdef size_t row
    if statistics.shape[0] != <Py_ssize_t>texts.size() or statistics.shape[1] != 3 * CHRF_ORDER:
        raise ValueError("the statistics have the wrong shape")
    with nogil:
        count_ngrams(wanted, &numbers, &counts)
        for row in range(texts.size()):
            match(texts[row], wanted.size(), &numbers, counts, &statistics[row, 0])


cdef vector[uint32_t] characters(str text) except *:
    cdef vector[uint32_t] found
    cdef Py_UCS4 character
    for character in text:
        if not character.isspace():
            found.push_back(character)
    return found


cdef int count_ngrams(const vector[uint32_t]& text, IndexMap* numbers, vector[int32_t]* counts) except -1 nogil:
    cdef size_t start, end, number
    cdef uint64_t key
    for start in range(text.size()):
        key = 0
        for end in range(start, min(text.size(), start + CHRF_ORDER)):
            key = combine(key, text[end])
            number = map_setdefault(numbers, key, counts.size())
            counts.resize(numbers.count)
            counts[0][number] += 1
    return 0


cdef void match(
    const vector[uint32_t]& text, int reference_size, const IndexMap* numbers, vector[int32_t] unused, double* row
) noexcept nogil:
    cdef size_t start, end
    cdef int32_t number, order
    cdef uint64_t key
    for order in range(min(<int>CHRF_ORDER, reference_size)):
        row[3 * order] = max(0, <int>text.size() - order)
        row[3 * order + 1] = reference_size - order
    for start in range(text.size()):
        key = 0
        for end in range(start, min(text.size(), start + CHRF_ORDER)):
            key = combine(key, text[end])
            number = map_get(numbers, key)
            if number < 0:
                break
            if unused[number]:
                unused[number] -= 1
                row[3 * (end - start) + 2] += 1
