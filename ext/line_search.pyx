"""Och's (2003) exact line search, over the candidates of a pool."""
cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t
from libcpp.algorithm cimport fill_n, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.metric_scores cimport MAX_COLUMNS, Formula, add_statistics, score_of

ctypedef pair[double, pair[int32_t, int32_t]] Change  # a step, the row that is best before it and the one after

cdef double NARROWEST = 1e-7  # A narrower interval is an accident of rounding, and no weights could hit it.


def fill_scores(int formula, const double[:, ::1] statistics, double[::1] scores):
    """The metric of each row."""
    cdef Py_ssize_t row
    with nogil:
        for row in range(min(statistics.shape[0], scores.shape[0])):
            scores[row] = score_of(<Formula>formula, &statistics[row, 0])


@cython.final
cdef class LineSearch:
    """Stands at one point of weight space, as the candidates' scores there. For one thread."""

    cdef const float[:, ::1] features  # a row for each feature that may move, a column for each candidate
    cdef const double[:, ::1] statistics
    cdef const int64_t[::1] starts
    cdef Formula formula
    cdef double[::1] scores, slopes
    cdef vector[Change] changes
    cdef vector[int32_t] rows  # a stack of the candidates that may still be on the envelope in hand

    def __init__(self, features, statistics, starts, int formula, scores):
        self.features, self.statistics, self.starts, self.formula = features, statistics, starts, <Formula>formula
        self.scores, self.slopes = scores.copy(), scores.copy()

    def best_step(self, const double[::1] direction, double low, double high):
        """The middle of the interval of steps with the best metric, the nearest to 0 among equals; and that metric."""
        cdef double total[MAX_COLUMNS]
        cdef Py_ssize_t example, row, columns = self.statistics.shape[1]
        cdef pair[double, double] best
        with nogil:
            fill_n(&total[0], columns, 0.0)
            self.aim(direction)
            self.changes.clear()
            for example in range(self.starts.shape[0] - 1):
                row = self.envelope(self.starts[example], self.starts[example + 1], low, high)
                add_statistics(total, &self.statistics[row, 0], 1, columns)
            sort(self.changes.begin(), self.changes.end())
            best = self.sweep(total, low, high)
        return best

    def move(self, const double[::1] direction, double step):
        cdef Py_ssize_t row
        with nogil:
            self.aim(direction)
            for row in range(self.scores.shape[0]):
                self.scores[row] += step * self.slopes[row]

    cdef void aim(self, const double[::1] direction) noexcept nogil:
        cdef Py_ssize_t feature, row, count = self.slopes.shape[0]
        cdef double* slopes = &self.slopes[0]
        cdef const float* values
        cdef double part
        fill_n(slopes, count, 0.0)
        for feature in range(self.features.shape[0]):
            part, values = direction[feature], &self.features[feature, 0]
            if part != 0:
                for row in range(count):
                    slopes[row] += part * values[row]

    cdef inline double height(self, int32_t row, double step) noexcept nogil:
        return self.scores[row] + step * self.slopes[row]

    cdef int32_t envelope(self, int32_t begin, int32_t end, double low, double high) except -1 nogil:
        """Note where an example's best candidate changes, and return the one that is best at `low`."""
        cdef int32_t row, left = begin, right = begin
        cdef double at_left = -INFINITY, at_right = -INFINITY
        self.rows.resize(end - begin)
        for row in range(begin, end):
            self.rows[row - begin] = row
            if self.height(row, low) > at_left:
                left, at_left = row, self.height(row, low)
            if self.height(row, high) > at_right:
                right, at_right = row, self.height(row, high)
        self.between(left, right, 0, end - begin)
        return left

    cdef int between(self, int32_t left, int32_t right, size_t begin, size_t end) except -1 nogil:
        """Only a line above the crossing of `left` and `right` can come between them, as in quickhull."""
        if self.slopes[right] <= self.slopes[left]:
            return 0
        cdef double step = (self.scores[left] - self.scores[right]) / (self.slopes[right] - self.slopes[left])
        cdef double top = self.height(left, step), floor = top + 1e-10 * (1 + fabs(top)), height
        cdef size_t i, kept = self.rows.size()
        cdef int32_t row, middle = -1
        for i in range(begin, end):
            row = self.rows[i]
            height = self.height(row, step)
            if height > floor:
                self.rows.push_back(row)
                if height > top:
                    middle, top = row, height
        if middle < 0:
            self.changes.push_back(Change(step, pair[int32_t, int32_t](left, right)))
        else:
            self.between(left, middle, kept, self.rows.size())
            self.between(middle, right, kept, self.rows.size())
        self.rows.resize(kept)
        return 0

    cdef pair[double, double] sweep(self, double* total, double low, double high) noexcept nogil:
        cdef double best_step = 0, best = -INFINITY, start = low, end, middle, score
        cdef size_t i
        for i in range(self.changes.size() + 1):
            end = self.changes[i].first if i < self.changes.size() else high
            if end - start > NARROWEST:
                score, middle = score_of(self.formula, total), (start + end) / 2
                if score > best + 1e-12 or (score > best - 1e-12 and fabs(middle) < fabs(best_step)):
                    best_step, best = middle, score
            if i < self.changes.size():
                add_statistics(total, &self.statistics[self.changes[i].second.first, 0], -1, self.statistics.shape[1])
                add_statistics(total, &self.statistics[self.changes[i].second.second, 0], 1, self.statistics.shape[1])
            start = end
        return pair[double, double](best_step, best)
