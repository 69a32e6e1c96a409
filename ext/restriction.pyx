"""The intersection of a forest with a target sentence or lattice. Unlike forced decoding, it needs no grammar."""
cimport cython
from libc.stdint cimport int32_t
from libcpp.algorithm cimport lower_bound, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.forest cimport Forest, Node, arity_of, copy_edge, tail_of
from smtfb._ext.hashing cimport IndexMap, map_get, map_setdefault
from smtfb._ext.lattice cimport Lattice
from smtfb._ext.rules cimport MAX_ARITY, Rule, target_of

ctypedef pair[int32_t, int32_t] Span
ctypedef pair[int32_t, int32_t] Match  # an edge, and where the items of its tails start in Restriction.match_tails

cdef size_t MAX_MATCHES = 20000000


@cython.final
cdef class Restriction:
    # An item is a node together with a span of the target that it can yield.
    cdef Forest forest
    cdef Lattice target
    cdef IndexMap words               # those of the target
    cdef vector[Span] spans           # by item
    cdef vector[int32_t] first_item   # by node; a node's items are in span order
    cdef vector[int32_t] first_match  # by item
    cdef vector[pair[Span, Match]] matches
    cdef vector[int32_t] match_tails
    cdef int32_t tails[MAX_ARITY]

    cdef int split(self, int32_t node) except -1 nogil:
        cdef size_t i, begin = self.matches.size()
        cdef int32_t edge
        self.first_item.push_back(self.spans.size())
        for edge in range(self.forest.nodes[node].edges_begin, self.forest.nodes[node].edges_end):
            self.place(edge)
        sort(self.matches.begin() + begin, self.matches.end())
        for i in range(begin, self.matches.size()):
            if i == begin or self.matches[i].first != self.matches[i - 1].first:
                self.spans.push_back(self.matches[i].first)
                self.first_match.push_back(i)
        return 0

    cdef int place(self, int32_t edge) except -1 nogil:
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[edge].rule]
        cdef const int32_t* symbols = target_of(&self.forest.rules, rule)
        cdef int32_t i, node
        for i in range(rule.target_size):
            if symbols[i] >= 0 and map_get(&self.words, symbols[i]) < 0:
                return 0
        if rule.target_size == 0 or symbols[0] >= 0:
            for i in range(self.target.size + 1):
                self.match(edge, symbols, rule.target_size, Span(i, i))
            return 0
        node = tail_of(self.forest, edge, -1 - symbols[0])
        for i in range(self.first_item[node], self.first_item[node + 1]):
            self.tails[-1 - symbols[0]] = i
            self.match(edge, symbols + 1, rule.target_size - 1, self.spans[i])
        return 0

    cdef int match(self, int32_t edge, const int32_t* symbols, int32_t remaining, Span span) except -1 nogil:
        """Extend a span over the remaining symbols of the edge's target side, in every possible way."""
        cdef int32_t i, node, end
        if remaining == 0:
            return self.keep(edge, span)
        if symbols[0] >= 0:
            for i in range(self.target.first_arc[span.second], self.target.first_arc[span.second + 1]):
                if self.target.arcs[i].word == symbols[0]:
                    self.match(edge, symbols + 1, remaining - 1, Span(span.first, self.target.arcs[i].end))
            return 0
        node = tail_of(self.forest, edge, -1 - symbols[0])
        i, end = self.find(node, Span(span.second, 0)), self.first_item[node + 1]
        while i < end and self.spans[i].first == span.second:
            self.tails[-1 - symbols[0]] = i
            self.match(edge, symbols + 1, remaining - 1, Span(span.first, self.spans[i].second))
            i += 1
        return 0

    cdef int32_t find(self, int32_t node, Span span) noexcept nogil:
        """The node's first item whose span does not come before this one."""
        return lower_bound(
            self.spans.begin() + self.first_item[node], self.spans.begin() + self.first_item[node + 1], span
        ) - self.spans.begin()

    cdef int keep(self, int32_t edge, Span span) except -1 nogil:
        cdef int32_t tail
        if self.matches.size() == MAX_MATCHES:
            raise OverflowError("the target has too many derivations")
        self.matches.push_back(pair[Span, Match](span, Match(edge, self.match_tails.size())))
        for tail in range(arity_of(self.forest, edge)):
            self.match_tails.push_back(self.tails[tail])
        return 0

    cdef int number_used(self, int32_t goal, vector[int32_t]* numbers) except -1 nogil:
        """Number the items that the goal's derivations pass through, in order, and give the others -1."""
        cdef int32_t item, i, tail, count = 0
        cdef Match match
        numbers.assign(goal + 1, -1)
        numbers[0][goal] = 0
        for item in range(goal, -1, -1):
            if numbers[0][item] == 0:
                for i in range(self.first_match[item], self.first_match[item + 1]):
                    match = self.matches[i].second
                    for tail in range(arity_of(self.forest, match.first)):
                        numbers[0][self.match_tails[match.second + tail]] = 0
        for item in range(goal + 1):
            if numbers[0][item] == 0:
                numbers[0][item] = count
                count += 1
        return 0

    cdef int write(self, int32_t goal, Forest result) except -1 nogil:
        cdef vector[int32_t] numbers
        cdef IndexMap copies
        cdef int32_t item, i, tail, begin, node = 0
        cdef Match match
        self.number_used(goal, &numbers)
        for item in range(goal + 1):
            while item >= self.first_item[node + 1]:
                node += 1
            if numbers[item] >= 0:
                begin = result.edges.size()
                for i in range(self.first_match[item], self.first_match[item + 1]):
                    match = self.matches[i].second
                    copy_edge(self.forest, match.first, result, &copies)
                    for tail in range(arity_of(self.forest, match.first)):
                        result.tails.push_back(numbers[self.match_tails[match.second + tail]])
                result.nodes.push_back(
                    Node(self.forest.nodes[node].start, self.forest.nodes[node].end, begin, result.edges.size())
                )
        return 0

    cdef int run(self, Forest result) except -1 nogil:
        cdef Span whole = Span(0, self.target.size)
        cdef int32_t node, goal
        cdef size_t arc
        for arc in range(self.target.arcs.size()):
            map_setdefault(&self.words, self.target.arcs[arc].word, 0)
        for node in range(<int32_t>self.forest.nodes.size()):
            self.split(node)
        self.first_item.push_back(self.spans.size())
        self.first_match.push_back(self.matches.size())
        goal = self.find(self.forest.nodes.size() - 1, whole)
        if goal < <int32_t>self.spans.size() and self.spans[goal] == whole:
            self.write(goal, result)
        return 0


def restrict(Forest forest, Lattice target):
    """The forest of those derivations that yield the target, which must use a child of the forest's vocabulary."""
    cdef Forest result = Forest(forest.vocabulary, forest.templates)
    cdef Restriction restriction = Restriction()
    restriction.forest, restriction.target = forest, target
    if not forest.nodes.empty():
        with nogil:
            restriction.run(result)
    return result
