# The tuning metrics as functions of their additive statistics. Higher is better, and a perfect output earns 1.
# All inline: there is no metric_scores.pyx.
from smtfb._ext.bleu cimport bleu_from_statistics


cdef enum:
    MAX_COLUMNS = 18
    CHRF_ORDER = 6


cdef enum Formula:
    BLEU = 0
    CHRF = 1    # for each order: the output's n-grams, the reference's, and the matches
    ERRORS = 2  # errors, and what they are a share of


cdef inline double chrf_from_statistics(const double* statistics) noexcept nogil:
    """chrF2 (Popovic 2015), over the orders that both sides have."""
    cdef double precision = 0, recall = 0
    cdef int order, orders = 0
    for order in range(CHRF_ORDER):
        if statistics[3 * order] > 0 and statistics[3 * order + 1] > 0:
            precision += statistics[3 * order + 2] / statistics[3 * order]
            recall += statistics[3 * order + 2] / statistics[3 * order + 1]
            orders += 1
    return 5 * precision * recall / (4 * precision + recall) / orders if precision > 0 else 0


cdef inline double score_of(Formula formula, const double* statistics) noexcept nogil:
    if formula == BLEU:
        return bleu_from_statistics(statistics)
    if formula == CHRF:
        return chrf_from_statistics(statistics)
    return 1 - statistics[0] / statistics[1] if statistics[1] > 0 else 0


cdef inline void add_statistics(double* total, const double* row, double times, Py_ssize_t columns) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(columns):
        total[i] += times * row[i]
