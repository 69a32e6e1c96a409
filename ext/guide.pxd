from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.parse_features cimport Describer
from smtfb._ext.parse_steps cimport Option, Steps


cdef struct Entry:
    int32_t outcome
    float weight
    float squares  # of its gradients so far


cdef class Guide:
    # A fact of a context has a row with an entry for each outcome that it has met; any other fact has one entry.
    cdef readonly frozenset templates
    cdef IndexMap numbers
    cdef vector[uint64_t] keys
    cdef vector[vector[Entry]] rows

    cdef vector[Entry]* row(self, uint64_t key) except NULL nogil


cdef class Scorer:
    cdef Guide guide
    cdef Steps steps
    cdef Describer describer
    cdef vector[Option] options
    cdef vector[double] scores      # of the options: log probabilities
    cdef vector[size_t] fact_starts  # the context's facts come first, then those of each option
    cdef vector[float] by_outcome
    cdef vector[int32_t] found  # the row of each fact, or -1
    cdef uint64_t group

    cdef int describe_context(self, int32_t step) except -1 nogil
    cdef int add_context(self, size_t count) except -1 nogil
    cdef int describe(self, int32_t step) except -1 nogil
    cdef int weigh(self) except -1 nogil
