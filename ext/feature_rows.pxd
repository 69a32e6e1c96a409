from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.forest cimport Forest
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature


cdef struct Entry:
    int32_t column
    float value


cdef class FeatureRows:
    # Sums of edges' features, as the rows of a CSR matrix. First `admit` every edge that will occur; then `add` edges,
    # and `close` each row. Columns are in order of name.
    cdef Forest forest
    cdef Vocabulary vocabulary     # finds a name by its key
    cdef IndexMap admitted         # from an edge to its number here
    cdef IndexMap spelt            # the rules whose sparse features are in the vocabulary
    cdef IndexMap numbers          # from a key to its column
    cdef vector[int32_t] names     # by column, as words of the vocabulary
    cdef vector[Entry] entries     # of the admitted edges
    cdef vector[size_t] entry_starts
    cdef vector[double] sums       # by column, for the row in hand
    cdef vector[uint64_t] touched  # a bit for each of those columns
    cdef vector[double] values
    cdef vector[int32_t] columns, starts

    cdef int admit(self, int32_t edge) except -1 nogil
    cdef int enter(self, const Feature* features, size_t count) except -1 nogil
    cdef int sort_columns(self) except -1 nogil
    cdef int add(self, int32_t edge, double times) except -1 nogil
    cdef int close(self) except -1 nogil
