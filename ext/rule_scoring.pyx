"""From the counts of a pattern's rules to rules with cdec's seven features."""
from libc.math cimport log10
from libcpp.memory cimport make_shared

from smtfb._ext.corpus_index cimport GAP
from smtfb._ext.features cimport feature_key
from smtfb._ext.hashing cimport map_clear, map_setdefault
from smtfb._ext.lexicon cimport Costs, costs_of
from smtfb._ext.rule_counts cimport LEADING, MAX_PATTERN, TRAILING, VARIANTS
from smtfb._ext.rules cimport add_feature, begin_rule, clear_rules
from smtfb._ext.weights cimport Feature

LABEL = "X"
FEATURES = (
    "EgivenFCoherent", "SampleCountF", "CountEF", "MaxLexFgivenE", "MaxLexEgivenF", "IsSingletonF", "IsSingletonFE"
)
MARKS = ("AdaptedRule", "AdaptedWords")  # on rules from pairs that were added later: 1, and their source words
cdef int32_t NULL_WORD = -1


cdef class RuleScorer:
    """One for each thread. The vocabulary of the feature functions must hold LABEL and FEATURES."""

    def __init__(self, FeatureFunctions functions, Lexicon lexicon, bint marked):
        names = FEATURES + MARKS if marked else FEATURES
        if not all([name in functions.vocabulary for name in (LABEL, *names)]):
            raise ValueError("the vocabulary lacks the names that extracted rules use")
        self.functions, self.lexicon, self.label = functions, lexicon, functions.vocabulary.find(LABEL)
        self.keys = [feature_key(name, functions.vocabulary) for name in names]
        self.logs = [log10(max(count, 1)) for count in range(512)]

    cdef int score(self, const int32_t* core, RuleCounts* counts, Pattern* pattern) except -1 nogil:
        """Give the pattern its rules."""
        cdef int32_t source[MAX_PATTERN + 2]  # the core between two gaps
        cdef int32_t i, variant, leading
        cdef const Counted* rule
        cdef size_t number
        if counts.rules.empty():
            return 0
        clear_rules(&self.table)
        map_clear(&self.cost_rows)
        self.costs.clear()
        self.words.clear()
        self.null_costs.clear()
        source[0] = source[counts.size + 1] = -1 - self.label
        for i in range(counts.size):
            source[i + 1] = -1 - self.label if core[i] == GAP else core[i]
            if core[i] != GAP:
                self.words.push_back(core[i])
                self.null_costs.push_back(costs_of(self.lexicon, core[i], NULL_WORD).source_given_target)
        for variant in range(<int32_t>VARIANTS):
            leading = variant & LEADING
            for number in range(counts.rules.size() if counts.yields[variant] else 0):
                rule = &counts.rules[number]
                if rule.variant == variant:
                    begin_rule(
                        &self.table, self.label, source + 1 - leading, counts.size + leading + (variant >= TRAILING),
                        &counts.symbols[rule.symbols], rule.size,
                    )
                    self.add_features(counts, rule)
                    self.functions.finish(&self.table, self.functions.vocabulary)
            pattern.bounds[variant + 1] = self.table.rules.size()
        pattern.rules = make_shared[RuleTable](self.table)
        return 0

    cdef int add_features(self, RuleCounts* counts, const Counted* rule) except -1 nogil:
        cdef float source_costs[MAX_PATTERN]
        cdef float values[9]
        cdef float source_cost = 0, target_cost = 0
        cdef const float* row
        cdef int32_t word
        cdef size_t i, size = self.words.size()
        for i in range(size):
            source_costs[i] = self.null_costs[i]
        for word in (&counts.symbols[rule.symbols])[:rule.size]:
            if word >= 0:
                row = self.cost_row(word)
                target_cost += row[0]
                for i in range(size):
                    source_costs[i] = min(source_costs[i], row[1 + i])
        for i in range(size):
            source_cost += source_costs[i]
        values[:] = [
            self.log_of(counts.samples) - self.log_of(rule.count),
            self.log_of(1 + counts.samples),
            self.log_of(1 + rule.count),
            source_cost,
            target_cost,
            counts.yields[rule.variant] == 1,
            rule.count == 1,
            1,
            size,
        ]
        for i in range(self.keys.size()):
            add_feature(&self.table, Feature(self.keys[i], values[i]))
        return 0

    cdef const float* cost_row(self, int32_t word) except NULL nogil:
        cdef size_t i, row = map_setdefault(&self.cost_rows, word, self.costs.size())
        cdef const Costs* costs
        if row == self.costs.size():
            self.costs.push_back(costs_of(self.lexicon, NULL_WORD, word).target_given_source)
            for i in range(self.words.size()):
                costs = costs_of(self.lexicon, self.words[i], word)
                self.costs[row] = min(self.costs[row], costs.target_given_source)
                self.costs.push_back(costs.source_given_target)
        return &self.costs[row]

    cdef float log_of(self, size_t count) noexcept nogil:
        return self.logs[count] if count < self.logs.size() else log10(count)
