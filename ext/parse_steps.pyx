"""Builds parses from the top down, a fragment at a time. Every prefix that it offers is one that the grammar admits.

As in phrase-based translation, a prefix knows which words it has translated and where it stands in the question.
"""
cimport cython

from smtfb._ext.fragments cimport Choice, Fragment, NodeState
from smtfb._ext.hashing cimport map_clear, map_setdefault

from smtfb.semantic.trees import MAX_DEPTH

cdef int32_t DEEPEST = MAX_DEPTH
cdef float LEAST_APPEAL = 0.03


cdef inline int32_t least_height(Fragments fragments, Choice choice) noexcept nogil:
    cdef const Fragment* fragment = &fragments.fragments[choice.fragment]
    cdef const NodeState* state = &fragments.states[choice.state]
    cdef bint has_leaves = fragment.copies > 0 or fragment.leaves_end > fragment.leaves_begin
    return (fragment.label >= 0) + (has_leaves or (state.choices >= 0 and state.closer < 0))


@cython.final
cdef class Steps:
    def __init__(self, Fragments fragments):
        self.fragments = fragments

    cdef int begin(self, Question question) except -1:
        self.question, self.size = question, question.words.size()
        self.nodes.assign(1, OpenNode(0, -1, 0, -1, 0))
        self.steps.assign(1, ParseStep(Option(-1, -1, -1, -1), -1, 0, -1, 0))
        self.remaining.assign(self.size, 1)
        return 0

    cdef int list_options(self, int32_t step, vector[Option]* options) except -1 nogil:
        cdef const OpenNode* node = &self.nodes[self.steps[step].node]
        cdef const NodeState* state = &self.fragments.states[node.state]
        cdef Choice choice
        cdef int32_t i, kind, room = DEEPEST - node.depth
        options.clear()
        if state.closer >= 0:
            options.push_back(Option(state.closer, -1, -1, -1))
        for choice in self.fragments.choices[state.choices]:
            if room < 2 and least_height(self.fragments, choice) > room:
                continue
            kind = self.fragments.fragments[choice.fragment].copies
            if not kind:
                options.push_back(Option(choice.fragment, choice.state, -1, self.find_anchor(step, choice.fragment)))
                continue
            for i in range(<int32_t>self.question.mentions.size()):
                if self.question.mentions[i].kinds & kind:
                    options.push_back(Option(choice.fragment, choice.state, i, self.question.mentions[i].start))
        return 0

    cdef int32_t find_anchor(self, int32_t step, int32_t fragment) noexcept nogil:
        cdef int32_t i, anchor = -1
        cdef float appeal, best = LEAST_APPEAL
        for i in range(self.question.link_starts[fragment], self.question.link_starts[fragment + 1]):
            appeal = self.appeal(step, &self.question.links[i])
            if appeal > best:
                best, anchor = appeal, self.question.links[i].position
        return anchor

    cdef float appeal(self, int32_t step, const Link* link) noexcept nogil:
        """Among equally good words, the next one to the right is taken first."""
        cdef int32_t jump = link.position - self.steps[step].cursor
        cdef float nearness = 1 / (1 + 0.03 * jump) if jump > 0 else 0.7 / (1 - 0.03 * jump)
        cdef float plain = 1 - 0.8 * self.question.words[link.position].in_name
        return remaining_after(self, step)[link.position] * strength_of(link) * nearness * plain

    cdef int32_t take(self, int32_t step, Option option, double score) except -1 nogil:
        """The number of the new step."""
        cdef int32_t i, number = self.steps.size(), node = self.steps[step].node, cursor = self.steps[step].cursor
        self.remaining.resize(self.remaining.size() + self.size)
        cdef float* remaining = self.remaining.data() + <size_t>number * self.size
        for i in range(self.size):
            remaining[i] = remaining_after(self, step)[i]
        if self.fragments.fragments[option.fragment].closes:
            node = self.close(node)
        else:
            self.cover(step, option, remaining)
            self.nodes.push_back(OpenNode(option.state, node, number, -1, self.nodes[node].depth + 1))
            node = self.nodes.size() - 1
        while node >= 0 and self.fragments.states[self.nodes[node].state].choices < 0:
            node = self.close(node)
        if option.anchor >= 0:
            cursor = option.anchor if option.mention < 0 else self.question.mentions[option.mention].end - 1
        self.steps.push_back(ParseStep(option, step, node, cursor, score))
        return number

    cdef int32_t close(self, int32_t node) except -2 nogil:
        """The node's parent, with one child more."""
        cdef OpenNode child = self.nodes[node]
        if child.parent < 0:
            return -1
        cdef OpenNode parent = self.nodes[child.parent]
        parent.state = self.fragments.successors[parent.state][self.fragments.states[child.state].result]
        parent.sibling = child.opener
        self.nodes.push_back(parent)
        return self.nodes.size() - 1

    cdef int cover(self, int32_t step, Option option, float* remaining) except -1 nogil:
        """A fragment takes its share of each word that it is associated with; of a repeated word, of one occurrence."""
        cdef const Link* links = self.question.links.data()
        cdef int32_t i, place
        map_clear(&self.stems)
        self.chosen.clear()
        for i in range(self.question.link_starts[option.fragment], self.question.link_starts[option.fragment + 1]):
            place = map_setdefault(&self.stems, self.question.words[links[i].position].stem, self.chosen.size())
            if <size_t>place == self.chosen.size():
                self.chosen.push_back(i)
            elif self.appeal(step, links + i) > self.appeal(step, links + self.chosen[place]):
                self.chosen[place] = i
        for i in self.chosen:
            remaining[links[i].position] *= 1 - links[i].association.cover
        if option.mention >= 0:
            for i in range(self.question.mentions[option.mention].start, self.question.mentions[option.mention].end):
                remaining[i] = 0
        return 0
