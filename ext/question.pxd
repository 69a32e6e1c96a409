from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.vocabulary cimport Vocabulary


cdef packed struct Association:
    # What the training pairs say of a word and a fragment.
    int32_t fragment
    float given_word      # the share of the word's occurrences that are aligned to the fragment
    float given_fragment  # the share of the fragment's occurrences that are aligned to the word
    float cover           # the share of their meetings in which they are aligned
    float lift            # p(word | fragment) / p(word)
    float likeness        # how much of the fragment's own spelling the word makes up


cdef struct Link:
    int32_t position
    Association association


cdef struct QuestionWord:
    int32_t spelling  # a word of the vocabulary
    uint64_t stem
    uint64_t masked   # the stem, or a placeholder inside a likely name
    float content     # how far a parse is expected to account for it
    float in_name     # the probability that it is part of a name


cdef struct Cue:
    uint64_t atom
    int32_t position
    float value


cdef struct Mention:
    # Words start..end, which a fragment may copy as `text`.
    int32_t start
    int32_t end
    int32_t kinds
    int32_t text
    uint64_t atom
    int32_t scores_begin  # its features are Question.mention_cues[scores_begin:cues_begin]; the cues that are paired
    int32_t cues_begin    # with a fragment follow them
    int32_t cues_end


cdef class Question:
    cdef readonly Vocabulary vocabulary
    cdef vector[QuestionWord] words
    cdef vector[Cue] cues
    cdef vector[Mention] mentions
    cdef vector[Cue] mention_cues
    cdef vector[Link] links           # in order of fragment, then position
    cdef vector[int32_t] link_starts  # by fragment

    cdef int add_links(self, const int32_t[::1] starts, const Association[::1] table, list rows, size_t count) except -1
