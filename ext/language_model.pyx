"""The interface of language models. language_model.pxd explains their states."""


cdef class LanguageModel:
    cdef uint32_t index(self, Spelling word) except? 0 nogil:
        """The model's id of a word in ARPA spelling, or UNKNOWN_WORD."""
        raise NotImplementedError

    cdef int append(self, State* state, uint32_t word, float* score) except -1 nogil:
        """Add a word to a fragment and its log10 probability to `score`. The state stays valid for ever."""
        raise NotImplementedError

    cdef int look_up(self, State first, uint32_t second_left, Joint* joint) except -1 nogil:
        """Work out a join that is not in the memo."""
        raise NotImplementedError

    cdef int begin_search(self, vector[Joint]* memo) except -1 nogil:
        memo.resize(1 << MEMO_BITS)
        return 0
