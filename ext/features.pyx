"""Feature functions. What they can say about a rule alone is computed once, when the rule is made."""
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport M_LN10
from libcpp.string cimport string

from smtfb._ext.hashing cimport hash_text
from smtfb._ext.language_model cimport SENTENCE_END, UNKNOWN_WORD, LanguageModel, State
from smtfb._ext.rules cimport TAIL_PIECE, Rule, add_feature, begin_rule, target_of
from smtfb._ext.sparse_features cimport spell_sparse_features
from smtfb._ext.vocabulary cimport Spelling
from smtfb._ext.weights cimport Feature

from smtfb._ext.sparse_features import TEMPLATES
from smtfb.text.escapes import ARPA

FUNCTIONS = ("WordPenalty", "SourceWordPenalty", *TEMPLATES)


cdef uint64_t feature_key(str name, Vocabulary vocabulary) except? 0:
    """A feature's key. Its name goes into the vocabulary, where the key finds it again."""
    cdef Py_ssize_t size
    cdef const char* text = PyUnicode_AsUTF8AndSize(name, &size)
    vocabulary.intern(text, size)
    return hash_text(text, size)


cdef class FeatureFunctions:
    """The `functions` among FUNCTIONS, and for each language model the features NAME and NAME_OOV.

    The vocabulary receives the features' names. Rules may use the words of any of its descendants.
    """

    def __init__(self, Vocabulary vocabulary, language_models, functions):
        cdef LanguageModel model
        cdef vector[uint32_t] words
        cdef int32_t word, tail = -1, goal = vocabulary.add("Goal")
        cdef size_t i
        self.vocabulary, self.language_models = vocabulary, dict(language_models)
        names = []
        for function in functions:
            if function == "WordPenalty":
                self.word_penalty = feature_key(function, vocabulary)
            elif function == "SourceWordPenalty":
                self.source_word_penalty = feature_key(function, vocabulary)
            else:
                self.templates |= TEMPLATES[function]
                continue
            names.append(function)
        for name, model in self.language_models.items():
            names += [name, f"{name}_OOV"]
            self.models.push_back(
                ModelFeature(<void*>model, feature_key(name, vocabulary), feature_key(f"{name}_OOV", vocabulary))
            )
        self.names = tuple(names)

        self.model_words.resize(self.models.size())
        word = -1 - goal
        begin_rule(&self.goal, goal, &word, 1, &tail, 1)
        for i in range(self.models.size()):
            words.clear()
            for word in range(vocabulary.size()):
                words.push_back(self.model_word(i, word, vocabulary))
            self.model_words[i].swap(words)
            self.score_runs(&self.goal, vocabulary, i, True)

    cdef int finish(self, RuleTable* table, Vocabulary vocabulary) except -1 nogil:
        """Add the features and the pieces of the table's last rule."""
        cdef Rule* rule = &table.rules.back()
        cdef size_t i
        if self.word_penalty:
            add_feature(table, Feature(self.word_penalty, (rule.arity - rule.target_size) / M_LN10))
        if self.source_word_penalty:
            add_feature(table, Feature(self.source_word_penalty, (rule.arity - rule.source_size) / M_LN10))
        for i in range(self.models.size()):
            self.score_runs(table, vocabulary, i, False)
        if self.templates:
            self.add_sparse(table, vocabulary)
        return 0

    cdef int score_runs(self, RuleTable* table, Vocabulary vocabulary, size_t model, bint ends) except -1 nogil:
        cdef Rule* rule = &table.rules.back()
        cdef const int32_t* target = target_of(table, rule)
        cdef size_t first = table.pieces.size()
        cdef float score = 0
        cdef int i, unknown = 0
        cdef uint32_t word
        for i in range(rule.target_size + ends):
            if i < rule.target_size and target[i] < 0:
                table.pieces.push_back(State(TAIL_PIECE, -1 - target[i]))
                continue
            if i == 0 or target[i - 1] < 0:
                table.pieces.push_back(State(0, 0))
            word = self.model_word(model, target[i], vocabulary) if i < rule.target_size else <uint32_t>SENTENCE_END
            unknown += word == UNKNOWN_WORD
            (<LanguageModel>self.models[model].model).append(&table.pieces.back(), word, &score)
        rule.piece_count = table.pieces.size() - first
        add_feature(table, Feature(self.models[model].score_key, score))
        if unknown:
            add_feature(table, Feature(self.models[model].unknown_key, unknown))
        return 0

    cdef uint32_t model_word(self, size_t model, int32_t word, Vocabulary vocabulary) except? 0 nogil:
        if <size_t>word < self.model_words[model].size():
            return self.model_words[model][word]
        cdef Spelling spelling = vocabulary.spelling(word)
        cdef string escaped
        if spelling.size and spelling.text[spelling.size - 1] == c">":
            with gil:
                escaped = ARPA.escape(vocabulary.word(word)).encode()
            spelling = Spelling(escaped.data(), escaped.size())
        return (<LanguageModel>self.models[model].model).index(spelling)

    cdef int add_sparse(self, RuleTable* table, Vocabulary vocabulary) except -1 nogil:
        cdef string names
        cdef size_t start = 0, end
        names.reserve(256)
        spell_sparse_features(self.templates, table, &table.rules.back(), vocabulary, &names)
        while start < names.size():
            end = names.find(c"\n", start)
            add_feature(table, Feature(hash_text(names.data() + start, end - start), 1))
            start = end + 1
        return 0
