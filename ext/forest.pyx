"""The one hypergraph. Searches write it; k-best lists, sampling and expectations read it, under any weights."""
from libc.math cimport INFINITY

from smtfb._ext.hashing cimport map_setdefault
from smtfb._ext.rules cimport Rule
from smtfb._ext.weights cimport dot


cdef class Forest:
    def __init__(self, Vocabulary vocabulary, int templates):
        self.vocabulary, self.templates = vocabulary, templates

    def __bool__(self):
        """Whether it holds a derivation."""
        return not self.nodes.empty()

    @property
    def node_count(self):
        return self.nodes.size()

    @property
    def edge_count(self):
        return self.edges.size()

    cdef int32_t copy_rule(self, RuleTable* table, int32_t rule, IndexMap* copies) except -1 nogil:
        """The number of the forest's copy of a rule. `copies` remembers those already made."""
        cdef Rule copy = table.rules[rule]
        cdef size_t number = map_setdefault(copies, <size_t>&table.rules[rule], self.rules.rules.size())
        if number < self.rules.rules.size():
            return number
        self.rules.symbols.insert(
            self.rules.symbols.end(),
            table.symbols.begin() + copy.symbols,
            table.symbols.begin() + (copy.symbols + copy.source_size + copy.target_size),
        )
        self.rules.features.insert(
            self.rules.features.end(),
            table.features.begin() + copy.features,
            table.features.begin() + (copy.features + copy.feature_count),
        )
        copy.symbols = self.rules.symbols.size() - copy.source_size - copy.target_size
        copy.features = self.rules.features.size() - copy.feature_count
        copy.pieces = copy.piece_count = 0
        self.rules.rules.push_back(copy)
        return number

    cdef int score_edges(self, Weights weights, vector[double]* scores) except -1 nogil:
        cdef vector[double] of_rules
        cdef const Rule* rule
        cdef const Edge* edge
        cdef size_t i
        of_rules.resize(self.rules.rules.size())
        for i in range(of_rules.size()):
            rule = &self.rules.rules[i]
            of_rules[i] = dot(weights, self.rules.features.data() + rule.features, rule.feature_count)
        scores.resize(self.edges.size())
        for i in range(self.edges.size()):
            edge = &self.edges[i]
            scores[0][i] = of_rules[edge.rule]
            scores[0][i] += dot(weights, self.rows.data() + edge.row_begin, edge.row_end - edge.row_begin)
        return 0

    cdef int find_best(self, const vector[double]* edge_scores, vector[double]* best) except -1 nogil:
        """The score of each node's best derivation."""
        cdef size_t node
        cdef int32_t edge
        best.assign(self.nodes.size(), -INFINITY)
        for node in range(self.nodes.size()):
            for edge in range(self.nodes[node].edges_begin, self.nodes[node].edges_end):
                best[0][node] = max(best[0][node], edge_scores[0][edge] + over_tails(self, edge, best.data()))
        return 0
