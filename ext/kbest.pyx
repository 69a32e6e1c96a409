"""Lazy k-best lists: algorithm 3 of Huang and Chiang (2005).

For distinct outputs, each node drops a derivation whose words it has already listed (Huang et al. 2006), so a string
with thousands of derivations costs little more than one with a single derivation.
"""
cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport make_heap, pop_heap, push_heap
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.derivations cimport Derivations, Step
from smtfb._ext.forest cimport Forest, arity_of, over_tails, tail_of
from smtfb._ext.hashing cimport IndexMap, combine, map_setdefault, mix
from smtfb._ext.rules cimport MAX_ARITY, Rule, target_of
from smtfb._ext.weights cimport Weights

cdef uint64_t BASE = 0x9E3779B97F4A7C15ULL


cdef struct Item:
    double score
    int32_t edge
    int32_t ranks    # where the ranks of its tails' derivations start in Lister.ranks
    int32_t raised   # the tail whose rank was raised last; successors raise no earlier one, so each is made once
    uint64_t digest  # of its words: a polynomial in BASE
    uint64_t power   # BASE to the number of words


cdef cppclass Listing:
    vector[int32_t] listed
    vector[pair[double, int32_t]] heap  # scores, and negated item numbers so that the earlier of two ties wins
    int32_t popped  # 1 + the item whose successors are still to be made; 0 if none
    bint opened


@cython.final
cdef class Lister:
    cdef Forest forest
    cdef bint distinct
    cdef vector[double] edge_scores, best
    cdef vector[Listing] listings
    cdef vector[Item] items
    cdef vector[int32_t] ranks
    cdef IndexMap seen

    cdef int32_t nth(self, int32_t node, size_t rank) except -2 nogil:
        """The item of a node's derivation of that rank, or -1 if it has fewer."""
        cdef Listing* listing = &self.listings[node]
        cdef int32_t item
        if not listing.opened:
            self.open(node)
        while listing.listed.size() <= rank:
            if listing.popped:
                self.push_successors(listing, listing.popped - 1)
                listing.popped = 0
            if listing.heap.empty():
                return -1
            pop_heap(listing.heap.begin(), listing.heap.end())
            item = -listing.heap.back().second
            listing.heap.pop_back()
            listing.popped = 1 + item
            self.digest(item)
            if not self.distinct or map_setdefault(&self.seen, combine(self.items[item].digest, node), item) == item:
                listing.listed.push_back(item)
        return listing.listed[rank]

    cdef int open(self, int32_t node) except -1 nogil:
        cdef Listing* listing = &self.listings[node]
        cdef int32_t edge
        cdef double score
        listing.opened = True
        listing.heap.reserve(self.forest.nodes[node].edges_end - self.forest.nodes[node].edges_begin + 2)
        for edge in range(self.forest.nodes[node].edges_begin, self.forest.nodes[node].edges_end):
            score = self.edge_scores[edge] + over_tails(self.forest, edge, self.best.data())
            listing.heap.push_back(pair[double, int32_t](score, -<int32_t>self.items.size()))
            self.items.push_back(Item(score, edge, 0, 0, 0, 0))
        make_heap(listing.heap.begin(), listing.heap.end())
        return 0

    cdef int push_successors(self, Listing* listing, int32_t number) except -1 nogil:
        cdef Item item = self.items[number]
        cdef int32_t raised, tail, rank, child, arity = arity_of(self.forest, item.edge)
        cdef double score
        for raised in range(item.raised, arity):
            if self.nth(tail_of(self.forest, item.edge, raised), self.ranks[item.ranks + raised] + 1) < 0:
                continue
            score = 0
            for tail in range(arity):
                rank = self.ranks[item.ranks + tail] + (tail == raised)
                self.ranks.push_back(rank)
                child = self.listings[tail_of(self.forest, item.edge, tail)].listed[rank]
                score += self.items[child].score
            score += self.edge_scores[item.edge]
            listing.heap.push_back(pair[double, int32_t](score, -<int32_t>self.items.size()))
            push_heap(listing.heap.begin(), listing.heap.end())
            self.items.push_back(Item(score, item.edge, self.ranks.size() - arity, raised, 0, 0))
        return 0

    cdef inline int32_t child(self, Item item, int32_t tail) except -2 nogil:
        return self.nth(tail_of(self.forest, item.edge, tail), self.ranks[item.ranks + tail])

    cdef int digest(self, int32_t number) except -1 nogil:
        cdef Item item = self.items[number]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[item.edge].rule]
        cdef const int32_t* target = target_of(&self.forest.rules, rule)
        cdef uint64_t digest = 0, power = 1
        cdef int32_t i, child
        for i in range(rule.target_size):
            if target[i] >= 0:
                digest = digest * BASE + mix(target[i] + 1)
                power *= BASE
            else:
                child = self.child(item, -1 - target[i])
                digest = digest * self.items[child].power + self.items[child].digest
                power *= self.items[child].power
        self.items[number].digest, self.items[number].power = digest, power
        return 0

    cdef int write(self, int32_t node, int32_t number, Derivations derivations) except -1 nogil:
        cdef Item item = self.items[number]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[item.edge].rule]
        cdef int32_t symbol
        derivations.steps.push_back(Step(node, item.edge))
        if rule.arity:
            for symbol in target_of(&self.forest.rules, rule)[:rule.target_size]:
                if symbol < 0:
                    self.write(tail_of(self.forest, item.edge, -1 - symbol), self.child(item, -1 - symbol), derivations)
        return 0


def kbest(Forest forest, Weights weights, size_t k, bint distinct=True):
    """The forest's `k` best derivations under the weights; with `distinct`, the best one of each output."""
    cdef Derivations derivations = Derivations(forest)
    cdef Lister lister = Lister()
    cdef int32_t item, goal = forest.nodes.size() - 1
    cdef size_t rank
    if goal < 0:
        return derivations
    lister.forest, lister.distinct = forest, distinct
    with nogil:
        forest.score_edges(weights, &lister.edge_scores)
        forest.find_best(&lister.edge_scores, &lister.best)
        lister.listings.resize(forest.nodes.size())
        lister.ranks.resize(MAX_ARITY, 0)
        for rank in range(k):
            item = lister.nth(goal, rank)
            if item < 0:
                break
            lister.write(goal, item, derivations)
            derivations.close(lister.items[item].score)
    return derivations
