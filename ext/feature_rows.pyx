"""Feature vectors, summed from the edges of a forest and given their names."""
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libcpp.algorithm cimport sort
from libcpp.string cimport string
from libcpp.utility cimport pair

from smtfb._ext.decimals cimport format_number
from smtfb._ext.forest cimport Edge
from smtfb._ext.hashing cimport lowest_bit, map_get, map_setdefault
from smtfb._ext.rules cimport Rule
from smtfb._ext.sparse_features cimport spell_sparse_features
from smtfb._ext.vocabulary cimport Spelling

from smtfb.errors import InputError


cdef class FeatureRows:
    def __init__(self, Forest forest):
        self.forest, self.vocabulary = forest, Vocabulary(forest.vocabulary)
        self.entry_starts.push_back(0)
        self.starts.push_back(0)

    cdef int admit(self, int32_t edge) except -1 nogil:
        cdef size_t number = self.admitted.count
        if <size_t>map_setdefault(&self.admitted, edge, number) < number:
            return 0
        cdef const Edge* found = &self.forest.edges[edge]
        cdef const Rule* rule = &self.forest.rules.rules[found.rule]
        cdef string names
        # A rule holds only the keys of its sparse features, so their names are spelt again.
        if self.forest.templates and map_setdefault(&self.spelt, found.rule, edge) == edge:
            spell_sparse_features(self.forest.templates, &self.forest.rules, rule, self.forest.vocabulary, &names)
            self.vocabulary.intern_lines(names.data(), names.size())
        self.enter(self.forest.rules.features.data() + rule.features, rule.feature_count)
        self.enter(self.forest.rows.data() + found.row_begin, found.row_end - found.row_begin)
        self.entry_starts.push_back(self.entries.size())
        return 0

    cdef int enter(self, const Feature* features, size_t count) except -1 nogil:
        cdef size_t i, column
        for i in range(count):
            if features[i].value != 0:
                column = map_setdefault(&self.numbers, features[i].key, self.names.size())
                if column == self.names.size():
                    self.names.push_back(self.vocabulary.find_hash(features[i].key))
                    if self.names.back() < 0:
                        raise InputError("a stored forest is damaged; delete the .forests files to decode again")
                self.entries.push_back(Entry(column, features[i].value))
        return 0

    cdef int sort_columns(self) except -1 nogil:
        cdef vector[pair[string, int32_t]] order
        cdef vector[int32_t] names = self.names, moved = self.names
        cdef Spelling name
        cdef size_t i
        for i in range(names.size()):
            name = self.vocabulary.spelling(names[i])
            order.push_back(pair[string, int32_t](string(name.text, name.size), i))
        sort(order.begin(), order.end())
        for i in range(names.size()):
            self.names[i], moved[order[i].second] = names[order[i].second], i
        for i in range(self.entries.size()):
            self.entries[i].column = moved[self.entries[i].column]
        self.sums.resize(names.size(), 0)
        self.touched.resize(names.size() // 64 + 1, 0)
        return 0

    cdef int add(self, int32_t edge, double times) except -1 nogil:
        cdef size_t i, number = map_get(&self.admitted, edge)
        cdef Entry entry
        if self.touched.empty():
            self.sort_columns()
        for i in range(self.entry_starts[number], self.entry_starts[number + 1]):
            entry = self.entries[i]
            self.sums[entry.column] += times * entry.value
            self.touched[entry.column >> 6] |= 1ULL << (entry.column & 63)
        return 0

    cdef int close(self) except -1 nogil:
        cdef size_t block, column
        for block in range(self.touched.size()):
            while self.touched[block]:
                column = 64 * block + lowest_bit(self.touched[block])
                self.touched[block] &= self.touched[block] - 1
                if self.sums[column] != 0:
                    self.columns.push_back(column)
                    self.values.push_back(self.sums[column])
                self.sums[column] = 0
        self.starts.push_back(self.values.size())
        return 0

    def first(self):
        """The first row, by name."""
        return {self.vocabulary.word(self.names[self.columns[i]]): self.values[i] for i in range(self.starts[1])}

    def matrix(self):
        """The float64 values, int32 columns and int32 row starts as bytes, and the columns' names."""
        return (
            (<char*>self.values.data())[:8 * self.values.size()],
            (<char*>self.columns.data())[:4 * self.columns.size()],
            (<char*>self.starts.data())[:4 * self.starts.size()],
            [self.vocabulary.word(name) for name in self.names],
        )

    def fields(self):
        """Each row as `Name=value ...`, to six digits."""
        cdef string text
        cdef Spelling name
        cdef size_t row
        cdef int32_t i
        with nogil:
            for row in range(self.starts.size() - 1):
                for i in range(self.starts[row], self.starts[row + 1]):
                    if i > self.starts[row]:
                        text.push_back(c" ")
                    name = self.vocabulary.spelling(self.names[self.columns[i]])
                    text.append(name.text, name.size).push_back(c"=")
                    format_number(self.values[i], 6, &text)
                text.push_back(c"\n")
        return PyUnicode_DecodeUTF8(<char*>text.data(), text.size(), NULL).split("\n")[:self.starts.size() - 1]
