"""A back-off n-gram model as one array, which is mapped from disk.

Entry 0 is the empty context, entry 1 + w is the unigram w, and the rest is a hash table keyed by an n-gram's prefix
entry and last word. Every prefix and suffix of an entry is an entry too, so one number stands for a whole context.

A mapped table may be damaged anywhere, so each link, word and score is checked as it is read.
"""
import numpy as np

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from smtfb._ext.hashing cimport hash_text, pair_key
from smtfb._ext.language_model cimport CLOSED, SENTENCE_START, UNKNOWN_WORD, Joint, LanguageModel, State, bonus
from smtfb._ext.vocabulary cimport Spelling, Vocabulary

from smtfb.storage.arrays import damaged_array

cdef enum:
    WORD_BITS = 26
    WORD_MASK = (1 << WORD_BITS) - 1
    EXTENDS_LEFT = 1 << WORD_BITS   # it is the suffix of a longer entry
    EXTENDS_RIGHT = 2 << WORD_BITS  # it is the prefix of a longer entry, or has a back-off weight
    LENGTH_SHIFT = WORD_BITS + 2
    MAX_LENGTH = 15

MAX_WORDS = WORD_MASK
MAX_ENTRIES = CLOSED - 1
cdef double LOAD = 0.65
cdef float LARGEST_SCORE = 1e32  # above all that an ARPA file can give a word; a rule's sum of such is still finite


cdef struct Entry:
    uint32_t prefix
    uint32_t packed_word  # the last word, the two flags and the length; 0 in a free slot
    uint32_t suffix
    float log_prob
    float backoff


cdef inline uint32_t length_of(const Entry* entry) noexcept nogil:
    return entry.packed_word >> LENGTH_SHIFT


cdef inline float estimate_of(const Entry* entry) noexcept nogil:
    return entry.log_prob + bonus(length_of(entry))


