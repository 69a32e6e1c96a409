from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from smtfb._ext.fragments cimport Fragments
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.question cimport Link, Question


cdef struct Option:
    int32_t fragment
    int32_t state    # of the node that it opens
    int32_t mention  # the one that it copies, or -1
    int32_t anchor   # the position of the word that it mainly translates, or -1


cdef struct OpenNode:
    int32_t state
    int32_t parent   # in Steps.nodes, as it was when this node was opened; -1 above the root
    int32_t opener   # the step that opened it
    int32_t sibling  # the step that opened its last child, or -1
    int32_t depth


cdef struct ParseStep:
    # The last step of a prefix of a parse. Step 0 is the empty prefix.
    Option option
    int32_t previous
    int32_t node    # the innermost open node after it, or -1 if the parse is complete
    int32_t cursor  # the position that was translated last, or -1
    double score    # the guide's log probability of the prefix


cdef class Steps:
    cdef Fragments fragments
    cdef Question question
    cdef int32_t size  # of the question
    cdef vector[ParseStep] steps
    cdef vector[OpenNode] nodes
    cdef vector[float] remaining  # by step and position: the share of the word that is still to be translated
    cdef IndexMap stems           # work space of `cover`: from a stem to its place in `chosen`, which holds links
    cdef vector[int32_t] chosen

    cdef int begin(self, Question question) except -1
    cdef int list_options(self, int32_t step, vector[Option]* options) except -1 nogil
    cdef int32_t find_anchor(self, int32_t step, int32_t fragment) noexcept nogil
    cdef float appeal(self, int32_t step, const Link* link) noexcept nogil
    cdef int32_t take(self, int32_t step, Option option, double score) except -1 nogil
    cdef int32_t close(self, int32_t node) except -2 nogil
    cdef int cover(self, int32_t step, Option option, float* remaining) except -1 nogil


cdef inline const float* remaining_after(Steps steps, int32_t step) noexcept nogil:
    return steps.remaining.data() + <size_t>step * steps.size


cdef inline float strength_of(const Link* link) noexcept nogil:
    return link.association.given_word * (0.3 + link.association.given_fragment) + 0.3 * link.association.likeness
