from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.lexicon cimport Lexicon
from smtfb._ext.pattern_cache cimport Pattern
from smtfb._ext.rule_counts cimport Counted, RuleCounts
from smtfb._ext.rules cimport RuleTable


cdef class RuleScorer:
    cdef FeatureFunctions functions
    cdef Lexicon lexicon
    cdef int32_t label
    cdef vector[uint64_t] keys
    cdef vector[float] logs        # log10 of small counts
    cdef RuleTable table
    cdef vector[int32_t] words     # of the pattern in hand
    cdef vector[float] null_costs  # of each of them, given NULL
    cdef IndexMap cost_rows        # from a target word to its row in `costs`
    cdef vector[float] costs       # rows: the target word's own cost, then that of each pattern word given it

    cdef int score(self, const int32_t* core, RuleCounts* counts, Pattern* pattern) except -1 nogil
    cdef int add_features(self, RuleCounts* counts, const Counted* rule) except -1 nogil
    cdef const float* cost_row(self, int32_t word) except NULL nogil
    cdef float log_of(self, size_t count) noexcept nogil
