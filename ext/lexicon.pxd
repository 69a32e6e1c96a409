from libc.stdint cimport int32_t, uint64_t

from smtfb._ext.hashing cimport mix, pair_key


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


cdef inline const Costs* costs_of(Lexicon lexicon, int32_t source, int32_t target) noexcept nogil:
    cdef uint64_t i = mix(pair_key(source, target)) & lexicon.mask
    cdef const Costs* slots = lexicon.slots
    while (slots[i].source != source or slots[i].target != target) and (slots[i].source & slots[i].target) != -1:
        i = (i + 1) & lexicon.mask
    return slots + i
