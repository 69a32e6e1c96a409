from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector


cdef enum:
    GAP = -1       # in a pattern
    BOUNDARY = -1  # in CorpusIndex.words: between sentences, and MARGIN times at both ends
    MARGIN = 64
    UNALIGNED = 255
    SHARED_CODES = 192
    WINDOW = 512   # tokens from a sentence's start: more than a Token's one-byte numbers and a rule's span can reach


cdef struct Token:
    int32_t value  # of a source token: where its target sentence starts; of a target token: its word
    uint8_t low    # its links reach positions low..high of the other side; UNALIGNED and 0 if it has none
    uint8_t high
    uint8_t position
    uint8_t length  # of its sentence


cdef cppclass Side:
    # The tokens of one side of the corpus. Read a sentence through `sentence_at`.
    const Token* tokens
    size_t size
    size_t tail_start
    vector[Token] tail  # a copy of the tokens from `tail_start`, and WINDOW more


cdef struct Match:
    # An occurrence of a pattern of up to three runs of words.
    int32_t start
    uint8_t second  # where the second and third run start, from `start`
    uint8_t third
    uint8_t size


cdef cppclass Occurrences:
    # Those of a pattern without gaps are suffixes[low:high]; those of any other are listed.
    int32_t low
    int32_t high
    vector[Match] listed
    float thinning  # how many occurrences each stands for; above 1 if only a part of the corpus was searched


cdef class CorpusIndex:
    cdef readonly object arrays
    cdef const int32_t* words        # the source side
    cdef size_t size                 # of `words`
    cdef Side sources                # beside `words`
    cdef Side targets
    cdef const int32_t* suffixes     # the positions of the words, in order of what follows them
    cdef const int32_t* word_starts  # by word: where its suffixes start
    cdef const int32_t* sentence_starts
    cdef int32_t word_count
    cdef readonly int32_t sentence_count
    cdef const uint8_t* sketch       # the code of each of `words`, so that scans compare eight at once; 0 for BOUNDARY
    cdef const uint8_t* codes        # by word; those from SHARED_CODES up stand for more than one

    cdef int narrow(self, Occurrences* found, int32_t depth, int32_t word) except -1 nogil
    cdef int choose(
        self, const Occurrences* occurrences, int32_t size, size_t limit, vector[Match]* chosen
    ) except -1 nogil
    cdef int extend_right(
        self, const vector[Match]* around, const int32_t* pattern, int32_t size, int32_t span, vector[Match]* found
    ) except -1 nogil
    cdef int extend_left(
        self, const vector[Match]* around, const int32_t* pattern, int32_t size, int32_t span, vector[Match]* found
    ) except -1 nogil


cdef inline const Token* sentence_at(const Side* side, size_t start) noexcept nogil:
    """WINDOW tokens that can all be read, however damaged they are; NULL if `start` is outside the corpus."""
    if start < side.tail_start:
        return side.tokens + start
    return side.tail.const_data() + (start - side.tail_start) if start <= side.size else NULL


cdef inline size_t count_of(const Occurrences* occurrences) noexcept nogil:
    return occurrences.high - occurrences.low + occurrences.listed.size()
