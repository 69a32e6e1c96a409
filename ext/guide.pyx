"""The model that guides a parser's search: a maximum-entropy distribution over the next step of a parse."""
cimport cython
from libc.math cimport INFINITY, exp, fabs, log, sqrt

from smtfb._ext.fragments cimport OUTCOMES, Fragments
from smtfb._ext.hashing cimport combine, map_get, map_setdefault, prefetch
from smtfb._ext.parse_features cimport Fact, key_of
from smtfb._ext.question cimport Question

import numpy as np

cdef float NEW_ENTRY = 0.05  # An outcome gets an entry in a row when its gradient there is this large.
cdef float NEGLIGIBLE = 1e-3
cdef float LARGEST_WEIGHT = 1e6  # Far above any that is learnt. A larger one is damage, and could overflow.

cdef packed struct Stored:
    uint64_t key
    int32_t outcome
    float weight

STORED = np.dtype([("key", np.uint64), ("outcome", np.int32), ("weight", np.float32)])


@cython.final
cdef class Guide:
    def __init__(self, templates):
        self.templates = frozenset(templates)

    cdef vector[Entry]* row(self, uint64_t key) except NULL nogil:
        cdef size_t number = map_setdefault(&self.numbers, key, self.rows.size())
        if number == self.rows.size():
            self.keys.push_back(key)
            self.rows.resize(number + 1)
        return &self.rows[number]

    def to_array(self, float least):
        """The weights that are at least this large."""
        cdef vector[Stored] kept
        cdef Entry entry
        cdef size_t number
        for number in range(self.rows.size()):
            for entry in self.rows[number]:
                if fabs(entry.weight) >= least:
                    kept.push_back(Stored(self.keys[number], entry.outcome, entry.weight))
        return np.frombuffer((<char*>kept.data())[:kept.size() * sizeof(Stored)], STORED)

    def squares(self):
        """Adagrad's sums, in the order of `to_array(0)`."""
        cdef vector[float] sums
        cdef Entry entry
        cdef size_t number
        for number in range(self.rows.size()):
            for entry in self.rows[number]:
                sums.push_back(entry.squares)
        return np.frombuffer((<char*>sums.data())[:sums.size() * sizeof(float)], np.float32)

    @staticmethod
    def from_array(templates, const Stored[::1] stored, Fragments fragments, const float[::1] squares=None):
        cdef Guide guide = Guide(templates)
        cdef Py_ssize_t i
        if squares is not None and squares.shape[0] != stored.shape[0]:
            raise ValueError("the guide's arrays do not match")
        for i in range(stored.shape[0]):
            if <size_t>stored[i].outcome >= fragments.outcomes.size():
                raise ValueError("a weight belongs to no rule")
            if not fabs(stored[i].weight) <= LARGEST_WEIGHT:
                raise ValueError("a weight is out of range")
            guide.row(stored[i].key).push_back(
                Entry(stored[i].outcome, stored[i].weight, 0 if squares is None else squares[i])
            )
        return guide


cdef class Scorer:
    """One thread's use of a guide: `describe` a step's options, then `weigh` them."""

    def __init__(self, Guide guide, Fragments fragments):
        self.guide, self.steps = guide, Steps(fragments)
        self.describer = Describer(self.steps, guide.templates)

    cdef int describe(self, int32_t step) except -1 nogil:
        cdef Option option
        self.steps.list_options(step, &self.options)
        self.group = self.steps.fragments.states[self.steps.nodes[self.steps.steps[step].node].state].group
        self.describer.facts.clear()
        if self.options.size() > 1:
            self.describe_context(step)
            self.fact_starts.assign(1, self.describer.facts.size())
            for option in self.options:
                self.describer.describe_option(step, option)
                self.fact_starts.push_back(self.describer.facts.size())
        return 0

    cdef int describe_context(self, int32_t step) except -1 nogil:
        """Start `by_outcome`, and list the facts that are still to be added to it."""
        self.by_outcome.assign(self.steps.fragments.outcomes.size(), 0)
        self.describer.describe_question(step)
        return self.describer.describe_context(step)

    cdef int add_context(self, size_t count) except -1 nogil:
        """Add the rows of the first facts. They lie all over the memory, so each level is fetched ahead."""
        cdef const Fact* facts = self.describer.facts.data()
        cdef const vector[Entry]* rows = self.guide.rows.data()
        cdef float* totals = self.by_outcome.data()
        cdef const Entry* entries
        cdef float value
        cdef size_t i, j
        self.found.resize(count)
        for i in range(count):
            self.found[i] = map_get(&self.guide.numbers, key_of(facts + i, self.group)) if facts[i].value else -1
            prefetch(rows + max(0, self.found[i]))
        for i in range(count):
            if self.found[i] >= 0:
                prefetch(rows[self.found[i]].const_data())
        for i in range(count):
            if self.found[i] >= 0:
                entries, value = rows[self.found[i]].const_data(), facts[i].value
                for j in range(rows[self.found[i]].size()):
                    totals[entries[j].outcome] += value * entries[j].weight
        return 0

    cdef int weigh(self) except -1 nogil:
        cdef const Fact* facts = self.describer.facts.data()
        cdef const int32_t* outcomes
        cdef size_t i, j
        cdef int32_t row
        cdef double top = -INFINITY, total = 0
        self.scores.assign(self.options.size(), 0)
        if self.options.size() < 2:
            return 0
        self.add_context(self.fact_starts[0])
        for i in range(self.options.size()):
            outcomes = self.steps.fragments.fragments[self.options[i].fragment].outcomes
            for j in range(OUTCOMES):
                if outcomes[j] >= 0:
                    self.scores[i] += self.by_outcome[outcomes[j]]
            for j in range(self.fact_starts[i], self.fact_starts[i + 1]):
                row = map_get(&self.guide.numbers, key_of(facts + j, 0))
                if row >= 0:
                    self.scores[i] += facts[j].value * self.guide.rows[row][0].weight
            top = max(top, self.scores[i])
        for i in range(self.options.size()):
            if self.scores[i] > top - 15:
                total += exp(self.scores[i] - top)
        total = top + log(total)
        for i in range(self.options.size()):
            self.scores[i] -= total
        return 0


