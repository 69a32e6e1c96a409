"""CYK+ without a dot chart (Sennrich 2014).

Starts are taken from right to left, so every cell that starts further right is complete. From one start, a recursive
walk follows the input and the grammar's trie together, and leaves each matching group at the position where it ends.
Those ends are closed from left to right, and each new cell starts the walks of the rules that begin with its label.
"""
cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.chart cimport MAX_BUNDLES, MAX_STEPS, Bundle, Cell, Chart
from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.grammar cimport Grammar, Prefix
from smtfb._ext.hashing cimport IndexMap, map_clear, map_get, map_setdefault, pair_key
from smtfb._ext.heap cimport heap_key, heap_pop, heap_push
from smtfb._ext.lattice cimport Arc, Lattice
from smtfb._ext.rules cimport MAX_ARITY, RuleGroup, first_rule, source_of
from smtfb._ext.weights cimport Feature


cdef struct Reach:
    void* grammar
    int32_t horizon  # the last position at which its rules may end, from the current start


cdef struct Found:
    int32_t label
    Bundle bundle


cdef cppclass Draft:
    # A cell of the span that is being closed.
    int32_t label
    vector[Bundle] bundles


cdef struct Constituent:
    int32_t end
    int32_t label
    int32_t cell


cdef struct Unary:
    int32_t label
    int32_t tail_label
    int32_t grammar
    int32_t group


