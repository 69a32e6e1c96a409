from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.corpus_index cimport Match, Side, Token
from smtfb._ext.hashing cimport IndexMap


cdef enum:
    MAX_GAPS = 2
    MAX_PATTERN = 20  # symbols
    LEADING = 1       # a variant is the set of edge gaps that it adds to a core pattern
    TRAILING = 2
    VARIANTS = 4


cdef struct Limits:
    int32_t span       # in words, on both sides
    int32_t symbols    # on the source side
    int32_t gaps
    int32_t looseness  # how many unaligned words a rule may gain or lose at its edges on the target side; 0 is tight


cdef struct Span:
    int32_t low
    int32_t high


cdef struct Counted:
    int32_t variant
    int32_t symbols  # where its target side starts in RuleCounts.symbols
    int32_t size
    int32_t count
    int32_t last_sample


cdef cppclass RuleCounts:
    # The rules that the occurrences of one core pattern yield.
    Limits limits
    size_t words      # in the vocabulary
    bint damaged      # the tokens of some occurrence made no sense
    int32_t size      # of the pattern
    int32_t gaps
    int32_t runs[MAX_GAPS + 1]  # the lengths of its runs of words
    int32_t samples
    int32_t yields[VARIANTS]    # how many samples gave a rule of each variant
    vector[Counted] rules
    vector[int32_t] symbols
    IndexMap numbers
    # The sentence pair in hand:
    const Token* source
    const Token* target


cdef void begin_counts(RuleCounts* counts, const int32_t* pattern, int32_t size) noexcept nogil
cdef int count_rules(RuleCounts* counts, Match match, const Side* sources, const Side* targets) except -1 nogil
