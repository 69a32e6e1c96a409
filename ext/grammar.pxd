from libc.stdint cimport int32_t
from libcpp.memory cimport shared_ptr
from libcpp.vector cimport vector

from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.rules cimport RuleGroup, RuleTable
from smtfb._ext.vocabulary cimport Vocabulary


cdef struct Prefix:
    # A node of the trie of source sides. The root is prefix 0.
    int32_t group     # the first group with this source side, or -1
    bint takes_word   # some longer source side goes on with a word
    bint takes_label  # ... with a non-terminal


cdef class Grammar:
    cdef readonly Vocabulary vocabulary
    cdef readonly FeatureFunctions functions
    cdef readonly int32_t max_span  # in words; 0 is no limit
    cdef readonly bint anchored     # its rules apply only from the start of the input
    cdef IndexMap children          # from pair_key(prefix, symbol) to a prefix
    cdef vector[Prefix] prefixes
    cdef vector[RuleGroup] groups
    cdef vector[int32_t] next_group  # another group with the same source side, or -1
    cdef vector[int32_t] unary       # groups whose source side is one non-terminal; they are not in the trie
    cdef vector[shared_ptr[RuleTable]] tables  # keeps the groups' tables alive

    cdef int add_group(self, RuleGroup group) except -1 nogil
    cdef int add_table(self, RuleTable* table) except -1 nogil
