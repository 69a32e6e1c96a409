"""The derivations of a forest that are best somewhere on a line through weight space, for MERT.

Along `weights + step * direction` each derivation's score is a line in `step`. If two lines are best at the ends of an
interval, any other that is best inside it is above both where they cross (Eisner and Severance 1976). So the upper
envelope costs two Viterbi passes for each of its segments.
"""
cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.derivations cimport Derivations, Step
from smtfb._ext.forest cimport Forest, over_tails, tail_of
from smtfb._ext.hashing cimport IndexMap, combine, map_setdefault
from smtfb._ext.rules cimport Rule, target_of
from smtfb._ext.weights cimport Weights


cdef struct Line:
    double intercept
    double slope


def envelopes(Forest forest, Weights weights, directions, double reach):
    """Each derivation that is best for some direction and some step within `reach` of 0, once. The best comes first."""
    cdef Sweep sweep = Sweep(forest)
    cdef Weights direction
    forest.score_edges(weights, &sweep.intercepts)
    for direction in directions if forest else ():
        with nogil:
            forest.score_edges(direction, &sweep.slopes)
            sweep.run(reach)
    return sweep.derivations


@cython.final
cdef class Sweep:
    cdef Forest forest
    cdef Derivations derivations
    cdef IndexMap seen
    cdef vector[double] intercepts, slopes  # by edge
    cdef vector[double] scores              # by node
    cdef vector[int32_t] best_edges

    def __init__(self, Forest forest):
        self.forest, self.derivations = forest, Derivations(forest)
        self.scores.resize(forest.nodes.size())
        self.best_edges.resize(forest.nodes.size())

    cdef int run(self, double reach) except -1 nogil:
        cdef Line left, middle, right
        self.find_best(0, &middle)
        self.find_best(-reach, &left)
        self.find_best(reach, &right)
        self.between(left, middle)
        return self.between(middle, right)

    cdef int between(self, Line left, Line right) except -1 nogil:
        if right.slope - left.slope < 1e-9:
            return 0
        cdef double step = (left.intercept - right.intercept) / (right.slope - left.slope)
        cdef double crossing = left.intercept + step * left.slope
        cdef Line found
        self.find_best(step, &found)
        if found.intercept + step * found.slope > crossing + 1e-10 * (1 + fabs(crossing)):
            self.between(left, found)
            self.between(found, right)
        return 0

    cdef int find_best(self, double step, Line* line) except -1 nogil:
        """Also adds the derivation, if it is new."""
        cdef size_t node, i, begin = self.derivations.steps.size()
        cdef int32_t edge
        cdef double score
        cdef uint64_t key = 0
        line[0] = Line(0, 0)
        for node in range(self.scores.size()):
            self.scores[node] = -INFINITY
            for edge in range(self.forest.nodes[node].edges_begin, self.forest.nodes[node].edges_end):
                score = self.intercepts[edge] + step * self.slopes[edge]
                score += over_tails(self.forest, edge, self.scores.data())
                if score > self.scores[node]:
                    self.scores[node], self.best_edges[node] = score, edge
        self.push(self.scores.size() - 1)
        for i in range(begin, self.derivations.steps.size()):
            edge = self.derivations.steps[i].edge
            line.intercept += self.intercepts[edge]
            line.slope += self.slopes[edge]
            key = combine(key, edge)
        if <size_t>map_setdefault(&self.seen, key, self.seen.count) == self.derivations.totals.size():
            self.derivations.close(line.intercept)
        else:
            self.derivations.steps.resize(begin)
        return 0

    cdef int push(self, int32_t node) except -1 nogil:
        cdef int32_t symbol, edge = self.best_edges[node]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[edge].rule]
        self.derivations.steps.push_back(Step(node, edge))
        for symbol in target_of(&self.forest.rules, rule)[:rule.target_size]:
            if symbol < 0:
                self.push(tail_of(self.forest, edge, -1 - symbol))
        return 0
