from libc.stdint cimport int32_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from smtfb._ext.feature_rows cimport FeatureRows
from smtfb._ext.forest cimport Forest


cdef struct Step:
    int32_t node
    int32_t edge


cdef struct Word:
    int32_t word
    int32_t origin  # the position in the input that it was copied from, or -1


cdef class Derivations:
    # To add one: push its steps, each before its tails' and those in target order, then call `close`.
    cdef readonly Forest forest
    cdef vector[Step] steps
    cdef vector[size_t] step_starts
    cdef vector[Word] yields
    cdef vector[size_t] yield_starts
    cdef vector[double] totals

    cdef int close(self, double score) except -1 nogil
    cdef Py_ssize_t read_yield(self, size_t step) except -1 nogil
    cdef size_t checked(self, Py_ssize_t index) except? 0
    cdef int spell(self, size_t index, string* text) except -1 nogil
    cdef FeatureRows rows(self, const size_t* bounds, size_t count)
    cdef tuple subtree(self, size_t* step)
