from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.rules cimport RuleTable
from smtfb._ext.vocabulary cimport Vocabulary


cdef struct ModelFeature:
    void* model  # a LanguageModel, kept alive by FeatureFunctions.language_models
    uint64_t score_key
    uint64_t unknown_key


cdef class FeatureFunctions:
    cdef readonly Vocabulary vocabulary
    cdef readonly dict language_models
    cdef readonly tuple names
    cdef vector[ModelFeature] models
    cdef vector[vector[uint32_t]] model_words  # for each model, its id of each word of `vocabulary`
    cdef uint64_t word_penalty, source_word_penalty  # keys; 0 if off
    cdef int templates
    cdef RuleTable goal  # its one rule tops every derivation, and scores the end of the sentence

    cdef int finish(self, RuleTable* table, Vocabulary vocabulary) except -1 nogil
    cdef int score_runs(self, RuleTable* table, Vocabulary vocabulary, size_t model, bint ends) except -1 nogil
    cdef uint32_t model_word(self, size_t model, int32_t word, Vocabulary vocabulary) except? 0 nogil
    cdef int add_sparse(self, RuleTable* table, Vocabulary vocabulary) except -1 nogil


cdef uint64_t feature_key(str name, Vocabulary vocabulary) except? 0
