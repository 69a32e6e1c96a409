# Side 0 is the source and side 1 the target. Direction d draws the words of side d from those of the other side.
from libc.stdint cimport int32_t
from libcpp.vector cimport vector


cdef struct Entry:
    int32_t target  # a class, or -1 in a free slot
    float count


cdef struct Row:
    size_t start
    size_t mask  # one less than the number of its slots, a power of two


cdef struct Factors:
    float own, inherited  # of a class that words are drawn from
    float rarity          # of a class that is drawn


cdef struct View:
    # weight(word | state) = count * state.own * word.rarity + state.inherited * the coarser view's weight, or 1
    const int32_t* classes     # of each word
    const Factors* factors[2]  # of each class, on each side
    vector[Row] rows           # a small hash table for each source class keeps a sentence's look-ups close together
    vector[Entry] entries


cdef struct Sentence:
    const int32_t* words
    int size


cdef class TranslationTable:
    cdef vector[View] views  # from coarse to fine
    cdef list arrays         # keeps alive what the views point to

    cdef void weigh(self, Sentence source, Sentence target, float* of_source, float* of_target) noexcept nogil
