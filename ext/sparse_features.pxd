from libcpp.string cimport string

from smtfb._ext.rules cimport Rule, RuleTable
from smtfb._ext.vocabulary cimport Vocabulary


cdef int spell_sparse_features(
    int templates, RuleTable* table, const Rule* rule, Vocabulary vocabulary, string* names
) except -1 nogil
