"""Feature functions written in Python. A decoder without any uses the base class, and pays nothing for them."""
from libc.stdint cimport int32_t

from smtfb._ext.features cimport FeatureFunctions, feature_key
from smtfb._ext.rules cimport Rule, RuleTable, add_feature, source_of, target_of
from smtfb._ext.vocabulary cimport Vocabulary
from smtfb._ext.weights cimport Feature


cdef class CustomFunctions(FeatureFunctions):
    """Adds to each rule what `values(source, target)` returns: pairs of a name among `names` and a number.

    A side is a tuple of words and gaps. Gaps are numbered from 0, in the order of the source side.
    """

    cdef object values
    cdef dict keys

    def __init__(self, Vocabulary vocabulary, language_models, functions, names, values):
        self.keys, self.values = {name: feature_key(name, vocabulary) for name in names}, values
        super().__init__(vocabulary, language_models, functions)
        self.names += tuple(names)

    cdef int finish(self, RuleTable* table, Vocabulary vocabulary) except -1 nogil:
        with gil:
            self.add_values(table, vocabulary)
        return FeatureFunctions.finish(self, table, vocabulary)

    cdef int add_values(self, RuleTable* table, Vocabulary vocabulary) except -1:
        cdef const Rule* rule = &table.rules.back()
        cdef int32_t symbol, gaps = 0
        source, target = [], []
        for symbol in source_of(table, rule)[:rule.source_size]:
            source.append(vocabulary.word(symbol) if symbol >= 0 else gaps)
            gaps += symbol < 0
        for symbol in target_of(table, rule)[:rule.target_size]:
            target.append(vocabulary.word(symbol) if symbol >= 0 else -1 - symbol)
        for name, value in self.values(tuple(source), tuple(target)):
            add_feature(table, Feature(self.keys[name], value))
        return 0