@cython.final
cdef class NGramTable(LanguageModel):
    cdef readonly Vocabulary vocabulary
    cdef readonly object array
    cdef Entry* entries
    cdef uint32_t hashed, size  # the hash table is entries[hashed:size]
    cdef size_t room            # while building: how many more n-grams fit

    def __init__(self, Vocabulary vocabulary, array):
        cdef const uint8_t[:, ::1] view = array
        if view.shape[1] != sizeof(Entry) or not 3 <= len(vocabulary) < view.shape[0] - 1 < MAX_ENTRIES:
            raise damaged_array(array)
        self.vocabulary, self.array = vocabulary, array
        self.entries = <Entry*>&view[0, 0]
        self.hashed, self.size = 1 + len(vocabulary), view.shape[0]
        self.start = State(CLOSED, self.shortest_context(self.entries + 1 + SENTENCE_START))

    @staticmethod
    def build(ngrams):
        """The table of an `NGrams`. How many prefixes and suffixes a pruned model lacks shows only on the way."""
        cdef NGramTable table
        slots = int(sum([len(grams) for grams in ngrams.grams[1:]]) / LOAD) + 16
        while 1 + len(ngrams.vocabulary) + slots <= MAX_ENTRIES and len(ngrams.vocabulary) <= MAX_WORDS:
            array = np.zeros((1 + len(ngrams.vocabulary) + slots, sizeof(Entry)), np.uint8)
            table = NGramTable(ngrams.vocabulary, array)
            table.room = int(0.8 * slots)
            for grams, log_probs, backoffs in zip(ngrams.grams, ngrams.log_probs, ngrams.backoffs):
                table.fill(grams, log_probs, backoffs, grams.shape[1] < len(ngrams.grams))
            if table.room:
                return NGramTable(ngrams.vocabulary, array)
            slots *= 2
        raise OverflowError(f"more than {MAX_WORDS:,} words or {int(LOAD * MAX_ENTRIES):,} n-grams")

    cdef fill(self, const int32_t[:, ::1] grams, const float[::1] log_probs, const float[::1] backoffs, bint context):
        cdef Py_ssize_t i, j
        cdef uint32_t found
        cdef Entry* entry
        with nogil:
            for i in range(grams.shape[0]):
                found = 0
                for j in range(grams.shape[1]):
                    found = self.insert(found, grams[i, j])
                    if self.room == 0:
                        break
                if self.room == 0:
                    break
                entry = self.entries + found
                entry.log_prob = max(log_probs[i], -100)
                if context and backoffs[i] != 0:
                    entry.backoff = max(backoffs[i], -100)
                    entry.packed_word |= EXTENDS_RIGHT

    cdef int32_t insert(self, uint32_t prefix, uint32_t word) except -1 nogil:
        """Find or make an entry. A new one scores as backing off would, so it changes no probability."""
        cdef Entry* before = self.entries + prefix
        cdef Entry* entry = self.slot(prefix, word)
        cdef uint32_t suffix = 0
        if entry.packed_word:
            return entry - self.entries
        if prefix:
            suffix = self.insert(before.suffix, word)
            if self.room == 0:
                return 0
            self.room -= 1
            entry = self.slot(prefix, word)
            before.packed_word |= EXTENDS_RIGHT
            self.entries[suffix].packed_word |= EXTENDS_LEFT
        entry.prefix, entry.suffix = prefix, suffix
        entry.packed_word = word | (length_of(before) + 1) << LENGTH_SHIFT
        entry.log_prob = before.backoff + self.entries[suffix].log_prob
        return entry - self.entries

    cdef int fail(self) except -1 nogil:
        with gil:
            raise damaged_array(self.array)

    cdef inline Entry* slot(self, uint32_t prefix, uint32_t word) except NULL nogil:
        """The n-gram's entry, or the free slot where it would be."""
        if prefix == 0:
            return self.entries + 1 + word
        cdef uint64_t scattered = pair_key(word, prefix) * 0x9E3779B97F4A7C15ULL >> 32
        cdef Entry* entry = self.entries + self.hashed + (scattered * (self.size - self.hashed) >> 32)
        cdef bint wrapped = False
        while entry.packed_word and (entry.prefix != prefix or entry.packed_word & WORD_MASK != word):
            entry += 1
            if entry == self.entries + self.size:
                if wrapped:
                    self.fail()
                entry, wrapped = self.entries + self.hashed, True
        return entry

    cdef inline const Entry* shorter(self, const Entry* entry, uint32_t link) except NULL nogil:
        """Follow an entry's prefix or suffix. That it is shorter is what ends every loop over such links."""
        if link >= self.size or length_of(self.entries + link) >= length_of(entry):
            self.fail()
        return self.entries + link

    cdef inline int32_t shortest_context(self, const Entry* entry) except -1 nogil:
        while length_of(entry) and not entry.packed_word & EXTENDS_RIGHT:
            entry = self.shorter(entry, entry.suffix)
        return entry - self.entries

    cdef inline int step(self, State* state, uint32_t word, float* total) except -1 nogil:
        cdef const Entry* context = self.entries + state.right
        cdef const Entry* entry = self.slot(state.right, word)
        cdef float score = 0
        if not state.left & CLOSED and entry.packed_word & EXTENDS_LEFT:
            state.left = state.right = entry - self.entries
            return self.add(estimate_of(entry), total)
        while not entry.packed_word:
            score += context.backoff
            context = self.shorter(context, context.suffix)
            entry = self.slot(context - self.entries, word)
        state.left |= CLOSED
        state.right = self.shortest_context(entry)
        return self.add(score + entry.log_prob, total)

    cdef inline int add(self, float score, float* total) except -1 nogil:
        total[0] += score
        return 0 if fabs(score) <= LARGEST_SCORE else self.fail()

    cdef uint32_t index(self, Spelling word) except? 0 nogil:
        return max(self.vocabulary.find_hash(hash_text(word.text, word.size)), <int32_t>UNKNOWN_WORD)

    cdef int append(self, State* state, uint32_t word, float* score) except -1 nogil:
        return self.step(state, word, score)

    cdef int look_up(self, State first, uint32_t second_left, Joint* joint) except -1 nogil:
        cdef uint32_t words[MAX_LENGTH]
        cdef const Entry* entry = self.entries + (second_left & (CLOSED - 1))
        cdef uint32_t i, length = length_of(entry)
        cdef float correction = 0
        for i in range(length):
            words[length - 1 - i] = entry.packed_word & WORD_MASK
            if words[length - 1 - i] + 1 >= self.hashed:
                self.fail()
            self.add(-estimate_of(entry), &correction)
            entry = self.shorter(entry, entry.prefix)
        for i in range(length):
            self.step(&first, words[i], &correction)
        if second_left & CLOSED:
            # The next word matches no n-gram that reaches into the first fragment, so it backs off from them all.
            entry = self.entries + first.right
            while length_of(entry) > length:
                self.add(entry.backoff, &correction)
                entry = self.shorter(entry, entry.suffix)
            first.left |= CLOSED
        joint.state = first
        joint.correction = correction
        return 0
