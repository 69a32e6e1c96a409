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
from smtfb._ext.forest cimport Edge, Forest, arity_of, over_tails, tail_of
from smtfb._ext.hashing cimport IndexMap, combine, map_get, map_setdefault
from smtfb._ext.rules cimport Rule, target_of
from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature, Weights


cdef struct Line:
    double intercept
    double slope


cdef struct Tails:
    # An edge's first two, laid out for the inner loop. A missing one is the spare node, whose score is 0.
    int32_t first
    int32_t second
    bint more


def envelopes(Forest forest, Weights weights, Vocabulary names, const double[:, ::1] directions, double reach):
    """Each derivation that is best for some direction and some step within `reach` of 0, once. The best comes first.

    `directions` has a column for each feature in `names`.
    """
    cdef Sweep sweep = Sweep(forest)
    cdef Py_ssize_t row
    if directions.shape[1] != names.size():
        raise ValueError("the directions need a column for each name")
    with nogil:
        forest.score_edges(weights, &sweep.intercepts)
        sweep.tabulate(names)
        for row in range(0 if forest.nodes.empty() else directions.shape[0]):
            sweep.aim(&directions[row, 0], directions.shape[1])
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
    cdef vector[Tails] tails
    cdef vector[double] features            # by name, then edge

    def __init__(self, Forest forest):
        self.forest, self.derivations = forest, Derivations(forest)
        cdef int32_t edge, arity, spare = forest.nodes.size()
        self.scores.resize(spare + 1)
        self.best_edges.resize(spare)
        for edge in range(<int32_t>forest.edges.size()):
            arity = arity_of(forest, edge)
            self.tails.push_back(Tails(
                tail_of(forest, edge, 0) if arity else spare,
                tail_of(forest, edge, 1) if arity > 1 else spare,
                arity > 2,
            ))

    cdef int tabulate(self, Vocabulary names) except -1 nogil:
        cdef size_t edge, count = self.tails.size()
        cdef const Edge* found
        cdef const Rule* rule
        self.features.assign(count * names.size(), 0)
        for edge in range(count):
            found = &self.forest.edges[edge]
            rule = &self.forest.rules.rules[found.rule]
            self.enter(names, edge, self.forest.rules.features.data() + rule.features, rule.feature_count)
            self.enter(names, edge, self.forest.rows.data() + found.row_begin, found.row_end - found.row_begin)
        return 0

    cdef inline void enter(self, Vocabulary names, size_t edge, const Feature* features, size_t count) noexcept nogil:
        cdef size_t i
        cdef int32_t column
        for i in range(count):
            column = map_get(&names.ids, features[i].key)
            if column >= 0:
                self.features[column * self.tails.size() + edge] += features[i].value

    cdef int aim(self, const double* direction, size_t columns) except -1 nogil:
        cdef size_t column, edge, count = self.tails.size()
        self.slopes.assign(count, 0)
        for column in range(columns):
            if direction[column] != 0:
                for edge in range(count):
                    self.slopes[edge] += direction[column] * self.features[column * count + edge]
        return 0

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
        cdef size_t i, begin = self.derivations.steps.size()
        cdef int32_t edge
        cdef uint64_t key = 0
        line[0] = Line(0, 0)
        self.viterbi(step)
        self.push(self.best_edges.size() - 1)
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

    cdef void viterbi(self, double step) noexcept nogil:
        cdef const double* intercepts = self.intercepts.data()
        cdef const double* slopes = self.slopes.data()
        cdef const Tails* tails = self.tails.data()
        cdef double* scores = self.scores.data()
        cdef double score, top
        cdef int32_t node, edge, best
        for node in range(<int32_t>self.best_edges.size()):
            best, top = self.forest.nodes[node].edges_begin, -INFINITY
            for edge in range(best, self.forest.nodes[node].edges_end):
                score = intercepts[edge] + step * slopes[edge]
                if tails[edge].more:
                    score += over_tails(self.forest, edge, scores)
                else:
                    score += scores[tails[edge].first] + scores[tails[edge].second]
                best = edge if score > top else best
                top = max(top, score)
            scores[node], self.best_edges[node] = top, best

    cdef int push(self, int32_t node) except -1 nogil:
        cdef int32_t symbol, edge = self.best_edges[node]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[edge].rule]
        self.derivations.steps.push_back(Step(node, edge))
        for symbol in target_of(&self.forest.rules, rule)[:rule.target_size]:
            if symbol < 0:
                self.push(tail_of(self.forest, edge, -1 - symbol))
        return 0
