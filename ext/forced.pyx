"""Forced decoding is the intersection of a chart with a target sentence or lattice, which is again a chart."""
cimport cython
from libc.stdint cimport int32_t
from libcpp.algorithm cimport lower_bound, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.chart cimport MAX_BUNDLES, MAX_STEPS, Bundle, Cell, Chart
from smtfb._ext.hashing cimport IndexMap, map_get, map_setdefault
from smtfb._ext.lattice cimport Lattice
from smtfb._ext.rules cimport MAX_ARITY, Rule, RuleGroup, target_of

ctypedef pair[int32_t, int32_t] Span


@cython.final
cdef class Intersection:
    cdef Chart chart, result
    cdef Lattice target
    cdef IndexMap word_numbers             # of the words in the target
    cdef vector[vector[int32_t]] leaving   # by such a number: the positions that an arc with the word leaves
    cdef vector[Span] usable               # by group of the chart: its range in the result's groups, one rule each
    cdef vector[Span] spans                # by cell of the result: the part of the target that it yields
    cdef vector[int32_t] first_cell        # by cell of the chart: its first cell in the result; these are in span order
    cdef vector[pair[Span, int32_t]] order
    cdef vector[Bundle] found
    cdef int32_t tails[MAX_ARITY]
    cdef size_t steps

    cdef int run(self) except -1 nogil:
        cdef size_t cell
        self.index_target()
        self.usable.resize(self.chart.groups.size(), Span(-1, -1))
        self.first_cell.push_back(0)
        for cell in range(self.chart.cells.size()):
            self.split_cell(self.chart.cells[cell], cell + 1 == self.chart.cells.size())
        if self.chart.cells.empty() or self.found.empty():
            self.result.cells.clear()
        self.result.path_starts = self.chart.path_starts
        self.result.path_features = self.chart.path_features
        return self.result.finish()

    cdef int index_target(self) except -1 nogil:
        cdef int32_t position, arc, number
        for position in range(self.target.size):
            for arc in range(self.target.first_arc[position], self.target.first_arc[position + 1]):
                number = map_setdefault(&self.word_numbers, self.target.arcs[arc].word, self.leaving.size())
                self.leaving.resize(self.word_numbers.count)
                if self.leaving[number].empty() or self.leaving[number].back() != position:
                    self.leaving[number].push_back(position)
        return 0

    cdef int keep_usable_rules(self, int32_t number) except -1 nogil:
        """Those whose words are all in the target."""
        cdef RuleGroup group = self.chart.groups[number]
        cdef int32_t rule, symbol
        self.usable[number].first = self.result.groups.size()
        for rule in range(group.begin, group.end):
            for symbol in target_of(group.table, &group.table.rules[rule])[:group.table.rules[rule].target_size]:
                if symbol >= 0 and map_get(&self.word_numbers, symbol) < 0:
                    break
            else:
                self.result.add_group(RuleGroup(group.table, rule, rule + 1))
        self.usable[number].second = self.result.groups.size()
        return 0

    cdef int split_cell(self, Cell cell, bint goal) except -1 nogil:
        """Make one cell for each part of the target that the cell can yield."""
        cdef int32_t number, group, tail, source
        cdef Bundle bundle
        cdef size_t i
        self.found.clear()
        self.order.clear()
        for number in range(cell.bundles_begin, cell.bundles_end):
            bundle = self.chart.bundles[number]
            for tail in range(self.chart.arities[bundle.group]):
                source = self.chart.tails[bundle.tails + tail]
                if self.first_cell[source] == self.first_cell[source + 1]:
                    break
            else:
                if self.usable[bundle.group].first < 0:
                    self.keep_usable_rules(bundle.group)
                for group in range(self.usable[bundle.group].first, self.usable[bundle.group].second):
                    self.place(Bundle(group, bundle.tails, bundle.path), cell.initial, goal)
        sort(self.order.begin(), self.order.end())
        for i in range(self.order.size()):
            if i == 0 or self.order[i].first != self.order[i - 1].first:
                self.spans.push_back(self.order[i].first)
                self.result.cells.push_back(Cell(cell.start, cell.end, self.result.bundles.size(), 0, False))
            self.result.bundles.push_back(self.found[self.order[i].second])
            self.result.cells.back().bundles_end = self.result.bundles.size()
        self.first_cell.push_back(self.spans.size())
        return 0

    cdef int place(self, Bundle bundle, bint initial, bint goal) except -1 nogil:
        """Match a rule at each position where its first symbol can stand."""
        cdef RuleGroup group = self.result.groups[bundle.group]
        cdef const Rule* rule = &group.table.rules[group.begin]
        cdef const int32_t* symbols = target_of(group.table, rule)
        cdef int32_t i, source, start
        if initial or rule.target_size == 0:
            for start in range(1 if initial else self.target.size + 1):
                self.match(bundle, symbols, rule.target_size, start, start, goal)
        elif symbols[0] >= 0:
            for start in self.leaving[map_get(&self.word_numbers, symbols[0])]:
                self.match(bundle, symbols, rule.target_size, start, start, goal)
        else:
            source = self.chart.tails[bundle.tails - 1 - symbols[0]]
            for i in range(self.first_cell[source], self.first_cell[source + 1]):
                self.tails[-1 - symbols[0]] = i
                self.match(bundle, symbols + 1, rule.target_size - 1, self.spans[i].first, self.spans[i].second, goal)
        return 0

    cdef int match(
        self, Bundle bundle, const int32_t* symbols, int32_t remaining, int32_t start, int32_t position, bint goal
    ) except -1 nogil:
        cdef int32_t i, source, end
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise OverflowError("the target has too many derivations")
        if remaining == 0:
            if not goal or position == self.target.size:
                self.keep(bundle, Span(start, position))
        elif symbols[0] >= 0:
            for i in range(self.target.first_arc[position], self.target.first_arc[position + 1]):
                if self.target.arcs[i].word == symbols[0]:
                    self.match(bundle, symbols + 1, remaining - 1, start, self.target.arcs[i].end, goal)
        else:
            source = self.chart.tails[bundle.tails - 1 - symbols[0]]
            end = self.first_cell[source + 1]
            i = lower_bound(
                self.spans.begin() + self.first_cell[source], self.spans.begin() + end, Span(position, 0)
            ) - self.spans.begin()
            while i < end and self.spans[i].first == position:
                self.tails[-1 - symbols[0]] = i
                self.match(bundle, symbols + 1, remaining - 1, start, self.spans[i].second, goal)
                i += 1
        return 0

    cdef int keep(self, Bundle bundle, Span span) except -1 nogil:
        cdef int32_t tail
        if max(self.result.bundles.size() + self.found.size(), self.result.tails.size() // 4) > MAX_BUNDLES:
            raise OverflowError("the target has too many derivations")
        self.order.push_back(pair[Span, int32_t](span, self.found.size()))
        self.found.push_back(Bundle(bundle.group, self.result.tails.size(), bundle.path))
        for tail in range(self.result.arities[bundle.group]):
            self.result.tails.push_back(self.tails[tail])
        return 0


def restrict(Chart chart, Lattice target):
    """The chart of those derivations that yield the target, which must use the chart's vocabulary or a child of it."""
    cdef Intersection intersection = Intersection()
    intersection.chart, intersection.target = chart, target
    intersection.result = Chart(chart.functions, chart.vocabulary, chart.grammars)
    with nogil:
        intersection.run()
    return intersection.result
