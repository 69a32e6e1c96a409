"""What can be known of a chart under given weights before the search: Viterbi inside and outside scores, in which the
language models see each rule alone."""
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memset
from libcpp.algorithm cimport nth_element, sort

from smtfb._ext.chart cimport Bundle
from smtfb._ext.hashing cimport prefetch
from smtfb._ext.rules cimport Rule, RuleGroup, first_rule
from smtfb._ext.weights cimport Feature, dot, weight_of

cdef enum:
    RECALLED = 16


cdef struct Recent:
    # The feature last seen at each place of a rule, and its weight. Most rules have the same ones in the same order.
    uint64_t keys[RECALLED]
    double weights[RECALLED]


cdef inline double recalled_dot(Recent* recent, Weights weights, const Feature* features, size_t count) noexcept nogil:
    cdef size_t i, first = min(count, <size_t>RECALLED)
    cdef double total = 0
    for i in range(first):
        if recent.keys[i] != features[i].key:
            recent.keys[i] = features[i].key
            recent.weights[i] = weight_of(weights, features[i].key)
        total += recent.weights[i] * features[i].value
    return total + dot(weights, features + first, count - first)


cdef class Outlook:
    cdef int rank_rules(self, Chart chart, Weights weights) except -1 nogil:
        cdef size_t number, total = 0
        cdef RuleGroup group
        cdef const Rule* rule
        cdef const Feature* features
        cdef Ranked* ranked
        cdef int32_t i, best
        cdef Recent recent
        memset(&recent, 0, sizeof(recent))
        self.rankings.resize(chart.groups.size())
        self.best_rule.resize(chart.groups.size())
        for number in range(chart.groups.size()):
            self.rankings[number] = Ranking(total, chart.groups[number].end - chart.groups[number].begin, 1)
            total += self.rankings[number].size
        if self.ranked.size() < total:
            self.ranked.resize(total)
        for number in range(chart.groups.size()):
            # Groups lie all over memory, and reaching a group's features takes three dependent loads.
            if number + 6 < chart.groups.size():
                prefetch(chart.groups[number + 6].table)
                prefetch(first_rule(&chart.groups[number + 4]))
                group = chart.groups[number + 2]
                for i in range(6):
                    prefetch(<const char*>(group.table.features.data() + first_rule(&group).features) + 64 * i)
            group = chart.groups[number]
            ranked = &self.ranked[self.rankings[number].begin]
            best = 0
            for i in range(group.end - group.begin):
                rule = &group.table.rules[group.begin + i]
                features = group.table.features.data() + rule.features
                ranked[i].first = -recalled_dot(&recent, weights, features, rule.feature_count)
                ranked[i].second = group.begin + i
                if ranked[i].first < ranked[best].first:
                    best = i
            ranked[0], ranked[best] = ranked[best], ranked[0]
            self.best_rule[number] = -ranked[0].first
        self.path_scores.resize(chart.path_starts.size() - 1)
        for number in range(self.path_scores.size()):
            i = chart.path_starts[number]
            self.path_scores[number] = dot(weights, chart.path_features.data() + i, chart.path_starts[number + 1] - i)
        return 0

    cdef void order_more(self, Ranking* ranking) noexcept nogil:
        cdef vector[Ranked].iterator first = self.ranked.begin() + ranking.begin
        cdef int32_t ordered = min(ranking.size, 4 * ranking.ordered + 8)
        if ordered < ranking.size:
            nth_element(first + ranking.ordered, first + ordered, first + ranking.size)
        sort(first + ranking.ordered, first + ordered)
        ranking.ordered = ordered

    cdef int estimate(self, Chart chart) except -1 nogil:
        cdef int32_t cell, number, tail, cells = chart.cells.size()
        cdef const Bundle* bundle
        cdef double best, score
        self.inside.resize(cells)
        self.losses.resize(chart.bundles.size())
        for cell in range(cells):
            best = -INFINITY
            for number in range(chart.cells[cell].bundles_begin, chart.cells[cell].bundles_end):
                bundle = &chart.bundles[number]
                score = self.best_rule[bundle.group] + self.path_scores[bundle.path]
                for tail in range(chart.arities[bundle.group]):
                    score += self.inside[chart.tails[bundle.tails + tail]]
                self.losses[number] = score
                best = max(best, score)
            self.inside[cell] = best
            for number in range(chart.cells[cell].bundles_begin, chart.cells[cell].bundles_end):
                self.losses[number] = best - self.losses[number]
        self.slack.assign(cells, INFINITY)
        self.slack[cells - 1] = 0
        for cell in range(cells - 1, -1, -1):
            if self.slack[cell] == INFINITY:
                continue
            for number in range(chart.cells[cell].bundles_begin, chart.cells[cell].bundles_end):
                bundle = &chart.bundles[number]
                score = self.slack[cell] + self.losses[number]
                for tail in range(bundle.tails, bundle.tails + chart.arities[bundle.group]):
                    self.slack[chart.tails[tail]] = min(self.slack[chart.tails[tail]], score)
        return 0