@cython.final
cdef class Trainer(Scorer):
    """Adagrad on the log likelihood of gold steps, with dropout of facts in place of a penalty on the weights."""

    cdef float rate, option_rate, dropout, damping
    cdef uint64_t random
    cdef vector[float] gradients  # by outcome
    cdef vector[int32_t] wanting  # the outcomes whose gradient is large enough for a new entry
    cdef vector[char] present

    def __init__(self, Guide guide, Fragments fragments, rate, option_rate, dropout, damping, uint64_t seed):
        super().__init__(guide, fragments)
        self.rate, self.option_rate, self.dropout, self.damping, self.random = rate, option_rate, dropout, damping, seed
        self.present.resize(fragments.outcomes.size())

    def learn(self, Question question, vector[int32_t] fragments, vector[int32_t] mentions, vector[float] slopes=()):
        """One update for each step of a parse, given as the fragment and the mention of each.

        A step's log probability counts as many times as its slope says, or once if there are none.
        """
        cdef size_t i, gold
        cdef int32_t step = 0
        slopes.resize(fragments.size(), 1)
        self.steps.begin(question)
        with nogil:
            for i in range(fragments.size()):
                self.describe(step)
                gold = self.find(fragments[i], mentions[i])
                if gold == self.options.size():
                    break
                if self.options.size() > 1 and slopes[i]:
                    self.drop_facts()
                    self.weigh()
                    if self.scores[gold] < -NEGLIGIBLE:
                        self.update(gold, slopes[i])
                step = self.steps.take(step, self.options[gold], 0)

    cdef size_t find(self, int32_t fragment, int32_t mention) noexcept nogil:
        """The number of an option, or that of all options if there is no such."""
        cdef size_t i
        for i in range(self.options.size()):
            if self.options[i].fragment == fragment and self.options[i].mention == mention:
                return i
        return self.options.size()

    cdef void drop_facts(self) noexcept nogil:
        cdef Fact* facts = self.describer.facts.data()
        cdef size_t i
        for i in range(self.fact_starts[0]):
            self.random = combine(self.random, 1)
            facts[i].value *= 0 if (self.random >> 40) < self.dropout * (1 << 24) else 1 / (1 - self.dropout)

    cdef int update(self, size_t gold, float slope) except -1 nogil:
        cdef const Fact* facts = self.describer.facts.data()
        cdef const int32_t* outcomes
        cdef vector[Entry]* row
        cdef size_t i, j
        cdef float gradient
        self.gradients.assign(self.by_outcome.size(), 0)
        for i in range(self.options.size()):
            gradient = slope * ((i == gold) - exp(self.scores[i]))
            outcomes = self.steps.fragments.fragments[self.options[i].fragment].outcomes
            for j in range(OUTCOMES):
                if outcomes[j] >= 0:
                    self.gradients[outcomes[j]] += gradient
            if fabs(gradient) > NEGLIGIBLE:
                for j in range(self.fact_starts[i], self.fact_starts[i + 1]):
                    row = self.guide.row(key_of(facts + j, 0))
                    row.resize(1, Entry(0, 0, 0))
                    self.move(row.data(), gradient * facts[j].value, self.option_rate)
        self.wanting.clear()
        for i in range(self.gradients.size()):
            if fabs(self.gradients[i]) >= NEW_ENTRY:
                self.wanting.push_back(i)
        for i in range(self.fact_starts[0]):
            if facts[i].value:
                self.update_row(self.guide.row(key_of(facts + i, self.group)), facts[i].value)
        return 0

    cdef int update_row(self, vector[Entry]* row, float value) except -1 nogil:
        cdef Entry* entry
        cdef int32_t outcome
        cdef size_t i
        for outcome in self.wanting:
            self.present[outcome] = False
        for i in range(row.size()):
            entry = row.data() + i
            self.present[entry.outcome] = True
            if fabs(self.gradients[entry.outcome]) > NEGLIGIBLE:
                self.move(entry, value * self.gradients[entry.outcome], self.rate)
        for outcome in self.wanting:
            if not self.present[outcome]:
                row.push_back(Entry(outcome, 0, 0))
                self.move(&row.back(), value * self.gradients[outcome], self.rate)
        return 0

    cdef inline void move(self, Entry* entry, float gradient, float rate) noexcept nogil:
        entry.squares += gradient * gradient
        entry.weight += rate * gradient / sqrt(self.damping + entry.squares)
