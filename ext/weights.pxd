from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport map_get
from smtfb._ext.vocabulary cimport Vocabulary


cdef packed struct Feature:
    uint64_t key  # hash_text of its name, so that it is the same in every thread, run and file
    float value


cdef class Weights:
    cdef Vocabulary names
    cdef vector[double] values  # by the id of the name


cdef inline double weight_of(Weights weights, uint64_t key) noexcept nogil:
    cdef int32_t index = map_get(&weights.names.ids, key)
    return weights.values[index] if index >= 0 else 0


cdef inline double dot(Weights weights, const Feature* features, size_t count) noexcept nogil:
    cdef double total = 0
    cdef size_t i
    for i in range(count):
        total += weight_of(weights, features[i].key) * features[i].value
    return total
