"""Derivations drawn from a forest. Their features are summed only when someone asks."""
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair

from smtfb._ext.decimals cimport format_number
from smtfb._ext.forest cimport Edge
from smtfb._ext.hashing cimport map_clear, map_setdefault
from smtfb._ext.rules cimport Rule, source_of, target_of
from smtfb._ext.sparse_features cimport spell_sparse_features
from smtfb._ext.vocabulary cimport Spelling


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

    cdef int sum_features(self, size_t index, FeatureSums* sums) except -1 nogil:
        cdef size_t step
        for step in range(self.step_starts[index], self.step_starts[index + 1]):
            add_edge_features(sums, self.forest, self.steps[step].edge, 1)
        return 0

    cdef int learn_names(self, size_t begin, size_t end, Vocabulary names) except -1 nogil:
        cdef IndexMap seen
        cdef size_t step
        cdef int32_t rule
        if self.forest.templates:
            for step in range(self.step_starts[begin], self.step_starts[end]):
                rule = self.forest.edges[self.steps[step].edge].rule
                if <size_t>map_setdefault(&seen, rule, step) == step:
                    learn_rule_names(self.forest, rule, names)
        return 0

    def features(self, Py_ssize_t index):
        """A derivation's features that are not 0, by name."""
        cdef FeatureSums sums
        cdef Vocabulary names = Vocabulary(self.forest.vocabulary)
        self.sum_features(self.checked(index), &sums)
        self.learn_names(index, index + 1, names)
        return name_sums(&sums, names)

    def feature_rows(self):
        """All features as a CSR matrix: float64 values, int32 columns and int32 row starts as bytes, and the names."""
        cdef FeatureSums sums
        cdef IndexMap numbers
        cdef vector[uint64_t] keys
        cdef vector[double] values
        cdef vector[int32_t] columns, starts = [0]
        cdef Vocabulary names = Vocabulary(self.forest.vocabulary)
        cdef size_t index, i
        with nogil:
            self.learn_names(0, self.totals.size(), names)
            for index in range(self.totals.size()):
                clear_sums(&sums)
                self.sum_features(index, &sums)
                for i in range(sums.keys.size()):
                    if sums.values[i] != 0:
                        columns.push_back(map_setdefault(&numbers, sums.keys[i], keys.size()))
                        keys.resize(numbers.count, sums.keys[i])
                        values.push_back(sums.values[i])
                starts.push_back(values.size())
        return (
            (<char*>values.data())[:8 * values.size()],
            (<char*>columns.data())[:4 * columns.size()],
            (<char*>starts.data())[:4 * starts.size()],
            [names.word(names.find_hash(keys[i])) for i in range(keys.size())],
        )

    def feature_fields(self):
        """For each derivation, `Name=value ...` in order of name, to six digits."""
        cdef FeatureSums sums
        cdef Vocabulary names = Vocabulary(self.forest.vocabulary)
        cdef vector[pair[string, double]] named
        cdef Spelling name
        cdef string text
        cdef size_t index, i
        with nogil:
            self.learn_names(0, self.totals.size(), names)
            for index in range(self.totals.size()):
                clear_sums(&sums)
                self.sum_features(index, &sums)
                named.resize(sums.keys.size())
                for i in range(sums.keys.size()):
                    name = names.spelling(names.find_hash(sums.keys[i]))
                    named[i].first.assign(name.text, name.size)
                    named[i].second = sums.values[i]
                sort(named.begin(), named.end())
                for i in range(named.size()):
                    if named[i].second != 0:
                        if not text.empty() and text.back() != c"\n":
                            text.push_back(c" ")
                        text.append(named[i].first).push_back(c"=")
                        format_number(named[i].second, 6, &text)
                text.push_back(c"\n")
        return PyUnicode_DecodeUTF8(<char*>text.data(), text.size(), NULL).split("\n")[:self.totals.size()]

    def tree(self, Py_ssize_t index):
        """`(start, end, label, source, target, features, subtrees in target order)`, with sides as in `add_rules`."""
        cdef size_t step = self.step_starts[self.checked(index)]
        return self.subtree(&step)

    cdef tuple subtree(self, size_t* step):
        cdef Step here = self.steps[step[0]]
        cdef int32_t number = self.forest.edges[here.edge].rule
        cdef const Rule* rule = &self.forest.rules.rules[number]
        cdef Vocabulary names = Vocabulary(self.forest.vocabulary)
        cdef FeatureSums sums
        cdef int32_t symbol
        add_edge_features(&sums, self.forest, here.edge, 1)
        learn_rule_names(self.forest, number, names)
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
            name_sums(&sums, names),
            [self.subtree(step) for _ in range(rule.arity)],
        )


cdef inline void clear_sums(FeatureSums* sums) noexcept nogil:
    map_clear(&sums.columns)
    sums.keys.clear()
    sums.values.clear()


cdef int add_features(FeatureSums* sums, const Feature* features, size_t count, double times) except -1 nogil:
    cdef size_t i, column
    cdef uint64_t key
    for i in range(count):
        key = features[i].key
        column = map_setdefault(&sums.columns, key, sums.keys.size())
        if column == sums.keys.size():
            sums.keys.push_back(key)
            sums.values.push_back(0)
        sums.values[column] += times * features[i].value
    return 0


cdef int add_edge_features(FeatureSums* sums, Forest forest, int32_t edge, double times) except -1 nogil:
    cdef const Edge* found = &forest.edges[edge]
    cdef const Rule* rule = &forest.rules.rules[found.rule]
    add_features(sums, forest.rules.features.data() + rule.features, rule.feature_count, times)
    return add_features(sums, forest.rows.data() + found.row_begin, found.row_end - found.row_begin, times)


cdef int learn_rule_names(Forest forest, int32_t rule, Vocabulary names) except -1 nogil:
    """A rule holds only the keys of its sparse features. Spell their names again, so that the keys find them."""
    cdef string spelt
    cdef size_t start = 0, end
    spell_sparse_features(forest.templates, &forest.rules, &forest.rules.rules[rule], forest.vocabulary, &spelt)
    while start < spelt.size():
        end = spelt.find(c"\n", start)
        names.intern(spelt.data() + start, end - start)
        start = end + 1
    return 0


cdef dict name_sums(FeatureSums* sums, Vocabulary names):
    return {
        names.word(names.find_hash(sums.keys[i])): sums.values[i]
        for i in range(sums.keys.size()) if sums.values[i] != 0
    }
