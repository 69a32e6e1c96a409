"""A semi-Markov conditional random field (Sarawagi and Cohen 2004) that finds the names in a question.

A name scores for the cues of its first word, of its last, of each of its words and of each but the first, for its
length, and for cues of the span as a whole. Words outside names score 0.
"""
cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport exp, fabs, log1p, sqrt
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap, combine, hash_text, map_get, map_setdefault

import numpy as np

cpdef enum:
    LONGEST_NAME = 14

cdef enum:
    FIRST, LAST, INSIDE, CONTINUED, ROLES


cdef uint64_t hash_of(str cue) except? 0:
    cdef Py_ssize_t size
    cdef const char* text = PyUnicode_AsUTF8AndSize(cue, &size)
    return hash_text(text, size)


cdef inline double log_sum(double a, double b) noexcept nogil:
    return max(a, b) + log1p(exp(-fabs(a - b)))


@cython.final
cdef class Cues:
    """`words` lists the cues of each word, and `spans` maps (start, end) to those of a span."""

    cdef int32_t size
    cdef vector[uint64_t] keys
    cdef vector[int32_t] places  # of each key: a position, or ~number of a span; see `span_number`

    def __init__(self, list words, dict spans):
        cdef int32_t position, start, end
        self.size = len(words)
        for position, cues in enumerate(words):
            for cue in cues:
                self.add(hash_of(cue), position)
            for end in range(position + 1, min(self.size, position + LONGEST_NAME) + 1):
                self.add(end - position, ~span_number(position, end))
        for (start, end), cues in spans.items():
            for cue in cues if end - start <= LONGEST_NAME else ():
                self.add(hash_of(cue), ~span_number(start, end))

    cdef int add(self, uint64_t key, int32_t place) except -1:
        self.keys.push_back(key)
        self.places.push_back(place)
        return 0


cdef inline int32_t span_number(int32_t start, int32_t end) noexcept nogil:
    return start * LONGEST_NAME + end - start - 1


