"""Beam search over the steps of a parse, under the guide."""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libcpp.algorithm cimport partial_sort, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.fragments cimport Fragments
from smtfb._ext.guide cimport Guide, Scorer
from smtfb._ext.parse_chart cimport ChartWriter
from smtfb._ext.parse_steps cimport Option
from smtfb._ext.question cimport Question

ctypedef pair[double, int32_t] Ranked  # a negated score and a number, so that ascending order is best first


@cython.final
cdef class ParseSearch(Scorer):
    """Searches one question at a time, and keeps its working memory for the next."""

    cdef ChartWriter writer
    cdef vector[int32_t] beam
    cdef vector[Ranked] ranked, complete
    cdef vector[pair[int32_t, Option]] extensions

    def __init__(self, Guide guide, Fragments fragments, FeatureFunctions functions, templates):
        """`templates` are those of the chart's features."""
        super().__init__(guide, fragments)
        self.writer = ChartWriter(functions, self.steps, templates)

    def chart(self, Question question, size_t width, double margin, size_t most_steps):
        """The best `width` parses, as far as they are within `margin` of the best one's log probability."""
        cdef vector[int32_t] parses
        cdef size_t i
        self.steps.begin(question)
        with nogil:
            self.beam.assign(1, 0)
            self.complete.clear()
            while most_steps and not self.beam.empty():
                self.extend(width, margin)
                most_steps -= 1
            for i in range(self.complete.size()):
                if self.complete[i].first <= self.complete[0].first + margin:
                    parses.push_back(self.complete[i].second)
        return self.writer.write(parses)

    cdef int extend(self, size_t width, double margin) except -1 nogil:
        """Scores only fall, so a prefix that is behind the last complete parse of a full list is of no use."""
        cdef double score, floor = -INFINITY if self.complete.empty() else -self.complete[0].first - margin
        cdef int32_t step
        cdef size_t i
        if self.complete.size() == width:
            floor = max(floor, -self.complete.back().first)
        self.ranked.clear()
        self.extensions.clear()
        for step in self.beam:
            if self.steps.steps[step].score < floor:
                break
            self.describe(step)
            self.weigh()
            for i in range(self.options.size()):
                score = self.steps.steps[step].score + self.scores[i]
                if score >= floor:
                    floor = max(floor, score - margin)
                    self.ranked.push_back(Ranked(-score, self.extensions.size()))
                    self.extensions.push_back(pair[int32_t, Option](step, self.options[i]))
        return self.keep(width, floor)

    cdef int keep(self, size_t width, double floor) except -1 nogil:
        cdef size_t i, kept = min(width, self.ranked.size())
        cdef int32_t step, number
        partial_sort(self.ranked.begin(), self.ranked.begin() + kept, self.ranked.end())
        self.beam.clear()
        for i in range(kept):
            if -self.ranked[i].first < floor:
                break
            number = self.ranked[i].second
            step = self.steps.take(self.extensions[number].first, self.extensions[number].second, -self.ranked[i].first)
            if self.steps.steps[step].node < 0:
                self.complete.push_back(Ranked(self.ranked[i].first, step))
            else:
                self.beam.push_back(step)
        sort(self.complete.begin(), self.complete.end())
        self.complete.resize(min(width, self.complete.size()))
        return 0

    def forced_chart(self, Question question, vector[int32_t] fragments, vector[int32_t] mentions):
        """The chart of one parse, given as the fragment and the mention of each step; empty if a step is not on offer."""
        cdef vector[int32_t] parses
        cdef int32_t step = 0
        cdef size_t i, option
        self.steps.begin(question)
        for i in range(fragments.size()):
            self.describe(step)
            self.weigh()
            option = self.find(fragments[i], mentions[i])
            if option == self.options.size():
                break
            step = self.steps.take(step, self.options[option], self.steps.steps[step].score + self.scores[option])
            if self.steps.steps[step].node < 0:
                parses.push_back(step)
                break
        return self.writer.write(parses)
