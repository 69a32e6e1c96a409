"""Lazy k-best lists: algorithm 3 of Huang and Chiang (2005).

For distinct outputs, each node drops a derivation whose words it has already listed (Huang et al. 2006), so a string
with thousands of derivations costs little more than one with a single derivation.
"""
cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.derivations cimport Derivations, Step
from smtfb._ext.forest cimport Forest, arity_of, over_tails, tail_of
from smtfb._ext.hashing cimport IndexMap, map_setdefault, mix
from smtfb._ext.heap cimport heap_key, heap_pop, heap_push
from smtfb._ext.rules cimport MAX_ARITY, Rule, target_of
from smtfb._ext.weights cimport Weights

cdef uint64_t BASE = 0x9E3779B97F4A7C15ULL
cdef size_t MAX_ITEMS = 100000000


cdef struct Item:
    # A derivation that waits in a node's heap.
    double score
    int32_t edge
    int32_t ranks   # where the ranks of its tails' derivations start in Lister.ranks
    int32_t raised  # the tail whose rank was raised last; successors raise no earlier one, so each is made once


cdef struct Listed:
    double score
    uint64_t digest  # of its words: a polynomial in BASE
    uint64_t power   # BASE to the number of words
    int32_t item


cdef cppclass Listing:
    vector[Listed] listed
    vector[uint64_t] heap  # by score less the node's best, which keeps single precision fine enough
    int32_t popped         # 1 + the item whose successors are still to be made; 0 if none
    bint opened
    IndexMap digests


@cython.final
cdef class Lister:
    cdef Forest forest
    cdef bint distinct
    cdef vector[double] edge_scores, best
    cdef vector[Listing] listings
    cdef vector[Item] items
    cdef vector[int32_t] ranks

    cdef inline int has(self, int32_t node, size_t rank) except -1 nogil:
        """Whether a node has a derivation of that rank, which is then listed."""
        return rank < self.listings[node].listed.size() or self.list_up_to(node, rank)

    cdef int list_up_to(self, int32_t node, size_t rank) except -1 nogil:
        cdef Listing* listing = &self.listings[node]
        cdef Listed found
        if not listing.opened:
            self.open(node)
        while listing.listed.size() <= rank:
            if listing.popped:
                self.push_successors(node, listing.popped - 1)
                listing.popped = 0
            if listing.heap.empty():
                return False
            found.item = heap_pop(&listing.heap)
            listing.popped = 1 + found.item
            self.describe(&found)
            if not self.distinct or map_setdefault(&listing.digests, found.digest, found.item) == found.item:
                listing.listed.push_back(found)
        return True

    cdef int open(self, int32_t node) except -1 nogil:
        cdef int32_t edge
        self.listings[node].opened = True
        self.listings[node].heap.reserve(self.forest.nodes[node].edges_end - self.forest.nodes[node].edges_begin + 2)
        for edge in range(self.forest.nodes[node].edges_begin, self.forest.nodes[node].edges_end):
            self.push(node, Item(self.edge_scores[edge] + over_tails(self.forest, edge, self.best.data()), edge, 0, 0))
        return 0

    cdef inline int push(self, int32_t node, Item item) except -1 nogil:
        if self.items.size() == MAX_ITEMS:
            raise OverflowError("the k-best list is too large")
        heap_push(&self.listings[node].heap, heap_key(item.score - self.best[node], self.items.size()))
        self.items.push_back(item)
        return 0

    cdef inline int push_successors(self, int32_t node, int32_t number) except -1 nogil:
        cdef Item item = self.items[number]
        cdef int32_t raised, tail, rank, arity = arity_of(self.forest, item.edge)
        cdef double score
        for raised in range(item.raised, arity):
            if self.has(tail_of(self.forest, item.edge, raised), self.ranks[item.ranks + raised] + 1):
                score = 0
                for tail in range(arity):
                    rank = self.ranks[item.ranks + tail] + (tail == raised)
                    self.ranks.push_back(rank)
                    score += self.listings[tail_of(self.forest, item.edge, tail)].listed[rank].score
                self.push(node, Item(self.edge_scores[item.edge] + score, item.edge, self.ranks.size() - arity, raised))
        return 0

    cdef inline int describe(self, Listed* found) except -1 nogil:
        cdef Item item = self.items[found.item]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[item.edge].rule]
        cdef uint64_t digest = 0, power = 1
        cdef const Listed* child
        cdef int32_t symbol, node
        for symbol in target_of(&self.forest.rules, rule)[:rule.target_size]:
            if symbol >= 0:
                digest = digest * BASE + mix(symbol + 1)
                power *= BASE
            else:
                node = tail_of(self.forest, item.edge, -1 - symbol)
                self.has(node, 0)
                child = &self.listings[node].listed[self.ranks[item.ranks - 1 - symbol]]
                digest = digest * child.power + child.digest
                power *= child.power
        found.score, found.digest, found.power = item.score, digest, power
        return 0

    cdef int write(self, int32_t node, int32_t rank, Derivations derivations) except -1 nogil:
        cdef Item item = self.items[self.listings[node].listed[rank].item]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[item.edge].rule]
        cdef int32_t symbol
        derivations.steps.push_back(Step(node, item.edge))
        if rule.arity:
            for symbol in target_of(&self.forest.rules, rule)[:rule.target_size]:
                if symbol < 0:
                    node = tail_of(self.forest, item.edge, -1 - symbol)
                    self.write(node, self.ranks[item.ranks - 1 - symbol], derivations)
        return 0


def kbest(Forest forest, Weights weights, size_t k, bint distinct=True):
    """The forest's `k` best derivations under the weights; with `distinct`, the best one of each output."""
    cdef Derivations derivations = Derivations(forest)
    cdef Lister lister = Lister()
    cdef int32_t goal = forest.nodes.size() - 1
    cdef vector[pair[double, int32_t]] order
    cdef size_t rank
    if goal < 0 or k == 0:
        return derivations
    lister.forest, lister.distinct = forest, distinct
    with nogil:
        forest.score_edges(weights, &lister.edge_scores)
        forest.find_best(&lister.edge_scores, &lister.best)
        lister.listings.resize(forest.nodes.size())
        lister.ranks.resize(MAX_ARITY, 0)
        lister.has(goal, k - 1)
        for rank in range(lister.listings[goal].listed.size()):
            order.push_back(pair[double, int32_t](-lister.listings[goal].listed[rank].score, rank))
        sort(order.begin(), order.end())  # Settles what single precision left tied.
        for rank in range(order.size()):
            lister.write(goal, order[rank].second, derivations)
            derivations.close(0.0 - order[rank].first)
    return derivations