@cython.final
cdef class NameTagger:
    cdef IndexMap numbers
    cdef vector[uint64_t] keys
    cdef vector[float] weights, squares  # by cue and role; a span's cue uses the first role only

    cdef size_t place_of(self, uint64_t key) except? 0 nogil:
        cdef size_t number = map_setdefault(&self.numbers, key, self.keys.size())
        if number == self.keys.size():
            self.keys.push_back(key)
            self.weights.resize(ROLES * self.keys.size(), 0)
            self.squares.resize(ROLES * self.keys.size(), 0)
        return ROLES * number

    def to_arrays(self):
        return {"keys": np.array(self.keys, np.uint64), "weights": np.array(self.weights, np.float32)}

    @staticmethod
    def from_arrays(const uint64_t[::1] keys, const float[::1] weights):
        cdef NameTagger tagger = NameTagger()
        cdef Py_ssize_t i, role, place
        if weights.shape[0] != ROLES * keys.shape[0]:
            raise ValueError("the tagger's arrays do not match")
        if not (np.abs(weights) <= 1e6).all():
            raise ValueError("a weight of the tagger is out of range")
        for i in range(keys.shape[0]):
            place = tagger.place_of(keys[i])
            for role in range(ROLES):
                tagger.weights[place + role] = weights[ROLES * i + role]
        return tagger

    def names(self, Cues cues, double least):
        """The probability of each span (start, end) that is a name with at least this probability."""
        cdef vector[char] kept = vector[char](cues.keys.size(), True)
        cdef vector[double] spans
        cdef size_t i
        self.score(cues, kept.data(), &spans)
        normalize(spans.data(), cues.size)
        return {
            (i // LONGEST_NAME, i // LONGEST_NAME + i % LONGEST_NAME + 1): spans[i]
            for i in range(spans.size()) if spans[i] >= least
        }

    cdef int score(self, Cues cues, const char* kept, vector[double]* spans) except -1 nogil:
        cdef vector[double] roles = vector[double](ROLES * cues.size, 0)
        cdef int32_t number, role, start, last
        cdef size_t i
        cdef double score
        spans.assign(LONGEST_NAME * cues.size, 0)
        for i in range(cues.keys.size()):
            number = map_get(&self.numbers, cues.keys[i]) if kept[i] else -1
            if number >= 0 and cues.places[i] < 0:
                spans[0][~cues.places[i]] += self.weights[ROLES * number]
            elif number >= 0:
                for role in range(ROLES):
                    roles[ROLES * cues.places[i] + role] += self.weights[ROLES * number + role]
        for start in range(cues.size):
            score = 0
            for last in range(start, min(cues.size, start + LONGEST_NAME)):
                score += roles[ROLES * last + INSIDE] + roles[ROLES * last + (FIRST if last == start else CONTINUED)]
                spans[0][span_number(start, last + 1)] += score + roles[ROLES * last + LAST]
        return 0

    def learn(self, Cues cues, names, float rate, float dropout, uint64_t seed):
        """One Adagrad step towards the spans `names`, without a random share of the cues."""
        cdef vector[char] kept
        cdef vector[double] spans
        cdef size_t i
        for i in range(cues.keys.size()):
            kept.push_back((combine(seed, i) >> 40) >= dropout * (1 << 24))
        self.score(cues, kept.data(), &spans)
        normalize(spans.data(), cues.size)
        for start, end in names:
            if end - start <= LONGEST_NAME:
                spans[span_number(start, end)] -= 1
        self.descend(cues, kept.data(), spans.data(), rate)

    cdef int descend(self, Cues cues, const char* kept, const double* gradients, float rate) except -1 nogil:
        cdef vector[double] roles = vector[double](ROLES * cues.size, 0)
        cdef int32_t role, start, last
        cdef size_t i
        cdef double through
        for start in range(cues.size):
            through = 0
            for last in range(min(cues.size, start + LONGEST_NAME) - 1, start - 1, -1):
                through += gradients[span_number(start, last + 1)]
                roles[ROLES * last + LAST] += gradients[span_number(start, last + 1)]
                roles[ROLES * last + INSIDE] += through
                roles[ROLES * last + (FIRST if last == start else CONTINUED)] += through
        for i in range(cues.keys.size()):
            if kept[i] and cues.places[i] < 0:
                self.move(cues.keys[i], 0, gradients[~cues.places[i]], 3 * rate)
            elif kept[i]:
                for role in range(ROLES):
                    self.move(cues.keys[i], role, roles[ROLES * cues.places[i] + role], rate)
        return 0

    cdef inline int move(self, uint64_t key, int32_t role, double gradient, float rate) except -1 nogil:
        cdef size_t place
        if fabs(gradient) > 1e-3:
            place = self.place_of(key) + role
            self.squares[place] += gradient * gradient
            self.weights[place] -= rate * gradient / sqrt(0.5 + self.squares[place])
        return 0


cdef int normalize(double* spans, int32_t size) except -1 nogil:
    """Turn the spans' scores into probabilities, by the forward and backward algorithms."""
    cdef vector[double] before = vector[double](size + 1, 0), after = vector[double](size + 1, 0)
    cdef int32_t start, end
    for end in range(1, size + 1):
        before[end] = before[end - 1]
        for start in range(max(0, end - LONGEST_NAME), end):
            before[end] = log_sum(before[end], before[start] + spans[span_number(start, end)])
    for start in range(size - 1, -1, -1):
        after[start] = after[start + 1]
        for end in range(start + 1, min(size, start + LONGEST_NAME) + 1):
            after[start] = log_sum(after[start], spans[span_number(start, end)] + after[end])
            spans[span_number(start, end)] = exp(
                before[start] + spans[span_number(start, end)] + after[end] - before[size]
            )
    return 0
