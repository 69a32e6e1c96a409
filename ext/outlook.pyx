"""What can be known of a chart under given weights before the search: Viterbi inside and outside scores, in which the
language models see each rule alone."""
from libc.math cimport INFINITY
from libcpp.algorithm cimport nth_element, sort

from smtfb._ext.chart cimport Bundle
from smtfb._ext.rules cimport Rule, RuleGroup
from smtfb._ext.weights cimport dot


cdef class Outlook:
    cdef int rank_rules(self, Chart chart, Weights weights) except -1 nogil:
        cdef size_t number, total = 0
        cdef RuleGroup group
        cdef const Rule* rule
        cdef Ranked* ranked
        cdef int32_t i, best
        self.rankings.resize(chart.groups.size())
        self.best_rule.resize(chart.groups.size())
        for number in range(chart.groups.size()):
            self.rankings[number] = Ranking(total, chart.groups[number].end - chart.groups[number].begin, 1)
            total += self.rankings[number].size
        if self.ranked.size() < total:
            self.ranked.resize(total)
        for number in range(chart.groups.size()):
            group = chart.groups[number]
            ranked = &self.ranked[self.rankings[number].begin]
            best = 0
            for i in range(group.end - group.begin):
                rule = &group.table.rules[group.begin + i]
                ranked[i].first = -dot(weights, group.table.features.data() + rule.features, rule.feature_count)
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
