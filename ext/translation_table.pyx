"""The aligner's translation table, as the E-step reads it. smtfb.training.translation_table estimates it."""
from libc.stdint cimport int32_t, uint64_t

from smtfb._ext.jump_model cimport LONGEST

import numpy as np


cdef inline Entry* find_entry(const View* view, Row row, int32_t target) noexcept nogil:
    """The target's slot, or the free one where it belongs, whose count is 0."""
    cdef Entry* entries = <Entry*>view.entries.const_data() + row.start
    cdef size_t slot = (<uint64_t>target * 0x9E3779B97F4A7C15ULL >> 32) & row.mask
    while (entries[slot].target != target) & (entries[slot].target >= 0):
        slot = (slot + 1) & row.mask
    return entries + slot


cdef class TranslationTable:
    """Weights of drawing one word from another, in both directions. Without a view, all are 1."""

    def __cinit__(self):
        self.arrays = []

    def add_view(
        self,
        const int32_t[::1] classes,
        const int32_t[:] sources,
        const int32_t[:] targets,
        const float[:] counts,
        const float[:, :, ::1] factors,
    ):
        """Add a view finer than the last: counts of pairs of classes, which add up, and `Factors` by side and class."""
        cdef Py_ssize_t i
        cdef size_t start = 0, slots
        cdef Entry* entry
        self.arrays += [classes, factors]
        self.views.resize(self.views.size() + 1)
        cdef View* view = &self.views.back()
        view.classes = &classes[0]
        for i in range(2):
            view.factors[i] = <const Factors*>&factors[i, 0, 0]
        for size in np.bincount(sources, minlength=factors.shape[1]).tolist():
            slots = 1 << (2 * size).bit_length()
            view.rows.push_back(Row(start, slots - 1))
            start += slots
        view.entries.assign(start, Entry(-1, 0))
        for i in range(counts.shape[0]):
            entry = find_entry(view, view.rows[sources[i]], targets[i])
            entry.target = targets[i]
            entry.count += counts[i]

    cdef void weigh(self, Sentence source, Sentence target, float* of_source, float* of_target) noexcept nogil:
        """Fill two arrays of source x target words, with the weights of drawing either word from the other."""
        cdef size_t i
        for i in range(<size_t>source.size * target.size):
            of_source[i] = of_target[i] = 1
        for i in range(self.views.size()):
            refine(&self.views[i], source, target, of_source, of_target)


cdef void refine(const View* view, Sentence source, Sentence target, float* of_source, float* of_target) noexcept nogil:
    cdef int32_t[LONGEST] classes
    cdef float[LONGEST] counts, own, inherited, rarity
    cdef Factors factors
    cdef Row row
    cdef int i, j
    for j in range(target.size):
        classes[j] = view.classes[target.words[j]]
        factors = view.factors[1][classes[j]]
        own[j], inherited[j], rarity[j] = factors.own, factors.inherited, factors.rarity
    for i in range(source.size):
        row = view.rows[view.classes[source.words[i]]]
        factors = view.factors[0][view.classes[source.words[i]]]
        for j in range(target.size):
            counts[j] = find_entry(view, row, classes[j]).count
        for j in range(target.size):
            of_source[j] = counts[j] * own[j] * factors.rarity + inherited[j] * of_source[j]
            of_target[j] = counts[j] * factors.own * rarity[j] + factors.inherited * of_target[j]
        of_source += target.size
        of_target += target.size
