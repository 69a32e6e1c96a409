# What the search needs of a language model.
#
# A fragment of output is summed up in a State (Heafield et al. 2011), and its score counts its first words without
# their left context. `join` puts two fragments side by side, and returns the correction to the sum of their scores.
# A fragment that starts with `start` needs no further correction.
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport pair_key
from smtfb._ext.vocabulary cimport Spelling


cdef enum:
    UNKNOWN_WORD = 0
    SENTENCE_START = 1
    SENTENCE_END = 2
    CLOSED = 1 << 30
    MEMO_BITS = 14


cdef struct State:
    # The empty fragment is (0, 0). While `left` is not CLOSED it spells the whole fragment, and `right` equals it.
    uint32_t left   # the first words, as far as words before them could change their score; may carry CLOSED
    uint32_t right  # the last words, as far as they could change the score of words after them


cdef packed struct Joint:
    uint64_t key
    State state  # `left` holds if the first fragment was open, `right` if the second was
    float correction


cdef class LanguageModel:
    cdef State start

    cdef uint32_t index(self, Spelling word) except? 0 nogil
    cdef int append(self, State* state, uint32_t word, float* score) except -1 nogil
    cdef int look_up(self, State first, uint32_t second_left, Joint* joint) except -1 nogil
    cdef int begin_search(self, vector[Joint]* memo) except -1 nogil


cdef inline float bonus(size_t length) noexcept nogil:
    """Added to the score of a fragment's first words until those before them are known. In a good translation these
    make them likelier than a low order says; without it, pruning favours long rules over sequences of short ones."""
    return 0.6 if length == 1 else 0.2 if length == 2 else 0


cdef inline int join(LanguageModel model, Joint* memo, State* first, State second, float* score) except -1 nogil:
    """Append `second` to `first`, adding the correction to `score`. `memo` is the thread's own."""
    if first.left == 0:
        first[0] = second
        return 0
    cdef uint32_t closed = first.left & CLOSED
    cdef uint64_t key = pair_key(first.right | closed, second.left)
    cdef Joint* joint = memo + (key * 0x9E3779B97F4A7C15ULL >> (64 - MEMO_BITS))
    if joint.key != key:
        model.look_up(first[0], second.left, joint)
        joint.key = key
    score[0] += joint.correction
    first.left = first.left if closed else joint.state.left
    first.right = second.right if second.left & CLOSED else joint.state.right
    return 0
