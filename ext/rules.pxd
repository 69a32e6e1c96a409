# Rules as flat arrays. All inline: there is no rules.pyx.
#
# A symbol >= 0 is a word. On the source side -1 - n is the non-terminal whose label is word n; on the target side
# -1 - n stands for the source side's non-terminal number n, counted from 0.
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libcpp.vector cimport vector

from smtfb._ext.language_model cimport State
from smtfb._ext.weights cimport Feature


cdef enum:
    MAX_SYMBOLS = 1000  # on either side of a rule
    MAX_ARITY = 64
    MAX_RULE_FEATURES = 50000
    TAIL_PIECE = 0x7FFFFFFF


cdef struct Rule:
    int32_t label
    uint32_t symbols   # where its source side starts in RuleTable.symbols; the target side follows
    uint32_t features  # where its features start
    uint32_t pieces    # where its pieces start: `piece_count` for each language model in turn
    uint16_t source_size
    uint16_t target_size
    uint16_t feature_count
    uint8_t piece_count
    uint8_t arity
    bint copies  # it passes a word of the input through


cdef cppclass RuleTable:
    vector[Rule] rules
    vector[int32_t] symbols
    vector[Feature] features
    # A target side as a language model sees it: the State of each run of words, and (TAIL_PIECE, n) for
    # non-terminal n. The runs' own scores are among the rule's features.
    vector[State] pieces


cdef struct RuleGroup:
    # Rules begin..end of a table, which share their label and source side.
    RuleTable* table
    int32_t begin
    int32_t end


cdef inline int32_t* source_of(RuleTable* table, const Rule* rule) noexcept nogil:
    return table.symbols.data() + rule.symbols


cdef inline int32_t* target_of(RuleTable* table, const Rule* rule) noexcept nogil:
    return table.symbols.data() + rule.symbols + rule.source_size


cdef inline Rule* first_rule(const RuleGroup* group) noexcept nogil:
    return &group.table.rules[group.begin]


cdef inline int begin_rule(
    RuleTable* table, int32_t label, const int32_t* source, size_t source_size, const int32_t* target,
    size_t target_size
) except -1 nogil:
    """Append a rule. Give it features with `add_feature`, then complete it with `FeatureFunctions.finish`."""
    cdef Rule rule = Rule(
        label, table.symbols.size(), table.features.size(), table.pieces.size(), source_size, target_size, 0, 0, 0, 0
    )
    cdef size_t i
    for i in range(source_size):
        rule.arity += source[i] < 0
        table.symbols.push_back(source[i])
    for i in range(target_size):
        table.symbols.push_back(target[i])
    table.rules.push_back(rule)
    return 0


cdef inline int add_feature(RuleTable* table, Feature feature) except -1 nogil:
    table.features.push_back(feature)
    (&table.rules.back()).feature_count += 1  # Without the pointer, Cython would count in a copy.
    return 0


cdef inline void clear_rules(RuleTable* table) noexcept nogil:
    table.rules.clear()
    table.symbols.clear()
    table.features.clear()
    table.pieces.clear()


cdef inline size_t bytes_of_rules(const RuleTable* table) noexcept nogil:
    return (
        sizeof(RuleTable) + table.rules.size() * sizeof(Rule) + table.symbols.size() * sizeof(int32_t)
        + table.features.size() * sizeof(Feature) + table.pieces.size() * sizeof(State)
    )
