"""Writes grammars in cdec's text form."""
cimport cython
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy
from libcpp.string cimport string, to_string
from libcpp.vector cimport vector

from smtfb._ext.decimals cimport format_number
from smtfb._ext.grammar cimport Grammar
from smtfb._ext.hashing cimport mix
from smtfb._ext.rules cimport MAX_ARITY, Rule, RuleGroup, first_rule, source_of, target_of
from smtfb._ext.vocabulary cimport Spelling, Vocabulary
from smtfb._ext.weights cimport Feature

from smtfb.text.escapes import GRAMMAR

cdef enum:
    REMEMBERED = 4096


@cython.final
cdef class GrammarWriter:
    """For one thread."""

    cdef Vocabulary vocabulary
    cdef string text, head
    cdef int32_t labels[MAX_ARITY]  # of the source side in hand
    cdef vector[Feature] features   # recently written ones, which most rules repeat, and their text
    cdef vector[string] spelt

    def __init__(self):
        self.features.resize(REMEMBERED)
        self.spelt.resize(REMEMBERED)

    def format(self, Grammar grammar):
        cdef size_t i
        self.vocabulary = grammar.vocabulary
        with nogil:
            self.text.clear()
            for i in range(grammar.groups.size()):
                self.write_group(&grammar.groups[i])
        return <bytes>self.text

    cdef int write_group(self, const RuleGroup* group) except -1 nogil:
        cdef const Rule* rule = first_rule(group)
        cdef int32_t number, symbol, arity = 0
        cdef size_t i
        self.head.assign(b"[")
        append_spelling(self.vocabulary.spelling(rule.label), &self.head)
        self.head.append(b"] |||")
        for symbol in source_of(group.table, rule)[:rule.source_size]:
            if symbol < 0:
                self.labels[arity] = -1 - symbol
                arity += 1
            self.write_symbol(symbol if symbol >= 0 else -arity, &self.head)
        self.head.append(b" |||")
        for number in range(group.begin, group.end):
            rule = &group.table.rules[number]
            self.text.append(self.head)
            for symbol in target_of(group.table, rule)[:rule.target_size]:
                self.write_symbol(symbol, &self.text)
            self.text.append(b" |||", 4)
            for i in range(rule.feature_count):
                self.write_feature(group.table.features[rule.features + i])
            self.text.push_back(c"\n")
        return 0

    cdef inline int write_symbol(self, int32_t symbol, string* text) except -1 nogil:
        cdef Spelling word = self.vocabulary.spelling(symbol if symbol >= 0 else self.labels[-1 - symbol])
        text.push_back(c" ")
        if symbol < 0:
            text.push_back(c"[")
            append_spelling(word, text)
            text.push_back(c",")
            text.append(to_string(-symbol))
            text.push_back(c"]")
        elif word.text[word.size - 1] == c"]" or word.text[word.size - 1] == c"|":
            with gil:
                text.append(<string>GRAMMAR.escape(self.vocabulary.word(symbol)).encode())
        else:
            append_spelling(word, text)
        return 0

    cdef inline int write_feature(self, Feature feature) except -1 nogil:
        cdef float value = feature.value
        cdef uint32_t bits
        memcpy(&bits, &value, 4)
        cdef size_t slot = mix(feature.key + bits) % REMEMBERED
        if self.features[slot].key != feature.key or self.features[slot].value != value:
            self.spelt[slot].assign(b" ", 1)
            append_spelling(self.vocabulary.spelling(self.vocabulary.find_hash(feature.key)), &self.spelt[slot])
            self.spelt[slot].push_back(c"=")
            format_number(value, 7, &self.spelt[slot])
            self.features[slot] = feature
        self.text.append(self.spelt[slot])
        return 0


cdef inline int append_spelling(Spelling word, string* text) except -1 nogil:
    text.append(word.text, word.size)
    return 0
