from libc.stdint cimport int32_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.chart cimport Chart
from smtfb._ext.weights cimport Weights

ctypedef pair[double, int32_t] Ranked  # a negated score and a number, so that ascending order is best first


cdef struct Ranking:
    # A group's rules are Outlook.ranked[begin:begin + size], of which the first `ordered` are in their final order.
    int32_t begin
    int32_t size
    int32_t ordered


cdef class Outlook:
    cdef vector[Ranking] rankings  # by group
    cdef vector[Ranked] ranked
    cdef vector[double] best_rule    # by group
    cdef vector[double] path_scores  # by path
    cdef vector[double] inside       # by cell: the estimated score of its best derivation
    cdef vector[double] losses       # by bundle: how far its best derivation is behind that of its cell
    cdef vector[double] slack        # by cell: how far the best whole derivation through it is behind the best of all

    cdef int rank_rules(self, Chart chart, Weights weights) except -1 nogil
    cdef int estimate(self, Chart chart) except -1 nogil
    cdef void order_more(self, Ranking* ranking) noexcept nogil


cdef inline Ranked* nth_rule(Outlook outlook, int32_t group, int32_t rank) noexcept nogil:
    """Ranks must be asked for in rising order. Few groups are ever sorted beyond their first rules."""
    cdef Ranking* ranking = &outlook.rankings[group]
    if rank == ranking.ordered:
        outlook.order_more(ranking)
    return &outlook.ranked[ranking.begin + rank]
