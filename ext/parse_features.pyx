"""A parser's features. docs/parser.md lists the templates.

A step has a context, whose facts are paired with each outcome of the fragment that is chosen, and facts of its own.
A complete parse has a few more.
"""
cimport cython
from libc.math cimport log, log2, sqrt

from smtfb._ext.fragments cimport Fragment, atom_of
from smtfb._ext.parse_steps cimport ParseStep, remaining_after, strength_of
from smtfb._ext.question cimport Cue, Link, Mention, QuestionWord


cpdef enum Template:
    # Stored guides depend on these numbers, so a new template goes last.
    # Contexts
    Rule, Slot, Path, LongPath, Previous, PreviousTwo, Sibling, Earlier, AfterName
    Word, WordInSlot, OpenWord, NextWord, NextWordInSlot, NextTwoWords, WordBehind, FirstOpenWord, LastWord, NamesLeft
    # Options
    GivenWord, GivenFragment, Likeness, Reuse, InsideName, Strength, FamilyStrength, FamilyLikeness, Repeat
    Jump, SlotJump, Skipped, AnchorWord, LeftWord, RightWord, SlotLeftWord, SlotRightWord
    NameScore, NameCue, NameInSlot, NameOverlap
    # Whole parses
    Guide, Size, Untranslated, UntranslatedName, Dropped, Channel, BestChannel

cdef enum:
    LARGEST_NUMBER = 12

cdef float CONTENT = 0.25  # A word with at least this much content left is one to be translated.


def add_atoms(vocabulary):
    """Those that every describer needs."""
    return [atom_of(str(value), vocabulary) for value in (*range(-LARGEST_NUMBER, LARGEST_NUMBER + 1), "<>")]


cdef bint was_used(Steps steps, int32_t step, int32_t fragment) noexcept nogil:
    while step > 0 and steps.steps[step].option.fragment != fragment:
        step = steps.steps[step].previous
    return step > 0


