"""Counts the n-grams of a text in lexicographic order, with one counting sort an order and no hashing.

If the occurrences of all n-grams are in order, a stable sort by the word before each puts the (n + 1)-grams in order.
"""
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport prefetch

import numpy as np

cdef enum:
    AHEAD = 16  # how many occurrences ahead the text is fetched


cdef struct Occurrence:
    int32_t position  # of its first word
    int32_t gram      # index among the distinct n-grams


cdef class NGramCounter:
    """The distinct n-grams of one order, at first 1, as parallel int32 arrays. Unigram i is word i.

    The text is a run of sentences, each of which starts with the word `begin`; no n-gram crosses two.
    """

    cdef const int32_t[::1] text
    cdef int32_t begin, size
    cdef vector[Occurrence] occurrences  # of the n-grams that do not start a sentence, sorted by n-gram
    cdef readonly object first_words, counts
    cdef readonly object prefixes, suffixes
    """Where each n-gram without its last, or first, word is among those of the order below. 0 for unigrams."""

    def __init__(self, const int32_t[::1] text, int32_t size, int32_t begin):
        """`size` exceeds every word id."""
        cdef int32_t position
        self.counts = np.bincount(text, minlength=size).astype(np.int32)
        if len(self.counts) != size or text.shape[0] == 0 or text[0] != begin:
            raise ValueError("the text must start with a sentence, and use only the given number of words")
        self.text, self.size, self.begin = text, size, begin
        self.first_words = np.arange(size, dtype=np.int32)
        self.prefixes = self.suffixes = np.zeros(size, np.int32)
        self.occurrences.resize(text.shape[0] - self.counts[begin])
        inside = np.where(self.first_words == begin, 0, self.counts)
        cdef int32_t[::1] free = (np.cumsum(inside) - inside).astype(np.int32)
        for position in range(text.shape[0]):
            if text[position] != begin:
                self.occurrences[free[text[position]]] = Occurrence(position, text[position])
                free[text[position]] += 1

    def advance(self):
        """Move to the next order. The arrays are new, so those of earlier orders stay valid."""
        cdef vector[size_t] ends
        with nogil:
            self.sort_by_previous_word(&ends)
        lower = self.first_words, self.suffixes, self.prefixes
        self.number(ends)
        self.prefixes = find_prefixes(self.first_words, self.suffixes, *lower)

    cdef int sort_by_previous_word(self, vector[size_t]* ends) except -1 nogil:
        """Grow each occurrence to the left; `gram` is now its suffix. `ends` gets where each word's run ends."""
        cdef size_t i, total = self.occurrences.size()
        cdef vector[int32_t] previous
        cdef vector[Occurrence] grown
        cdef Occurrence* place
        previous.resize(total)
        grown.resize(total)
        ends.assign(self.size + 1, 0)
        cdef size_t* free = ends.data()
        for i in range(total):
            if i + AHEAD < total:
                prefetch(&self.text[self.occurrences[i + AHEAD].position - 1])
            previous[i] = self.text[self.occurrences[i].position - 1]
            free[previous[i] + 1] += 1
        for i in range(<size_t>self.size):
            free[i + 1] += free[i]
        for i in range(total):
            place = &grown[free[previous[i]]]
            free[previous[i]] += 1
            place.position = self.occurrences[i].position - 1
            place.gram = self.occurrences[i].gram
        self.occurrences.swap(grown)
        return 0

    cdef int number(self, const vector[size_t]& ends) except -1:
        """Make each run of equal occurrences an n-gram, and drop those that can grow no further."""
        columns = [np.zeros(self.occurrences.size(), np.int32) for _ in range(3)]
        cdef int32_t[::1] first_words = columns[0], suffixes = columns[1], counts = columns[2]
        cdef int32_t word, suffix, gram = -1
        cdef size_t i = 0, kept = 0
        for word in range(self.size):
            suffix = -1
            while i < ends[word]:
                gram += self.occurrences[i].gram != suffix
                suffix = self.occurrences[i].gram
                first_words[gram], suffixes[gram] = word, suffix
                counts[gram] += 1
                self.occurrences[kept] = Occurrence(self.occurrences[i].position, gram)
                kept += word != self.begin
                i += 1
        self.occurrences.resize(kept)
        self.first_words, self.suffixes, self.counts = [column[:gram + 1] for column in columns]
        return 0


def find_prefixes(
    const int32_t[::1] first_words,
    const int32_t[::1] suffixes,
    const int32_t[::1] lower_first_words,
    const int32_t[::1] lower_suffixes,
    const int32_t[::1] lower_prefixes,
):
    """An n-gram's prefix is its first word and its suffix's prefix. Both orders are sorted, so one walk finds all."""
    found = np.empty(first_words.shape[0], np.int32)
    cdef int32_t[::1] prefixes = found
    cdef Py_ssize_t gram
    cdef uint32_t prefix = 0
    cdef int32_t middle
    for gram in range(first_words.shape[0]):
        middle = lower_prefixes[suffixes[gram]]
        while lower_first_words[prefix] != first_words[gram] or lower_suffixes[prefix] != middle:
            prefix += 1
        prefixes[gram] = prefix
    return found
