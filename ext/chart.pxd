from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.rules cimport RuleGroup
from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature


cdef enum:
    MAX_BUNDLES = 20000000
    MAX_STEPS = 400000000  # partial matches of rules; only those with many adjacent non-terminals come near
    MAX_DEPTH = 10000      # of a derivation, which is walked recursively and has to fit a thread's stack


cdef struct Cell:
    # A label over a span of the input.
    int32_t start
    int32_t end
    int32_t bundles_begin
    int32_t bundles_end
    bint initial  # its words open the output in every derivation that uses it


cdef struct Bundle:
    # One edge for each rule of a group, all with the same tails.
    int32_t group
    int32_t tails  # where its cells start in Chart.tails, in source order; there are as many as the group's arity
    int32_t path   # the features of the arcs that it reads are path_starts[path]..path_starts[path + 1]


cdef class Chart:
    cdef readonly Vocabulary vocabulary
    cdef readonly FeatureFunctions functions
    cdef list grammars        # own the groups' rules
    cdef vector[Cell] cells   # tails before heads, the goal last; empty if the input has no parse
    cdef vector[Bundle] bundles
    cdef vector[int32_t] tails
    cdef vector[RuleGroup] groups
    cdef vector[int32_t] arities      # by group
    cdef vector[int32_t] path_starts  # path 0 has no features
    cdef vector[Feature] path_features

    cdef int add_group(self, RuleGroup group) except -1 nogil
    cdef int finish(self) except -1 nogil
