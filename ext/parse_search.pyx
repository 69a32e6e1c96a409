"""Beam search over the steps of a parse, under the guide."""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport partial_sort, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.fragments cimport Fragment, Fragments
from smtfb._ext.guide cimport Guide, Scorer
from smtfb._ext.hashing cimport IndexMap, combine, map_clear, map_setdefault
from smtfb._ext.parse_chart cimport ChartWriter
from smtfb._ext.parse_steps cimport Option, ParseStep
from smtfb._ext.question cimport Question

ctypedef pair[double, int32_t] Ranked  # a negated score and a number, so that ascending order is best first


cdef class ParseSearch(Scorer):
    """Searches one question at a time, and keeps its working memory for the next."""

    cdef ChartWriter writer
    cdef vector[int32_t] beam
    cdef vector[Ranked] ranked, complete
    cdef vector[pair[int32_t, Option]] extensions
    cdef IndexMap slots         # where the sums of each slot's `describe_question` start
    cdef vector[float] by_slot

    def __init__(self, Guide guide, Fragments fragments, FeatureFunctions functions, templates, bint named=True):
        """`templates` are those of the chart's features. Unless these are `named`, they can be scored but not read."""
        super().__init__(guide, fragments)
        self.writer = ChartWriter(functions, self.steps, templates, named)

    cdef int begin(self, Question question) except -1:
        map_clear(&self.slots)
        self.by_slot.clear()
        return self.steps.begin(question)

    cdef int describe_context(self, int32_t step) except -1 nogil:
        cdef uint64_t slot = self.steps.fragments.states[self.steps.nodes[self.steps.steps[step].node].state].slot
        cdef size_t size = self.steps.fragments.outcomes.size()
        cdef size_t start = map_setdefault(&self.slots, combine(slot, self.group), self.by_slot.size())
        if start == self.by_slot.size():
            self.by_outcome.assign(size, 0)
            self.describer.describe_question(step)
            self.add_context(self.describer.facts.size())
            self.describer.facts.clear()
            self.by_slot.insert(self.by_slot.end(), self.by_outcome.begin(), self.by_outcome.end())
        self.by_outcome.assign(self.by_slot.begin() + start, self.by_slot.begin() + start + size)
        return self.describer.describe_context(step)

    def chart(self, Question question, size_t width, double margin, size_t most_steps):
        """The best `width` parses, as far as they are within `margin` of the best one's log probability."""
        return self.writer.write(self.search(question, width, margin, most_steps))

    def paths(self, Question question, size_t width, double margin, size_t most_steps):
        """The same parses, each with its log probability, and its steps' fragments, mentions, depths and scores."""
        return [self.path(step) for step in self.search(question, width, margin, most_steps)]

    cdef tuple path(self, int32_t last):
        cdef const ParseStep* step = &self.steps.steps[last]
        cdef const ParseStep* before
        taken = []
        while step.previous >= 0:
            before = &self.steps.steps[step.previous]
            depth = self.steps.nodes[before.node].depth
            taken.append((step.option.fragment, step.option.mention, depth, step.score - before.score))
            step = before
        return (self.steps.steps[last].score, *zip(*reversed(taken)))

    cdef vector[int32_t] search(self, Question question, size_t width, double margin, size_t most_steps) except *:
        """The last step of each parse."""
        cdef vector[int32_t] parses
        cdef size_t i
        self.begin(question)
        with nogil:
            self.beam.assign(1, 0)
            self.complete.clear()
            while most_steps and not self.beam.empty():
                self.extend(width, margin)
                most_steps -= 1
            for i in range(self.complete.size()):
                if self.complete[i].first <= self.complete[0].first + margin:
                    parses.push_back(self.complete[i].second)
        return parses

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
                if score >= floor and self.admits(self.options[i]):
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

    cdef bint admits(self, Option option) noexcept nogil:
        """Whether an option of the step that was described last may be taken."""
        return True


@cython.final
cdef class DeviatingSearch(ParseSearch):
    """Finds the parses that start with any fragment but `avoided`."""

    cdef public int32_t avoided
    cdef bint at_root

    cdef int describe(self, int32_t step) except -1 nogil:
        self.at_root = step == 0
        return ParseSearch.describe(self, step)

    cdef bint admits(self, Option option) noexcept nogil:
        return not (self.at_root and option.fragment == self.avoided)


cdef struct TargetNode:
    int32_t token  # words of the question's vocabulary, or -1
    int32_t label
    int32_t depth  # 0 at the root
    bint gap       # any subtree may stand here


cdef struct Progress:
    size_t written   # nodes of the target
    int32_t filling  # the depth of the gap that was entered last, unless a node of the target has followed; or NO_GAP

cdef int32_t NO_GAP = 1 << 30


@cython.final
cdef class ForcedSearch(ParseSearch):
    """Finds the derivations of one tree, however unlikely the guide thinks it. The tree may have gaps to fill."""

    cdef vector[TargetNode] target  # in pre-order
    cdef vector[Progress] progress  # by step, of those that were described
    cdef Progress current           # of the step that was described last
    cdef int32_t depth              # of its next node

    def aim(self, Question question, tokens, depths):
        """An empty token is a gap. It must not stand for a leaf that a fragment writes together with its parent."""
        words = question.vocabulary
        self.target.clear()
        for token, depth in zip(tokens, depths):
            self.target.push_back(TargetNode(words.find(token), words.find(token.rpartition("@")[0]), depth, not token))

    cdef int describe(self, int32_t step) except -1 nogil:
        self.progress.resize(self.steps.steps.size())
        self.current = self.progress[step] = self.progress_of(step) if step else Progress(0, NO_GAP)
        self.depth = self.depth_after(step)
        return ParseSearch.describe(self, step)

    cdef inline int32_t depth_after(self, int32_t step) noexcept nogil:
        return self.steps.nodes[self.steps.steps[step].node].depth

    cdef Progress progress_of(self, int32_t step) noexcept nogil:
        cdef const Fragment* fragment = &self.steps.fragments.fragments[self.steps.steps[step].option.fragment]
        cdef Progress before = self.progress[self.steps.steps[step].previous]
        cdef int32_t depth = self.depth_after(self.steps.steps[step].previous)
        if depth > before.filling or fragment.closes:
            return before
        if self.target[before.written].gap:
            return Progress(before.written + 1, depth)
        cdef size_t size = (fragment.label >= 0) + fragment.leaves_end - fragment.leaves_begin + (fragment.copies > 0)
        return Progress(before.written + size, NO_GAP)

    cdef bint admits(self, Option option) noexcept nogil:
        cdef const Fragment* fragment = &self.steps.fragments.fragments[option.fragment]
        cdef size_t at = self.current.written
        cdef int32_t leaf, depth = self.depth
        if depth > self.current.filling:
            return True
        if fragment.closes:
            return not self.stands_at(at, depth)
        if self.stands_at(at, depth) and self.target[at].gap:
            return True
        if fragment.label >= 0:
            if not self.stands_at(at, depth) or self.target[at].label != fragment.label:
                return False
            at, depth = at + 1, depth + 1
        for leaf in range(fragment.leaves_begin, fragment.leaves_end):
            if not self.stands_at(at, depth) or self.target[at].token != self.steps.fragments.leaves[leaf]:
                return False
            at += 1
        return option.mention < 0 or (
            self.stands_at(at, depth) and self.target[at].label == self.steps.question.mentions[option.mention].text
        )

    cdef inline bint stands_at(self, size_t node, int32_t depth) noexcept nogil:
        return node < self.target.size() and self.target[node].depth == depth
