# A parser's rules, and the automaton that says where each may be used. smtfb/semantic/parsing/ makes both.
#
# An atom is the hash_text of a word of the vocabulary, which therefore finds its spelling again.
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.vocabulary cimport Vocabulary


cdef enum:
    OUTCOMES = 3


cdef struct Fragment:
    uint64_t atom
    uint64_t family             # an atom that similar fragments share
    int32_t outcomes[OUTCOMES]  # what the guide predicts of it, most specific first; padded with -1
    int32_t label               # the word of the node that it opens, or -1 for a bare leaf
    int32_t leaves_begin        # the tokens of its fixed leaves, in Fragments.leaves
    int32_t leaves_end
    int32_t copies              # the kind of mention that its last leaf copies, as a bit; or 0
    int32_t suffix              # the word that ends the token of that leaf
    bint closes                 # it adds nothing, and ends the open node


cdef struct Choice:
    int32_t fragment
    int32_t state  # of the node that the fragment opens


cdef struct NodeState:
    # An open node: the productions that still fit it, and how many children it has.
    uint64_t slot     # an atom for its label and that number
    uint64_t group    # states whose choices have nothing in common keep their weights apart
    int32_t choices   # for its next child, in Fragments.choices; -1 if it can take no more
    int32_t closer    # the fragment that ends it, or -1 if it needs more children
    int32_t result    # the number of the set of types that it has if it ends here


cdef class Fragments:
    cdef readonly Vocabulary vocabulary
    cdef vector[Fragment] fragments
    cdef vector[int32_t] leaves
    cdef vector[uint64_t] outcomes  # their atoms
    cdef vector[NodeState] states   # the first stands above the root
    cdef vector[vector[Choice]] choices
    cdef vector[vector[int32_t]] successors  # by state and the result of its next child


cdef uint64_t atom_of(str word, Vocabulary vocabulary) except? 0
