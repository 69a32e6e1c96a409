from libc.stdint cimport int32_t, uint64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from smtfb._ext.forest cimport Forest
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature


cdef struct Step:
    int32_t node
    int32_t edge


cdef struct Word:
    int32_t word
    int32_t origin  # the position in the input that it was copied from, or -1


cdef cppclass FeatureSums:
    IndexMap columns
    vector[uint64_t] keys  # by column
    vector[double] values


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
    cdef int sum_features(self, size_t index, FeatureSums* sums) except -1 nogil
    cdef int learn_names(self, size_t begin, size_t end, Vocabulary names) except -1 nogil
    cdef tuple subtree(self, size_t* step)


cdef int add_features(FeatureSums* sums, const Feature* features, size_t count, double times) except -1 nogil
cdef int add_edge_features(FeatureSums* sums, Forest forest, int32_t edge, double times) except -1 nogil
cdef int learn_rule_names(Forest forest, int32_t rule, Vocabulary names) except -1 nogil
cdef dict name_sums(FeatureSums* sums, Vocabulary names)
