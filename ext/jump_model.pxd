from libcpp.vector cimport vector

cdef enum:
    LONGEST = 251            # the longest jump, from before a sentence of 250 words to after it
    JUMPS = 2 * LONGEST + 1  # the entry for a jump of d words is at LONGEST + d


cdef struct Chain:
    # One direction of one sentence pair: each word is drawn from a state, a word of the other side, or from nothing.
    int states, words
    vector[float] emissions   # words x states
    vector[float] nulls       # for each word, the weight of drawing it from nothing
    vector[float] posteriors  # words x states; what a row lacks of 1 is the posterior of nothing
    # Work space. Place 0 is before the first state, and state i is at place i + 1.
    vector[float] leaving     # (words + 1) x places: forward mass at a place over the sum of the jumps from it
    vector[float] scales, totals, backward, earlier


cdef int resize_chain(Chain* chain, int states, int words) except -1 nogil
cdef void independent_posteriors(Chain* chain) noexcept nogil
cdef int markov_posteriors(Chain* chain, const float* jumps, const float* mirrored, float* uses) except -1 nogil
