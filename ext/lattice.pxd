from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature


cdef struct Arc:
    int32_t end
    int32_t word
    int32_t copy  # what a pass-through rule makes of it, or -1 if it gets none
    int32_t features_begin
    int32_t features_end


cdef class Lattice:
    cdef readonly Vocabulary vocabulary
    cdef readonly int32_t size      # paths lead from position 0 to position `size`
    cdef vector[int32_t] first_arc  # arcs first_arc[i]..first_arc[i + 1] leave position i, for i up to `size`
    cdef vector[Arc] arcs
    cdef vector[Feature] features
    cdef bint linear                # every arc leads to the next position

    cdef int32_t horizon(self, int32_t start, int32_t span) except -1 nogil
