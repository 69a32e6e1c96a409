"""Reads grammars in cdec's text form: `[X] ||| das [X,1] ||| the [X,1] ||| Name=0.5 ... ||| alignment`."""
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memchr, memcmp
from libcpp.string cimport string, to_string
from libcpp.vector cimport vector

from smtfb._ext.grammar cimport Grammar
from smtfb._ext.hashing cimport hash_text
from smtfb._ext.decimals cimport read_number
from smtfb._ext.rules cimport MAX_ARITY, MAX_RULE_FEATURES, MAX_SYMBOLS, RuleTable, add_feature, begin_rule
from smtfb._ext.vocabulary cimport Spelling, Vocabulary
from smtfb._ext.weights cimport Feature

from smtfb.text.escapes import GRAMMAR


cdef class GrammarReader:
    """Feed it a file's bytes in blocks of whole lines, then call `close`. A ValueError is about line `line`."""

    cdef Grammar grammar
    cdef Vocabulary vocabulary
    cdef RuleTable table
    cdef readonly size_t line
    cdef const char* cursor
    cdef const char* line_end
    cdef vector[int32_t] source, target
    cdef vector[int32_t] indexes  # of the source side's non-terminals, as written
    cdef vector[string] names     # of the features at each place in the last rule, which most rules repeat
    cdef vector[uint64_t] keys

    def __init__(self, Grammar grammar):
        self.grammar, self.vocabulary = grammar, grammar.vocabulary

    def feed(self, bytes block):
        cdef const char* end = <const char*>block + len(block)
        self.cursor = block
        with nogil:
            while self.cursor < end:
                self.line += 1
                self.line_end = <const char*>memchr(self.cursor, c"\n", end - self.cursor)
                if self.line_end == NULL:
                    self.line_end = end
                self.read_rule()
                self.cursor = self.line_end + 1

    def close(self):
        with nogil:
            self.grammar.add_table(&self.table)

    cdef inline bint next_token(self, Spelling* token) noexcept nogil:
        """False at the end of the field or the line."""
        cdef const char* here = self.cursor
        while here < self.line_end and (here[0] == c" " or here[0] == c"\t" or here[0] == c"\r"):
            here += 1
        token.text = here
        while here < self.line_end and here[0] != c" " and here[0] != c"\t" and here[0] != c"\r":
            here += 1
        token.size = here - token.text
        self.cursor = here
        return token.size > 0 and not (token.size == 3 and memcmp(token.text, b"|||", 3) == 0)

    cdef int read_rule(self) except -1 nogil:
        cdef Spelling token, label
        if not self.next_token(&label) and label.size == 0:
            return 0
        if not bracketed(label) or self.next_token(&token) or token.size == 0:
            raise ValueError("a rule looks like `[X] ||| source ||| target ||| Name=value`")
        self.read_source()
        self.read_target()
        if self.source.size() > MAX_SYMBOLS or self.target.size() > MAX_SYMBOLS:
            raise ValueError("a side of a rule may have at most 1,000 symbols")
        begin_rule(
            &self.table, self.vocabulary.intern(label.text + 1, label.size - 2),
            self.source.data(), self.source.size(), self.target.data(), self.target.size()
        )
        while self.next_token(&token):
            self.read_feature(token)
        return self.grammar.functions.finish(&self.table, self.vocabulary)

    cdef int read_source(self) except -1 nogil:
        cdef Spelling token, label
        cdef int32_t index
        self.source.clear()
        self.indexes.clear()
        while self.next_token(&token):
            index = split_non_terminal(token, &label)
            if index < 0 or label.size == 0:
                self.source.push_back(self.intern_word(token))
            else:
                self.source.push_back(-1 - self.vocabulary.intern(label.text, label.size))
                self.indexes.push_back(index if index else self.indexes.size() + 1)
        if self.source.empty() or token.size == 0:
            raise ValueError("a rule needs a source side, then `|||` and a target side")
        if self.indexes.size() > MAX_ARITY:
            raise ValueError("a rule may have at most 64 non-terminals")
        return 0

    cdef int read_target(self) except -1 nogil:
        cdef Spelling token, label
        cdef int32_t index
        cdef size_t tail, used = 0
        self.target.clear()
        while self.next_token(&token):
            index = split_non_terminal(token, &label)
            if index <= 0:
                self.target.push_back(self.intern_word(token))
                continue
            tail = 0
            while tail < self.indexes.size() and self.indexes[tail] != index:
                tail += 1
            used += 1
            if tail == self.indexes.size():
                used = MAX_ARITY + 1
                break
            self.indexes[tail] = 0
            self.target.push_back(-1 - <int32_t>tail)
        if used != self.indexes.size():
            raise ValueError("the target side must use each non-terminal of the source side once, as [1] or [X,1]")
        return 0

    cdef int32_t intern_word(self, Spelling token) except -1 nogil:
        if token.text[0] != c"\\":
            return self.vocabulary.intern(token.text, token.size)
        with gil:
            return self.vocabulary.add(GRAMMAR.unescape(token.text[:token.size].decode()))

    cdef int read_feature(self, Spelling token) except -1 nogil:
        cdef size_t place = self.table.rules.back().feature_count
        cdef size_t size = token.size
        cdef string unnamed
        cdef Spelling name
        if place >= MAX_RULE_FEATURES:
            raise ValueError("a rule may have at most 50,000 features")
        while size and token.text[size - 1] != c"=":
            size -= 1
        if size > 1:
            name = Spelling(token.text, size - 1)
        else:
            unnamed.append(b"PhraseModel_").append(to_string(place))
            name = Spelling(unnamed.data(), unnamed.size())
        if place == self.names.size():
            self.names.resize(place + 1)
            self.keys.push_back(0)
        if self.names[place].size() != name.size or memcmp(self.names[place].data(), name.text, name.size):
            self.names[place].assign(name.text, name.size)
            self.keys[place] = hash_text(name.text, name.size)
            self.vocabulary.intern(name.text, name.size)
        return add_feature(&self.table, Feature(self.keys[place], read_number(token.text + size, token.size - size)))


cdef inline bint bracketed(Spelling token) noexcept nogil:
    return token.size > 2 and token.text[0] == c"[" and token.text[token.size - 1] == c"]"


cdef int32_t split_non_terminal(Spelling token, Spelling* label) noexcept nogil:
    """The index in `[X,2]` or `[2]`, 0 for `[X]`, and -1 for a word."""
    if not bracketed(token):
        return -1
    cdef size_t start = token.size - 1
    cdef int32_t index = 0, unit = 1
    while c"0" <= token.text[start - 1] <= c"9" and unit <= 100:
        start -= 1
        index += unit * (token.text[start] - c"0")
        unit *= 10
    if index and (start == 1 or token.text[start - 1] == c","):
        label[0] = Spelling(token.text + 1, max(start, <size_t>2) - 2)
        return index
    label[0] = Spelling(token.text + 1, token.size - 2)
    return 0
