"""Derivations drawn from a forest. Their features are summed only when someone asks."""
from cpython.unicode cimport PyUnicode_DecodeUTF8

from smtfb._ext.rules cimport Rule, source_of, target_of
from smtfb._ext.vocabulary cimport Spelling, Vocabulary


cdef class Derivations:
    def __init__(self, Forest forest):
        self.forest = forest
        self.step_starts.push_back(0)
        self.yield_starts.push_back(0)

    cdef int close(self, double score) except -1 nogil:
        self.read_yield(self.step_starts.back())
        self.step_starts.push_back(self.steps.size())
        self.yield_starts.push_back(self.yields.size())
        self.totals.push_back(score)
        return 0

    cdef Py_ssize_t read_yield(self, size_t step) except -1 nogil:
        """Append the words under a step, and return the first step that is not under it."""
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[self.steps[step].edge].rule]
        cdef const int32_t* target = target_of(&self.forest.rules, rule)
        cdef int32_t i, origin = self.forest.nodes[self.steps[step].node].start if rule.copies else -1
        step += 1
        for i in range(rule.target_size):
            if target[i] < 0:
                step = self.read_yield(step)
            else:
                self.yields.push_back(Word(target[i], origin))
        return step

    def __len__(self):
        return self.totals.size()

    cdef size_t checked(self, Py_ssize_t index) except? 0:
        if not 0 <= index < <Py_ssize_t>self.totals.size():
            raise IndexError(index)
        return index

    @property
    def scores(self):
        return self.totals

    cdef int spell(self, size_t index, string* text) except -1 nogil:
        cdef size_t i
        cdef Spelling word
        for i in range(self.yield_starts[index], self.yield_starts[index + 1]):
            if i > self.yield_starts[index]:
                text.push_back(c" ")
            word = self.forest.vocabulary.spelling(self.yields[i].word)
            text.append(word.text, word.size)
        return 0

    def output(self, Py_ssize_t index):
        """A derivation's words, joined by spaces."""
        cdef string text
        self.spell(self.checked(index), &text)
        return PyUnicode_DecodeUTF8(<char*>text.data(), text.size(), NULL)

    def outputs(self):
        return [self.output(index) for index in range(self.totals.size())]

    def copied(self, Py_ssize_t index):
        """For each word that was passed through, from its position in the output to its position in the input."""
        cdef size_t i, begin = self.yield_starts[self.checked(index)]
        return {
            i - begin: self.yields[i].origin
            for i in range(begin, self.yield_starts[index + 1]) if self.yields[i].origin >= 0
        }

    cdef FeatureRows rows(self, const size_t* bounds, size_t count):
        """Row i sums steps bounds[i]..bounds[i + 1]."""
        cdef FeatureRows rows = FeatureRows(self.forest)
        cdef size_t row, step
        with nogil:
            for step in range(bounds[0], bounds[count]):
                rows.admit(self.steps[step].edge)
            for row in range(count):
                for step in range(bounds[row], bounds[row + 1]):
                    rows.add(self.steps[step].edge, 1)
                rows.close()
        return rows

    def features(self, Py_ssize_t index):
        """A derivation's features that are not 0, by name."""
        return self.rows(&self.step_starts[self.checked(index)], 1).first()

    def feature_rows(self):
        """All features as a CSR matrix: float64 values, int32 columns and int32 row starts as bytes, and the names."""
        return self.rows(self.step_starts.data(), self.totals.size()).matrix()

    def feature_fields(self):
        """For each derivation, `Name=value ...` in order of name, to six digits."""
        return self.rows(self.step_starts.data(), self.totals.size()).fields()

    def tree(self, Py_ssize_t index):
        """`(start, end, label, source, target, features, subtrees in target order)`, with sides as in `add_rules`."""
        cdef size_t step = self.step_starts[self.checked(index)]
        return self.subtree(&step)

    cdef tuple subtree(self, size_t* step):
        cdef Step here = self.steps[step[0]]
        cdef const Rule* rule = &self.forest.rules.rules[self.forest.edges[here.edge].rule]
        cdef Vocabulary names = self.forest.vocabulary
        cdef size_t[2] bounds = [step[0], step[0] + 1]
        cdef int32_t symbol
        step[0] += 1
        return (
            self.forest.nodes[here.node].start,
            self.forest.nodes[here.node].end,
            names.word(rule.label),
            [
                names.word(symbol) if symbol >= 0 else (names.word(-1 - symbol),)
                for symbol in source_of(&self.forest.rules, rule)[:rule.source_size]
            ],
            [
                names.word(symbol) if symbol >= 0 else -1 - symbol
                for symbol in target_of(&self.forest.rules, rule)[:rule.target_size]
            ],
            self.rows(bounds, 1).first(),
            [self.subtree(step) for _ in range(rule.arity)],
        )
