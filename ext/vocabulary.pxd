from libc.stdint cimport int32_t, uint64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap


cdef struct Spelling:
    const char* text  # UTF-8, not terminated; valid until its vocabulary grows
    size_t size


cdef class Vocabulary:
    cdef readonly Vocabulary parent
    cdef int32_t first          # ids below this are the parent's
    cdef string text            # own words, each followed by a newline
    cdef vector[size_t] starts  # where each own word starts, and the end of the last
    cdef IndexMap ids           # from hash_text of a word

    cdef int32_t size(self) noexcept nogil
    cdef int32_t find_hash(self, uint64_t key) noexcept nogil
    cdef int32_t intern(self, const char* text, size_t size) except -1 nogil
    cdef Spelling spelling(self, int32_t word) noexcept nogil
    cdef str word(self, int32_t word)
    cpdef int32_t add(self, str word) except -1
    cpdef int32_t find(self, str word) except -2
    cdef int intern_lines(self, const char* text, size_t size) except -1 nogil
