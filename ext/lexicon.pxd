from libc.math cimport fabs
from libc.stdint cimport int32_t, uint64_t

from smtfb._ext.hashing cimport mix, pair_key


cdef enum:
    UNSEEN = 99  # the cost of a link that the corpus lacks, and above that of any other


cdef struct Costs:
    # -log10 of the relative frequencies of a link. The word -1 is NULL.
    int32_t source
    int32_t target
    float target_given_source
    float source_given_target


cdef class Lexicon:
    cdef readonly object array
    cdef const Costs* slots  # open addressing; a free slot has NULL for both words, and the cost of an unseen link
    cdef uint64_t mask

    cdef int fail(self) except -1 nogil


cdef inline const Costs* costs_of(Lexicon lexicon, int32_t source, int32_t target) except NULL nogil:
    cdef uint64_t first = mix(pair_key(source, target)) & lexicon.mask, i = first
    cdef const Costs* slots = lexicon.slots
    while (slots[i].source != source or slots[i].target != target) and (slots[i].source & slots[i].target) != -1:
        i = (i + 1) & lexicon.mask
        if i == first:
            lexicon.fail()
    if not fabs(slots[i].target_given_source) + fabs(slots[i].source_given_target) <= 2 * UNSEEN:
        lexicon.fail()
    return slots + i