@cython.final
cdef class ChartParser:
    """Parses one input at a time, and keeps its working memory for the next."""

    cdef Chart chart
    cdef Lattice lattice
    cdef vector[Reach] grammars
    cdef IndexMap chart_groups       # from a grammar and a prefix to the first of its groups in the chart
    cdef vector[int32_t] labels      # by group in the chart
    cdef vector[int32_t] group_runs  # by first group of a prefix: how many it has
    cdef vector[Unary] unary
    cdef IndexMap unary_from         # from a label to the first of the unary groups that rewrite to it
    cdef IndexMap ranks              # of labels, such that unary rules lead upwards
    cdef vector[vector[Found]] found             # by end, for the current start
    cdef vector[vector[Constituent]] starting    # by start, in order of end
    cdef int32_t tails[MAX_ARITY]
    cdef vector[Feature] path
    cdef int32_t last_end
    cdef size_t steps, matches
    cdef vector[Draft] drafts
    cdef IndexMap draft_numbers      # by label
    cdef vector[uint64_t] waiting    # a heap of the drafts, lowest label first

    def parse(self, FeatureFunctions functions, Lattice lattice, list grammars, str goal):
        """The chart of all derivations of the label `goal`. Raises OverflowError if it would be too large."""
        cdef Grammar grammar
        cdef int32_t start, label = lattice.vocabulary.find(goal)
        chart = self.chart = Chart(functions, lattice.vocabulary, grammars)
        self.lattice = lattice
        self.grammars.clear()
        for grammar in grammars:
            self.grammars.push_back(Reach(<void*>grammar, 0))
        try:
            with nogil:
                self.prepare()
                for start in range(lattice.size - 1, -1, -1):
                    self.parse_from(start)
                self.add_goal(label)
        finally:
            self.chart = self.lattice = None
        return chart

    cdef int prepare(self) except -1 nogil:
        cdef int32_t i
        map_clear(&self.chart_groups)
        self.labels.clear()
        self.group_runs.clear()
        self.path.clear()
        self.steps = self.matches = 0
        self.waiting.clear()
        if self.found.size() <= <size_t>self.lattice.size:
            self.found.resize(self.lattice.size + 1)
            self.starting.resize(self.lattice.size + 1)
        for i in range(self.lattice.size + 1):
            self.found[i].clear()
            self.starting[i].clear()
        return self.order_unary_rules()

    cdef int32_t add_group(self, RuleGroup group) except -1 nogil:
        self.labels.push_back(first_rule(&group).label)
        self.group_runs.push_back(0)
        return self.chart.add_group(group)

    cdef int order_unary_rules(self) except -1 nogil:
        """Rank the labels depth first. A rule that closes a cycle then leads downwards, and is never applied."""
        cdef size_t i, j
        cdef RuleGroup group
        cdef vector[Unary] rules
        cdef Unary rule
        cdef vector[pair[int32_t, int32_t]] order
        for i in range(self.grammars.size()):
            for j in range((<Grammar>self.grammars[i].grammar).unary.size()):
                group = (<Grammar>self.grammars[i].grammar).groups[(<Grammar>self.grammars[i].grammar).unary[j]]
                rule = Unary(first_rule(&group).label, -1 - source_of(group.table, first_rule(&group))[0], i, 0)
                rule.group = self.add_group(group)
                order.push_back(pair[int32_t, int32_t](rule.tail_label, rules.size()))
                rules.push_back(rule)
        sort(order.begin(), order.end())
        self.unary.clear()
        map_clear(&self.unary_from)
        for i in range(rules.size()):
            self.unary.push_back(rules[order[i].second])
            map_setdefault(&self.unary_from, self.unary[i].tail_label, i)
        map_clear(&self.ranks)
        cdef IndexMap entered
        cdef vector[pair[int32_t, int32_t]] stack  # a label, and the next of its rules to follow
        for i in range(rules.size()):
            self.enter(rules[i].tail_label, &entered, &stack)
            while not stack.empty():
                if self.rewrites_to(stack.back().second, stack.back().first):
                    (&stack.back()).second += 1
                    self.enter(self.unary[stack.back().second - 1].label, &entered, &stack)
                else:
                    map_setdefault(&self.ranks, stack.back().first, 2 * rules.size() - self.ranks.count)
                    stack.pop_back()
        return 0

    cdef int enter(self, int32_t label, IndexMap* entered, vector[pair[int32_t, int32_t]]* stack) except -1 nogil:
        if map_get(entered, label) < 0:
            map_setdefault(entered, label, 0)
            stack.push_back(pair[int32_t, int32_t](label, map_get(&self.unary_from, label)))
        return 0

    cdef inline bint rewrites_to(self, int32_t rule, int32_t label) noexcept nogil:
        return 0 <= rule < <int32_t>self.unary.size() and self.unary[rule].tail_label == label

    cdef int parse_from(self, int32_t start) except -1 nogil:
        cdef size_t i, closed
        cdef int32_t end = start + 1
        cdef Constituent constituent
        self.last_end = start
        for i in range(self.grammars.size()):
            self.grammars[i].horizon = start
            if start == 0 or not (<Grammar>self.grammars[i].grammar).anchored:
                self.grammars[i].horizon = self.lattice.horizon(start, (<Grammar>self.grammars[i].grammar).max_span)
                self.read_word(<Grammar>self.grammars[i].grammar, i, 0, start, 0)
        while end <= self.last_end:
            closed = self.starting[start].size()
            self.close(start, end)
            while closed < self.starting[start].size():
                constituent = self.starting[start][closed]
                closed += 1
                self.tails[0] = constituent.cell
                for i in range(self.grammars.size()):
                    if end < self.grammars[i].horizon:
                        self.follow(<Grammar>self.grammars[i].grammar, i, 0, -1 - constituent.label, end, 1)
            end += 1
        return 0

    cdef inline int follow(
        self, Grammar grammar, int32_t number, int32_t prefix, int32_t symbol, int32_t position, int32_t arity
    ) except -1 nogil:
        prefix = map_get(&grammar.children, pair_key(prefix, symbol))
        return self.walk(grammar, number, prefix, position, arity) if prefix >= 0 else 0

    cdef int walk(
        self, Grammar grammar, int32_t number, int32_t prefix, int32_t position, int32_t arity
    ) except -1 nogil:
        """The source side `prefix` matches up to `position`, over the first `arity` of `tails`."""
        cdef Prefix node = grammar.prefixes[prefix]
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise OverflowError("the input has too many parses")
        if node.group >= 0:
            self.leave(grammar, number, prefix, position, arity)
        if position < self.grammars[number].horizon:
            if node.takes_word:
                self.read_word(grammar, number, prefix, position, arity)
            if node.takes_label:
                self.read_label(grammar, number, prefix, position, arity)
        return 0

    cdef inline int read_word(
        self, Grammar grammar, int32_t number, int32_t prefix, int32_t position, int32_t arity
    ) except -1 nogil:
        cdef int32_t i, feature, _
        cdef const Arc* arc
        for i in range(self.lattice.first_arc[position], self.lattice.first_arc[position + 1]):
            arc = &self.lattice.arcs[i]
            if arc.end <= self.grammars[number].horizon:
                for feature in range(arc.features_begin, arc.features_end):
                    self.path.push_back(self.lattice.features[feature])
                self.follow(grammar, number, prefix, arc.word, arc.end, arity)
                for _ in range(arc.features_begin, arc.features_end):
                    self.path.pop_back()
        return 0

    cdef inline int read_label(
        self, Grammar grammar, int32_t number, int32_t prefix, int32_t position, int32_t arity
    ) except -1 nogil:
        cdef size_t i
        cdef int32_t label = -1, child = -1
        cdef const Constituent* constituent
        for i in range(self.starting[position].size()):
            constituent = &self.starting[position][i]
            if constituent.end > self.grammars[number].horizon:
                break
            if constituent.label != label:
                label = constituent.label
                child = map_get(&grammar.children, pair_key(prefix, -1 - label))
            if child >= 0:
                self.tails[arity] = constituent.cell
                self.walk(grammar, number, child, constituent.end, arity + 1)
        return 0

    cdef inline int leave(
        self, Grammar grammar, int32_t number, int32_t prefix, int32_t end, int32_t arity
    ) except -1 nogil:
        cdef int32_t i, group
        cdef int32_t first = map_setdefault(&self.chart_groups, pair_key(number, prefix), self.labels.size())
        cdef Bundle bundle = Bundle(0, self.chart.tails.size(), 0)
        if <size_t>first == self.labels.size():
            group = grammar.prefixes[prefix].group
            while group >= 0:
                self.add_group(grammar.groups[group])
                self.group_runs[first] += 1
                group = grammar.next_group[group]
        for i in range(arity):
            self.chart.tails.push_back(self.tails[i])
        if not self.path.empty():
            bundle.path = self.chart.path_starts.size() - 1
            self.chart.path_features.insert(self.chart.path_features.end(), self.path.begin(), self.path.end())
            self.chart.path_starts.push_back(self.chart.path_features.size())
        for group in range(first, first + self.group_runs[first]):
            bundle.group = group
            self.found[end].push_back(Found(self.labels[group], bundle))
        self.last_end = max(self.last_end, end)
        return self.count_matches(self.group_runs[first])

    cdef inline int count_matches(self, size_t more) except -1 nogil:
        self.matches += more
        if self.matches > MAX_BUNDLES or self.chart.tails.size() + self.chart.path_features.size() > 4 * MAX_BUNDLES:
            raise OverflowError("the input has too many parses")
        return 0

    cdef int close(self, int32_t start, int32_t end) except -1 nogil:
        """Make a span's cells, lowest label first, so that unary rules find their tails complete."""
        cdef Found found
        cdef Draft* draft = NULL
        cdef int32_t begin
        map_clear(&self.draft_numbers)
        for found in self.found[end]:
            if draft == NULL or draft.label != found.label:
                draft = self.draft_for(found.label)
            draft.bundles.push_back(found.bundle)
        self.found[end].clear()
        while not self.waiting.empty():
            draft, begin = &self.drafts[heap_pop(&self.waiting)], self.chart.bundles.size()
            self.chart.bundles.insert(self.chart.bundles.end(), draft.bundles.begin(), draft.bundles.end())
            self.starting[start].push_back(Constituent(end, draft.label, self.chart.cells.size()))
            self.chart.cells.push_back(Cell(start, end, begin, self.chart.bundles.size(), False))
            self.apply_unary_rules(self.starting[start].back())
        return 0

    cdef Draft* draft_for(self, int32_t label) except NULL nogil:
        cdef size_t count = self.draft_numbers.count, number = map_setdefault(&self.draft_numbers, label, count)
        if number == count:
            self.drafts.resize(max(self.drafts.size(), count + 1))
            self.drafts[number].label = label
            self.drafts[number].bundles.clear()
            heap_push(&self.waiting, heap_key(-map_get(&self.ranks, label), number))
        return &self.drafts[number]

    cdef int apply_unary_rules(self, Constituent tail) except -1 nogil:
        cdef int32_t number = map_get(&self.unary_from, tail.label)
        cdef Unary rule
        while self.rewrites_to(number, tail.label):
            rule = self.unary[number]
            if tail.end <= self.grammars[rule.grammar].horizon:
                if map_get(&self.ranks, rule.label) > map_get(&self.ranks, tail.label):
                    self.draft_for(rule.label).bundles.push_back(Bundle(rule.group, self.chart.tails.size(), 0))
                    self.chart.tails.push_back(tail.cell)
                    self.count_matches(1)
            number += 1
        return 0

    cdef int add_goal(self, int32_t label) except -1 nogil:
        cdef size_t i
        cdef int32_t first = self.chart.bundles.size()
        for i in range(self.starting[0].size()):
            if self.starting[0][i].end == self.lattice.size and self.starting[0][i].label == label:
                self.chart.bundles.push_back(
                    Bundle(self.add_group(RuleGroup(&self.chart.functions.goal, 0, 1)), self.chart.tails.size(), 0)
                )
                self.chart.tails.push_back(self.starting[0][i].cell)
                self.chart.cells.push_back(Cell(0, self.lattice.size, first, first + 1, True))
                return self.chart.finish()
        self.chart.cells.clear()
        return 0
