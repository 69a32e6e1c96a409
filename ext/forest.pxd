from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.rules cimport RuleTable
from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature, Weights


cdef struct Node:
    int32_t start  # its span of the input
    int32_t end
    int32_t edges_begin
    int32_t edges_end


cdef struct Edge:
    int32_t rule
    int32_t tails  # where its nodes start in Forest.tails, in source order; there are as many as the rule's arity
    int32_t row_begin  # what the rule does not know, in Forest.rows: language-model corrections and lattice costs
    int32_t row_end


cdef class Forest:
    cdef readonly Vocabulary vocabulary
    cdef readonly int templates  # those that spell the names of its sparse features
    cdef vector[Node] nodes      # tails before heads, the goal last; empty if there is no derivation
    cdef vector[Edge] edges      # in order of their heads; every node has one
    cdef vector[int32_t] tails
    cdef vector[Feature] rows
    cdef RuleTable rules         # its own copies, without pieces, so that it outlives grammars and caches

    cdef int32_t copy_rule(self, RuleTable* table, int32_t rule, IndexMap* copies) except -1 nogil
    cdef int score_edges(self, Weights weights, vector[double]* scores) except -1 nogil
    cdef int find_best(self, const vector[double]* edge_scores, vector[double]* best) except -1 nogil


cdef inline int32_t arity_of(Forest forest, int32_t edge) noexcept nogil:
    return forest.rules.rules[forest.edges[edge].rule].arity


cdef inline int32_t tail_of(Forest forest, int32_t edge, int32_t tail) noexcept nogil:
    return forest.tails[forest.edges[edge].tails + tail]


cdef inline double over_tails(Forest forest, int32_t edge, const double* values) noexcept nogil:
    """The sum of the tails' values."""
    cdef double total = 0
    cdef int32_t tail
    for tail in range(arity_of(forest, edge)):
        total += values[tail_of(forest, edge, tail)]
    return total


cdef inline int copy_edge(Forest forest, int32_t number, Forest copy, IndexMap* copies) except -1 nogil:
    """Append an edge to another forest, with its rule and its row. The caller then appends its tails."""
    cdef Edge edge = forest.edges[number]
    cdef int32_t rule = copy.copy_rule(&forest.rules, edge.rule, copies), begin = copy.rows.size()
    copy.rows.insert(copy.rows.end(), forest.rows.begin() + edge.row_begin, forest.rows.begin() + edge.row_end)
    copy.edges.push_back(Edge(rule, copy.tails.size(), begin, copy.rows.size()))
    return 0
