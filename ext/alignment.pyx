"""The E-step of alignment by agreement (Liang et al. 2006): a link counts as far as both directions believe in it."""
cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap, map_setdefault, pair_key
from smtfb._ext.jump_model cimport JUMPS, LONGEST, Chain, independent_posteriors, markov_posteriors, resize_chain
from smtfb._ext.translation_table cimport TranslationTable, Sentence

import numpy as np

JUMP_WIDTHS = np.arange(-LONGEST, LONGEST + 1)


cdef struct Link:
    int32_t source, target  # words
    float count


cdef class Expectations:
    """What one batch of pairs adds to the counts."""

    cdef vector[Link] links
    cdef float[:, ::1] uses  # for each direction, as `markov_posteriors` leaves them
    cdef readonly object jumps
    """For each direction and each of JUMP_WIDTHS, the expected count."""

    def __cinit__(self):
        self.uses = np.zeros((2, JUMPS), np.float32)


cdef class PairCounts:
    """Sums the expected links between classes of words. Add batches in order, and threads change no result."""

    cdef const int32_t[::1] classes
    cdef IndexMap indices
    cdef vector[int32_t] sources, targets
    cdef vector[double] counts

    def __init__(self, const int32_t[::1] classes):
        self.classes = classes

    def add(self, Expectations batch not None):
        cdef Link link
        cdef int32_t source, target
        cdef size_t index
        with nogil:
            for link in batch.links:
                source, target = self.classes[link.source], self.classes[link.target]
                index = map_setdefault(&self.indices, pair_key(source, target), self.counts.size())
                if index == self.counts.size():
                    self.sources.push_back(source)
                    self.targets.push_back(target)
                    self.counts.push_back(0)
                self.counts[index] += link.count

    def columns(self):
        """The source class, target class and count of each pair."""
        cdef size_t i, size = self.counts.size()
        arrays = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
        cdef int32_t[::1] sources = arrays[0], targets = arrays[1]
        cdef float[::1] counts = arrays[2]
        for i in range(size):
            sources[i], targets[i], counts[i] = self.sources[i], self.targets[i], self.counts[i]
        return arrays


cdef struct Pair:
    Sentence sides[2]
    Chain chains[2]


@cython.final
cdef class Model:
    """Both directions under fixed parameters, over corpora with no sentence above 250 words. Threads may share it."""

    cdef const int32_t[::1] source_words, target_words
    cdef const int64_t[::1] source_starts, target_starts
    cdef TranslationTable table
    cdef const float[:, ::1] nulls, jumps, mirrored
    cdef bint markov

    def __init__(self, source, target, TranslationTable table not None, nulls, jumps):
        """`nulls` is by side and word, and `jumps` by direction and JUMP_WIDTHS. Without jumps this is Model 1."""
        self.source_words, self.source_starts = source.words, source.starts
        self.target_words, self.target_starts = target.words, target.starts
        self.table, self.nulls = table, nulls
        self.markov = jumps is not None
        if self.markov:
            self.jumps, self.mirrored = jumps, jumps[:, ::-1].copy()

    def expect(self, Py_ssize_t first, Py_ssize_t last, float least, bint geometric):
        """A link's count is the product of its two posteriors, or their geometric mean, if that is above `least`."""
        cdef Expectations batch = Expectations()
        cdef Pair pair
        cdef Py_ssize_t index
        with nogil:
            for index in range(first, last):
                if self.infer(&pair, index, &batch.uses[0, 0]):
                    collect_links(&pair, least, geometric, &batch.links)
        batch.jumps = np.asarray(batch.uses)[:, ::-1] * (np.asarray(self.jumps) if self.markov else 0)
        return batch

    def decode(self, Py_ssize_t first, Py_ssize_t last, float least, uint8_t[::1] reverse, uint8_t[::1] forward):
        """Note each source word's best link in `reverse`, and each target word's in `forward`.

        Links are ranked by their mean posterior. A word with none above `least` is left as it is.
        """
        cdef Expectations unused = Expectations()
        cdef Pair pair
        cdef Py_ssize_t index
        with nogil:
            for index in range(first, last):
                if self.infer(&pair, index, &unused.uses[0, 0]):
                    note_best_links(&pair.chains[0], &pair.chains[1], least, &reverse[self.source_starts[index]])
                    note_best_links(&pair.chains[1], &pair.chains[0], least, &forward[self.target_starts[index]])

    cdef int infer(self, Pair* pair, Py_ssize_t index, float* uses) except -1 nogil:
        """Compute a pair's posteriors. False if it has an empty side."""
        cdef int side, word
        cdef int sources = self.source_starts[index + 1] - self.source_starts[index]
        cdef int targets = self.target_starts[index + 1] - self.target_starts[index]
        cdef Chain* chain
        if sources == 0 or targets == 0:
            return False
        pair.sides[0] = Sentence(&self.source_words[self.source_starts[index]], sources)
        pair.sides[1] = Sentence(&self.target_words[self.target_starts[index]], targets)
        resize_chain(&pair.chains[0], targets, sources)
        resize_chain(&pair.chains[1], sources, targets)
        cdef float* spare = pair.chains[1].posteriors.data()
        self.table.weigh(pair.sides[0], pair.sides[1], pair.chains[0].emissions.data(), spare)
        transpose(spare, sources, targets, pair.chains[1].emissions.data())
        for side in range(2):
            chain = &pair.chains[side]
            for word in range(chain.words):
                chain.nulls[word] = self.nulls[side, pair.sides[side].words[word]]
            if self.markov:
                markov_posteriors(
                    chain, &self.jumps[side, LONGEST], &self.mirrored[side, LONGEST], uses + side * JUMPS + LONGEST
                )
            else:
                independent_posteriors(chain)
        return True


cdef void transpose(const float* matrix, int rows, int columns, float* into) noexcept nogil:
    cdef int row, column
    for row in range(rows):
        for column in range(columns):
            into[column * rows + row] = matrix[row * columns + column]


cdef int collect_links(const Pair* pair, float least, bint geometric, vector[Link]* links) except -1 nogil:
    cdef Sentence source = pair.sides[0], target = pair.sides[1]
    cdef const float* of_source = pair.chains[0].posteriors.const_data()
    cdef const float* of_target = pair.chains[1].posteriors.const_data()
    cdef float product, least_product = least * least if geometric else least
    cdef int i, j
    for i in range(source.size):
        for j in range(target.size):
            product = of_source[i * target.size + j] * of_target[j * source.size + i]
            if product > least_product:
                links.push_back(Link(source.words[i], target.words[j], sqrtf(product) if geometric else product))
    return 0


cdef void note_best_links(const Chain* chain, const Chain* opposite, float least, uint8_t* links) noexcept nogil:
    cdef int word, state
    cdef float best, both
    for word in range(chain.words):
        best = 2 * least
        for state in range(chain.states):
            both = chain.posteriors[word * chain.states + state] + opposite.posteriors[state * chain.words + word]
            if both > best:
                best, links[word] = both, state
