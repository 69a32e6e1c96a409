"""The sparse features of Simianer et al. (2012), under the names that cdec gives them, so that weights carry over."""
from libc.stdint cimport int32_t
from libcpp.string cimport to_string

from smtfb._ext.rules cimport MAX_ARITY, source_of, target_of
from smtfb._ext.vocabulary cimport Spelling

cdef enum:
    IDENTITY = 1
    SOURCE_BIGRAMS = 2
    TARGET_BIGRAMS = 4
    SHAPE = 8

TEMPLATES = {
    "RuleIdentityFeatures": IDENTITY,
    "RuleSourceBigramFeatures": SOURCE_BIGRAMS,
    "RuleTargetBigramFeatures": TARGET_BIGRAMS,
    "RuleShape": SHAPE,
}
PREFIXES = ("R:", "RBS:", "RBT:", "Shape_")


cdef int spell_sparse_features(
    int templates, RuleTable* table, const Rule* rule, Vocabulary vocabulary, string* names
) except -1 nogil:
    """Append the name of each feature that fires, and a newline."""
    cdef const int32_t* source = source_of(table, rule)
    cdef const int32_t* target = target_of(table, rule)
    if templates & IDENTITY:
        spell_identity(rule, source, target, vocabulary, names)
    if templates & SOURCE_BIGRAMS:
        spell_bigrams(b"RBS:", source, rule.source_size, NULL, vocabulary, names)
    if templates & TARGET_BIGRAMS:
        spell_target_bigrams(rule, source, target, vocabulary, names)
    if templates & SHAPE:
        names.append(b"Shape_S")
        spell_shape(source, rule.source_size, names)
        names.append(b"_T")
        spell_shape(target, rule.target_size, names)
        names.push_back(b"\n")
    return 0


cdef int spell_word(int32_t symbol, Vocabulary vocabulary, string* names) except -1 nogil:
    """A word or a label, with `_` for the characters that part features from values."""
    cdef Spelling word = vocabulary.spelling(symbol if symbol >= 0 else -1 - symbol)
    cdef size_t i
    for i in range(word.size):
        names.push_back(c"_" if word.text[i] == c"=" or word.text[i] == c";" else word.text[i])
    return 0


cdef int spell_identity(
    const Rule* rule, const int32_t* source, const int32_t* target, Vocabulary vocabulary, string* names
) except -1 nogil:
    cdef int i
    names.append(b"R:")
    spell_word(rule.label, vocabulary, names)
    for i in range(rule.source_size):
        names.push_back(c"_" if i else c":")
        if source[i] < 0:
            names.push_back(c"N")
        spell_word(source[i], vocabulary, names)
    names.push_back(c":")
    for i in range(rule.target_size):
        if i:
            names.push_back(c"_")
        if target[i] < 0:
            names.push_back(c"N")
            names.append(to_string(-target[i]))
        else:
            spell_word(target[i], vocabulary, names)
    names.push_back(b"\n")
    return 0


cdef int spell_target_bigrams(
    const Rule* rule, const int32_t* source, const int32_t* target, Vocabulary vocabulary, string* names
) except -1 nogil:
    cdef int32_t labels[MAX_ARITY]
    cdef int i, arity = 0
    for i in range(rule.source_size):
        if source[i] < 0:
            labels[arity] = source[i]
            arity += 1
    return spell_bigrams(b"RBT:", target, rule.target_size, labels, vocabulary, names)


cdef int spell_bigrams(
    const char* prefix, const int32_t* symbols, int size, const int32_t* labels, Vocabulary vocabulary, string* names
) except -1 nogil:
    """With `labels`, a non-terminal is spelt as its label and its number."""
    cdef int first, i
    for first in range(-1, size):
        names.append(prefix)
        for i in range(first, first + 2):
            if i < 0:
                names.append(b"<r>")
            elif i == size:
                names.append(b"</r>")
            elif symbols[i] < 0 and labels != NULL:
                spell_word(labels[-1 - symbols[i]], vocabulary, names)
                names.append(to_string(-symbols[i]))
            else:
                spell_word(symbols[i], vocabulary, names)
            names.push_back(c"_" if i == first else c"\n")
    return 0


cdef int spell_shape(const int32_t* symbols, int size, string* names) except -1 nogil:
    """One digit for each of: words, a non-terminal, words, a non-terminal, words, and so on if there are more."""
    cdef size_t start = names.size()
    cdef int i = 0
    while i < size:
        names.push_back(c"1" if symbols[i] >= 0 else c"0")
        while i < size and symbols[i] >= 0:
            i += 1
        if i < size:
            names.push_back(c"1")
            i += 1
    while names.size() < start + 5:
        names.push_back(c"0")
    return 0
