from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport mix
from smtfb._ext.parse_steps cimport Option, Steps


cdef struct Fact:
    # A feature before it is spelt: a template and its atoms, of which unused ones are 0.
    int32_t template
    float value
    uint64_t first
    uint64_t second
    uint64_t third


cdef class Describer:
    cdef Steps steps
    cdef vector[char] enabled     # by template
    cdef vector[uint64_t] numbers  # the atoms of small numbers
    cdef uint64_t edge            # the atom of whatever is outside the question or the parse
    cdef vector[Fact] facts       # the `describe` methods append to this

    cdef int add(self, int32_t template, float value, uint64_t first, uint64_t second, uint64_t third) except -1 nogil
    cdef uint64_t number(self, int32_t value) noexcept nogil
    cdef uint64_t word(self, int32_t position) noexcept nogil
    cdef uint64_t slot(self, int32_t node, int32_t levels) noexcept nogil
    cdef uint64_t fragment(self, int32_t step) noexcept nogil
    cdef int32_t next_content(self, int32_t step, int32_t position, int32_t direction) noexcept nogil
    cdef int describe_question(self, int32_t step) except -1 nogil
    cdef int describe_context(self, int32_t step) except -1 nogil
    cdef int describe_history(self, int32_t step) except -1 nogil
    cdef int describe_focus(self, int32_t step) except -1 nogil
    cdef int describe_option(self, int32_t step, Option option) except -1 nogil
    cdef int describe_links(self, int32_t step, Option option) except -1 nogil
    cdef int describe_anchor(self, int32_t step, Option option) except -1 nogil
    cdef int describe_mention(self, int32_t step, Option option) except -1 nogil
    cdef int describe_parse(self, int32_t step) except -1 nogil
    cdef int describe_channel(self, int32_t step) except -1 nogil


cdef inline uint64_t key_of(const Fact* fact, uint64_t seed) noexcept nogil:
    """Atoms are hashes already, so odd multipliers are enough to keep their places apart."""
    return mix(
        seed + fact.template + fact.first * 0x9E3779B97F4A7C15ULL + fact.second * 0xD6E8FEB86659FD93ULL
        + fact.third * 0xBF58476D1CE4E5B9ULL
    )
