"""The distribution over a forest's derivations in which each has a probability proportional to exp(scale * score)."""
cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.derivations cimport Derivations, Step
from smtfb._ext.feature_rows cimport FeatureRows
from smtfb._ext.forest cimport Forest, arity_of, over_tails, tail_of
from smtfb._ext.hashing cimport combine
from smtfb._ext.rules cimport Rule, target_of
from smtfb._ext.weights cimport Weights


@cython.final
cdef class Distribution:
    cdef Forest forest
    cdef vector[double] edge_scores
    cdef vector[double] shares  # of each edge in its head's inside probability
    cdef readonly double log_partition  # with a scale of 0, the log of the number of derivations

    def __init__(self, Forest forest, Weights weights, double scale=1):
        cdef vector[double] inside
        cdef size_t node
        cdef int32_t edge, begin, end
        cdef double top, total
        self.forest = forest
        with nogil:
            forest.score_edges(weights, &self.edge_scores)
            self.shares.resize(forest.edges.size())
            inside.resize(forest.nodes.size())
            for node in range(forest.nodes.size()):
                begin, end = forest.nodes[node].edges_begin, forest.nodes[node].edges_end
                top, total = -INFINITY, 0
                for edge in range(begin, end):
                    self.shares[edge] = scale * self.edge_scores[edge] + over_tails(forest, edge, inside.data())
                    top = max(top, self.shares[edge])
                for edge in range(begin, end):
                    self.shares[edge] = exp(self.shares[edge] - top)
                    total += self.shares[edge]
                for edge in range(begin, end):
                    self.shares[edge] /= total
                inside[node] = top + log(total)
        self.log_partition = -INFINITY if inside.empty() else inside.back()

    def expected_features(self):
        cdef vector[double] uses  # the expected number of times that a derivation passes through each node
        cdef FeatureRows rows = FeatureRows(self.forest)
        cdef int32_t node, edge, tail
        cdef double posterior
        if self.forest.nodes.empty():
            return {}
        with nogil:
            for edge in range(<int32_t>self.forest.edges.size()):
                rows.admit(edge)
            uses.resize(self.forest.nodes.size() - 1, 0)
            uses.push_back(1)
            for node in range(<int32_t>uses.size() - 1, -1, -1):
                for edge in range(self.forest.nodes[node].edges_begin, self.forest.nodes[node].edges_end):
                    posterior = uses[node] * self.shares[edge]
                    rows.add(edge, posterior)
                    for tail in range(arity_of(self.forest, edge)):
                        uses[tail_of(self.forest, edge, tail)] += posterior
            rows.close()
        return rows.first()

    def sample(self, size_t count, uint64_t seed):
        """Independent draws, with their unscaled scores."""
        cdef Derivations derivations = Derivations(self.forest)
        cdef double score
        with nogil:
            while not self.forest.nodes.empty() and derivations.totals.size() < count:
                score = 0
                self.draw(self.forest.nodes.size() - 1, seed, derivations, &score)
                derivations.close(score)
        return derivations

    cdef int draw(self, int32_t node, uint64_t seed, Derivations derivations, double* score) except -1 nogil:
        cdef double chance = (combine(combine(0, seed), derivations.steps.size()) >> 11) / <double>(1ULL << 53)
        cdef int32_t symbol, edge = self.forest.nodes[node].edges_begin
        while edge + 1 < self.forest.nodes[node].edges_end and chance >= self.shares[edge]:
            chance -= self.shares[edge]
            edge += 1
        derivations.steps.push_back(Step(node, edge))
        score[0] += self.edge_scores[edge]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[edge].rule]
        for symbol in target_of(&self.forest.rules, rule)[:rule.target_size]:
            if symbol < 0:
                self.draw(tail_of(self.forest, edge, -1 - symbol), seed, derivations, score)
        return 0
