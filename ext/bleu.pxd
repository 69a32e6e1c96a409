# BLEU from its additive statistics. A row holds the matches of n-grams of orders 1 to 4, the output's totals of them,
# the output's length and the closest reference length. Sums, and decayed sums, of rows are rows too.
from libc.math cimport exp, sqrt


cdef enum:
    BLEU_ORDER = 4
    BLEU_TOTALS = 4
    BLEU_OUTPUT_LENGTH = 8
    BLEU_REFERENCE_LENGTH = 9
    BLEU_COLUMNS = 10


cdef inline double bleu_from_statistics(const double* statistics) noexcept nogil:
    """Corpus BLEU in [0, 1]. As in sacreBLEU, the k-th order without a match counts 1 / 2^k of one."""
    cdef double precisions = 1, matches, credit = 1
    cdef int order
    if statistics[0] <= 0:
        return 0
    for order in range(BLEU_ORDER):
        if statistics[BLEU_TOTALS + order] <= 0:
            return 0
        matches = statistics[order]
        if matches <= 0:
            credit /= 2
            matches = credit * min(1.0, statistics[BLEU_TOTALS + order])  # A decayed total may be under 1.
        precisions *= matches / statistics[BLEU_TOTALS + order]
    return brevity_penalty(statistics) * sqrt(sqrt(precisions))


cdef inline double sentence_bleu_from_statistics(const double* statistics) noexcept nogil:
    """BLEU+1 (Lin and Och 2004) in [0, 1]: one is added to the matches and totals of orders 2 to 4."""
    if statistics[0] <= 0:
        return 0
    cdef double precisions = statistics[0] / statistics[BLEU_TOTALS]
    cdef int order
    for order in range(1, BLEU_ORDER):
        precisions *= (statistics[order] + 1) / (statistics[BLEU_TOTALS + order] + 1)
    return brevity_penalty(statistics) * sqrt(sqrt(precisions))


cdef inline double brevity_penalty(const double* statistics) noexcept nogil:
    return exp(min(0.0, 1 - statistics[BLEU_REFERENCE_LENGTH] / statistics[BLEU_OUTPUT_LENGTH]))
