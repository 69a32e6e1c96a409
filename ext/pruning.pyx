"""Inside-outside pruning: keep the edges that lie on the best derivations."""
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libcpp.algorithm cimport nth_element
from libcpp.vector cimport vector

from smtfb._ext.forest cimport Forest, Node, arity_of, copy_edge, over_tails, tail_of
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.weights cimport Weights


def prune(Forest forest, Weights weights, size_t edges):
    """A forest of about that many edges. An edge stays with the whole of the best derivation through it."""
    cdef Forest pruned = Forest(forest.vocabulary, forest.templates)
    cdef vector[double] losses, ordered
    if forest.edges.size() <= edges:
        return forest
    with nogil:
        find_losses(forest, weights, &losses)
        ordered = losses
        edges = max(edges, <size_t>1)
        nth_element(ordered.begin(), ordered.begin() + (edges - 1), ordered.end())
        copy_within(forest, &losses, ordered[edges - 1], pruned)
    return pruned


cdef int find_losses(Forest forest, Weights weights, vector[double]* losses) except -1 nogil:
    """How far the best derivation through each edge is behind the best of all.

    A node's best edge gets exactly the node's own loss, so no rounding can part an edge from what it needs.
    """
    cdef vector[double] best, slack
    cdef int32_t node, edge, tail
    forest.score_edges(weights, losses)
    forest.find_best(losses, &best)
    slack.resize(forest.nodes.size() - 1, INFINITY)
    slack.push_back(0)
    for node in range(<int32_t>slack.size() - 1, -1, -1):
        for edge in range(forest.nodes[node].edges_begin, forest.nodes[node].edges_end):
            losses[0][edge] = slack[node] + (best[node] - (losses[0][edge] + over_tails(forest, edge, best.data())))
            for tail in range(arity_of(forest, edge)):
                slack[tail_of(forest, edge, tail)] = min(slack[tail_of(forest, edge, tail)], losses[0][edge])
    return 0


cdef int copy_within(Forest forest, const vector[double]* losses, double limit, Forest pruned) except -1 nogil:
    cdef vector[int32_t] numbers
    cdef IndexMap copies
    cdef int32_t node, number, i
    cdef Node copy
    for node in range(<int32_t>forest.nodes.size()):
        copy = Node(forest.nodes[node].start, forest.nodes[node].end, pruned.edges.size(), 0)
        for number in range(forest.nodes[node].edges_begin, forest.nodes[node].edges_end):
            if losses[0][number] <= limit:
                copy_edge(forest, number, pruned, &copies)
                for i in range(arity_of(forest, number)):
                    pruned.tails.push_back(numbers[tail_of(forest, number, i)])
        numbers.push_back(pruned.nodes.size())
        copy.edges_end = pruned.edges.size()
        if copy.edges_end > copy.edges_begin:
            pruned.nodes.push_back(copy)
    return 0
