"""The inner loop of batch MIRA, over a pool of candidates in CSR form."""
import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t


@cython.final
cdef class Mira:
    """Hope and fear updates of bounded size, with averaging. `gains` holds each candidate's worth."""

    cdef const float[::1] values
    cdef const int32_t[::1] columns
    cdef const int64_t[::1] row_starts, starts
    cdef const double[::1] gains
    cdef double[::1] weights
    cdef double[::1] lag         # each step times the steps before it, which gives the mean weights
    cdef double[::1] difference  # zeros between updates
    cdef double largest_step
    cdef int64_t steps

    def __init__(self, values, columns, row_starts, gains, starts, weights, largest_step):
        self.values, self.columns, self.row_starts = values, columns, row_starts
        self.gains, self.starts, self.largest_step = gains, starts, largest_step
        self.weights, self.lag, self.difference = weights.copy(), np.zeros(len(weights)), np.zeros(len(weights))

    def run_pass(self, const int64_t[::1] order):
        """Visit these examples, and return how many changed the weights."""
        cdef Py_ssize_t i, updates = 0
        with nogil:
            for i in range(order.shape[0]):
                updates += self.visit(order[i])
                self.steps += 1
        return updates

    def averaged(self):
        return np.asarray(self.weights) - np.asarray(self.lag) / max(self.steps, 1)

    cdef inline double score(self, Py_ssize_t row, const double* weights) noexcept nogil:
        cdef double total = 0
        cdef int64_t i
        for i in range(self.row_starts[row], self.row_starts[row + 1]):
            total += weights[self.columns[i]] * self.values[i]
        return total

    cdef bint visit(self, Py_ssize_t example) noexcept nogil:
        cdef Py_ssize_t row, hope = self.starts[example], fear = hope
        cdef double score, gain, hoped = -INFINITY, feared = -INFINITY
        for row in range(self.starts[example], self.starts[example + 1]):
            score, gain = self.score(row, &self.weights[0]), self.gains[row]
            if score + gain > hoped:
                hope, hoped = row, score + gain
            if score - gain > feared:
                fear, feared = row, score - gain
        gain = self.gains[hope] - self.gains[fear]
        score = self.score(hope, &self.weights[0]) - self.score(fear, &self.weights[0])
        return gain > 0 and gain > score and self.update(hope, fear, gain - score)

    cdef bint update(self, Py_ssize_t hope, Py_ssize_t fear, double loss) noexcept nogil:
        self.add_row(hope, 1, &self.difference[0])
        self.add_row(fear, -1, &self.difference[0])
        cdef double norm = self.score(hope, &self.difference[0]) - self.score(fear, &self.difference[0])
        cdef double step = min(self.largest_step, loss / norm) if norm > 1e-12 else 0
        self.take(hope, step)
        self.take(fear, step)
        return step > 0

    cdef inline void add_row(self, Py_ssize_t row, double times, double* sums) noexcept nogil:
        cdef int64_t i
        for i in range(self.row_starts[row], self.row_starts[row + 1]):
            sums[self.columns[i]] += times * self.values[i]

    cdef inline void take(self, Py_ssize_t row, double step) noexcept nogil:
        """Move the weights of a row's columns along the difference, and clear it there."""
        cdef int64_t i
        cdef int32_t column
        for i in range(self.row_starts[row], self.row_starts[row + 1]):
            column = self.columns[i]
            self.weights[column] += step * self.difference[column]
            self.lag[column] += self.steps * step * self.difference[column]
            self.difference[column] = 0