@cython.final
cdef class Describer:
    def __init__(self, Steps steps, templates):
        self.steps = steps
        self.enabled = [template in templates for template in Template]
        self.numbers = add_atoms(steps.fragments.vocabulary)
        self.edge = self.numbers.back()

    cdef inline int add(
        self, int32_t template, float value, uint64_t first, uint64_t second, uint64_t third
    ) except -1 nogil:
        cdef Fact* fact
        if self.enabled[template] and (value > 0.01 or value < 0):
            self.facts.emplace_back()  # Filled in place: copying a struct that was just written stalls the processor.
            fact = &self.facts.back()
            fact.template, fact.value, fact.first, fact.second, fact.third = template, value, first, second, third
        return 0

    cdef inline uint64_t number(self, int32_t value) noexcept nogil:
        return self.numbers[LARGEST_NUMBER + max(-LARGEST_NUMBER, min(value, LARGEST_NUMBER))]

    cdef inline uint64_t word(self, int32_t position) noexcept nogil:
        return self.steps.question.words[position].masked if 0 <= position < self.steps.size else self.edge

    cdef inline uint64_t slot(self, int32_t node, int32_t levels) noexcept nogil:
        """The place that is being filled, so many levels above an open node."""
        while levels and node >= 0:
            node, levels = self.steps.nodes[node].parent, levels - 1
        return self.steps.fragments.states[self.steps.nodes[node].state].slot if node >= 0 else self.edge

    cdef inline uint64_t fragment(self, int32_t step) noexcept nogil:
        return self.steps.fragments.fragments[self.steps.steps[step].option.fragment].atom if step > 0 else self.edge

    cdef int32_t next_content(self, int32_t step, int32_t position, int32_t direction) noexcept nogil:
        """The nearest word beyond `position` that is still to be translated, or a position outside the question."""
        cdef const float* remaining = remaining_after(self.steps, step)
        position += direction
        while 0 <= position < self.steps.size:
            if remaining[position] * self.steps.question.words[position].content >= CONTENT:
                break
            position += direction
        return position

    cdef int describe_question(self, int32_t step) except -1 nogil:
        """The part of the context that is the same whenever this slot is filled."""
        cdef uint64_t slot = self.slot(self.steps.steps[step].node, 0)
        cdef Cue cue
        for cue in self.steps.question.cues:
            self.add(Word, cue.value, cue.atom, 0, 0)
            self.add(WordInSlot, cue.value, cue.atom, slot, 0)
        return 0

    cdef int describe_context(self, int32_t step) except -1 nogil:
        """The rest."""
        cdef const float* remaining = remaining_after(self.steps, step)
        cdef Cue cue
        for cue in self.steps.question.cues:
            self.add(OpenWord, cue.value * remaining[cue.position], cue.atom, 0, 0)
        self.describe_history(step)
        return self.describe_focus(step)

    cdef int describe_history(self, int32_t step) except -1 nogil:
        cdef const ParseStep* last = &self.steps.steps[step]
        cdef uint64_t name, slot = self.slot(last.node, 0)
        self.add(Rule, 1, 0, 0, 0)
        self.add(Slot, 1, slot, 0, 0)
        self.add(Path, 1, slot, self.slot(last.node, 1), 0)
        self.add(LongPath, 1, slot, self.slot(last.node, 1), self.slot(last.node, 2))
        self.add(Previous, 1, self.fragment(step), 0, 0)
        self.add(PreviousTwo, 1, self.fragment(step), self.fragment(last.previous), 0)
        self.add(Sibling, 1, slot, self.fragment(self.steps.nodes[last.node].sibling), 0)
        if last.option.mention >= 0:
            name = self.steps.question.mentions[last.option.mention].atom
            self.add(AfterName, 2, name, slot, 0)
            self.add(AfterName, 1, name, slot, self.slot(last.node, 1))
        while step > 0:
            self.add(Earlier, 0.5, self.fragment(step), 0, 0)
            step = self.steps.steps[step].previous
        return 0

    cdef int describe_focus(self, int32_t step) except -1 nogil:
        cdef const ParseStep* last = &self.steps.steps[step]
        cdef const float* remaining = remaining_after(self.steps, step)
        cdef const QuestionWord* words = self.steps.question.words.data()
        cdef uint64_t slot = self.slot(last.node, 0)
        cdef int32_t i, names = 0, ahead = self.next_content(step, last.cursor, 1)
        cdef bint before, inside = False
        self.add(NextWord, 1, self.word(ahead), 0, 0)
        self.add(NextWordInSlot, 1, self.word(ahead), slot, 0)
        self.add(NextTwoWords, 1, self.word(ahead), self.word(self.next_content(step, ahead, 1)), 0)
        self.add(WordBehind, 1, self.word(self.next_content(step, last.cursor, -1)), 0, 0)
        self.add(FirstOpenWord, 1, self.word(self.next_content(step, -1, 1)), 0, 0)
        self.add(LastWord, 1, self.word(last.cursor), self.word(last.cursor + 1), 0)
        for i in range(self.steps.size):
            before, inside = inside, remaining[i] * words[i].in_name > 0.5
            names += inside and not before
        return self.add(NamesLeft, 1, self.number(names), slot, 0)

    cdef int describe_option(self, int32_t step, Option option) except -1 nogil:
        if self.steps.question.link_starts[option.fragment] < self.steps.question.link_starts[option.fragment + 1]:
            self.describe_links(step, option)
        if option.anchor >= 0:
            self.describe_anchor(step, option)
        if option.mention >= 0:
            self.describe_mention(step, option)
        return 0

    cdef int describe_links(self, int32_t step, Option option) except -1 nogil:
        cdef const float* remaining = remaining_after(self.steps, step)
        cdef const Link* link
        cdef float given_word = 0, given_fragment = 0, likeness = 0, reuse = 0, inside = 0, best = 0, share, in_name
        cdef uint64_t family = self.steps.fragments.fragments[option.fragment].family
        cdef int32_t i
        for i in range(
            self.steps.question.link_starts[option.fragment], self.steps.question.link_starts[option.fragment + 1]
        ):
            link = &self.steps.question.links[i]
            in_name = self.steps.question.words[link.position].in_name
            share = remaining[link.position] * (1 - in_name)
            given_word += share * link.association.given_word
            given_fragment += share * link.association.given_fragment
            likeness += share * link.association.likeness
            reuse += (1 - remaining[link.position]) * (1 - in_name) * strength_of(link)
            inside += in_name * strength_of(link)
            best = max(best, share * strength_of(link))
        if best + reuse > 0.05 and was_used(self.steps, step, option.fragment):
            self.add(Repeat, 1, 0, 0, 0)
            self.add(Repeat, 1, family, self.slot(self.steps.steps[step].node, 1), 0)
        self.add(GivenWord, 2 * sqrt(given_word), 0, 0, 0)
        self.add(GivenFragment, 2 * sqrt(given_fragment), 0, 0, 0)
        self.add(Likeness, 2 * min(likeness, 1), 0, 0, 0)
        self.add(Reuse, 2 * sqrt(reuse), 0, 0, 0)
        self.add(InsideName, inside, 0, 0, 0)
        self.add(FamilyStrength, sqrt(best), family, 0, 0)
        self.add(FamilyLikeness, min(likeness, 1), family, 0, 0)
        if best > 0.01:
            self.add(Strength, 1, self.number(<int32_t>-log2(best)), 0, 0)
        return 0

    cdef int describe_anchor(self, int32_t step, Option option) except -1 nogil:
        cdef const ParseStep* last = &self.steps.steps[step]
        cdef const Fragment* fragment = &self.steps.fragments.fragments[option.fragment]
        cdef int32_t end = option.anchor + 1 if option.mention < 0 else self.steps.question.mentions[option.mention].end
        cdef int32_t direction = 1 if option.anchor > last.cursor else -1, jump = direction
        cdef int32_t position = self.next_content(step, last.cursor, direction)
        cdef uint64_t slot = self.slot(last.node, 0), above = self.slot(last.node, 1)
        # A jump is measured in the untranslated words that it passes.
        while (option.anchor - position) * direction > 0:
            if -3 < jump < 3:
                self.add(Skipped, 1, self.word(position), fragment.family, self.number(direction))
                jump += direction
            position = self.next_content(step, position, direction)
        if option.anchor == last.cursor:
            jump = 0
        self.add(Jump, 1, self.number(jump), 0, 0)
        self.add(Jump, 1, self.number(jump), fragment.family, 0)
        self.add(SlotJump, 1, self.number(jump), slot, above)
        self.add(SlotJump, 1, self.number(jump), slot, fragment.family)
        self.add(AnchorWord, 1, self.word(option.anchor), fragment.atom, 0)
        self.add(LeftWord, 1, self.word(option.anchor - 1), fragment.atom, 0)
        self.add(RightWord, 1, self.word(end), fragment.atom, 0)
        self.add(SlotLeftWord, 1, self.word(option.anchor - 1), slot, above)
        return self.add(SlotRightWord, 1, self.word(end), slot, above)

    cdef int describe_mention(self, int32_t step, Option option) except -1 nogil:
        cdef const Mention* mention = &self.steps.question.mentions[option.mention]
        cdef const Cue* cues = self.steps.question.mention_cues.data()
        cdef uint64_t fragment = self.steps.fragments.fragments[option.fragment].atom
        cdef int32_t i, node = self.steps.steps[step].node
        for i in range(mention.scores_begin, mention.cues_begin):
            self.add(NameScore, cues[i].value, cues[i].atom, 0, 0)
        for i in range(mention.cues_begin, mention.cues_end):
            self.add(NameCue, 1, cues[i].atom, fragment, 0)
            self.add(NameInSlot, 1, cues[i].atom, self.slot(node, 0), 0)
        for i in range(mention.start, mention.end):
            if remaining_after(self.steps, step)[i] == 0:
                self.add(NameOverlap, 2, 0, 0, 0)
                return self.add(NameOverlap, 2, self.slot(node, 0), self.slot(node, 1), self.slot(node, 2))
        return 0

    cdef int describe_parse(self, int32_t step) except -1 nogil:
        cdef const float* remaining = remaining_after(self.steps, step)
        cdef const QuestionWord* words = self.steps.question.words.data()
        cdef int32_t i
        cdef float content = 0, names = 0
        for i in range(self.steps.size):
            content += remaining[i] * words[i].content * (1 - words[i].in_name)
            names += remaining[i] * words[i].in_name
            self.add(Dropped, 2 * remaining[i], words[i].masked, 0, 0)
        self.add(Guide, self.steps.steps[step].score, 0, 0, 0)
        self.add(Untranslated, content, 0, 0, 0)
        self.add(UntranslatedName, names, 0, 0, 0)
        return self.describe_channel(step)

    cdef int describe_channel(self, int32_t step) except -1 nogil:
        """How much likelier Model 1 finds the question given the parse than given nothing."""
        cdef const float* remaining = remaining_after(self.steps, step)
        cdef vector[float] sums = vector[float](self.steps.size, 0), bests = vector[float](self.steps.size, 0)
        cdef const Link* link
        cdef int32_t i, fragment, count = 0
        cdef float total = 0, best = 0
        while step > 0:
            fragment = self.steps.steps[step].option.fragment
            count += not self.steps.fragments.fragments[fragment].closes
            for i in range(self.steps.question.link_starts[fragment], self.steps.question.link_starts[fragment + 1]):
                link = &self.steps.question.links[i]
                sums[link.position] += link.association.lift
                bests[link.position] = max(bests[link.position], link.association.lift)
            step = self.steps.steps[step].previous
        for i in range(self.steps.size):
            if remaining[i] > 0:
                total += (1 - self.steps.question.words[i].in_name) * log(0.1 + sums[i] / count)
                best += (1 - self.steps.question.words[i].in_name) * log(1 + bests[i])
        self.add(Size, count, 0, 0, 0)
        self.add(Channel, total, 0, 0, 0)
        return self.add(BestChannel, best, 0, 0, 0)
