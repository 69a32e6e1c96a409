"""The E-step of alignment by agreement (Liang et al. 2006): both directions count the product of their posteriors.

Side 0 is the source and side 1 the target. Direction d draws the words of side d from those of the other side.
A probability of drawing a word is always divided by the word's frequency, which changes no posterior, and makes a
pair's value comparable between a view of whole words and a view of their prefixes.
"""
from libc.math cimport sqrtf, powf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport IndexMap, map_get, map_setdefault, pair_key, prefetch
from smtfb._ext.jump_model cimport JUMPS, LONGEST, Chain, independent_posteriors, markov_posteriors, resize_chain

import numpy as np

cdef enum:
    NO_LINK = 255

JUMP_WIDTHS = np.arange(-LONGEST, LONGEST + 1)

cdef float[8] K
def knobs(values):
    for i, v in enumerate(values):
        K[i] = v

cdef struct Event:
    int32_t source, target  # words
    float count


cdef struct Entry:
    int32_t target  # -1 in a free slot
    float count


cdef struct Row:
    size_t start
    size_t mask  # one less than its slots, a power of two


cdef class Expectations:
    """What one batch of pairs adds to the counts. Batches are summed in order, so threads change no result."""

    cdef vector[Event] events
    cdef readonly object jump_uses

    def __cinit__(self):
        self.jump_uses = np.zeros((2, JUMPS), np.float32)


cdef class PairCounts:
    """Expected links between the classes of one view."""

    cdef const int32_t[::1] classes
    cdef IndexMap indices
    cdef vector[Event] events  # of classes

    def __init__(self, const int32_t[::1] classes):
        self.classes = classes

    def add(self, Expectations batch not None):
        cdef Event event
        cdef size_t index
        with nogil:
            for event in batch.events:
                event.source, event.target = self.classes[event.source], self.classes[event.target]
                index = map_setdefault(&self.indices, pair_key(event.source, event.target), self.events.size())
                if index == self.events.size():
                    self.events.push_back(event)
                else:
                    self.events[index].count += event.count

    def columns(self):
        table = np.frombuffer((<char*>self.events.data())[:sizeof(Event) * self.events.size()], np.int32).reshape(-1, 3)
        return table[:, 0], table[:, 1], table[:, 2].view(np.float32)


cdef struct View:
    # value(word | state) = count * own[state] * rarity[word] + inherited[state] * the coarser view's value
    const int32_t* classes
    const float* own[2]
    const float* inherited[2]
    const float* rarity[2]
    vector[Row] rows  # a small hash table for each source class keeps a sentence's look-ups close together
    vector[Entry] entries


cdef inline Entry* find_entry(Entry* entries, size_t mask, int32_t target) noexcept nogil:
    cdef size_t slot = (<uint64_t>target * 0x9E3779B97F4A7C15ULL >> 32) & mask
    while entries[slot].target != target and entries[slot].target >= 0:
        slot = (slot + 1) & mask
    return entries + slot


cdef struct Pair:
    const int32_t* words[2]
    Chain chains[2]
    vector[float] counts, own, inherited, rarity
    vector[int32_t] classes


cdef class Model:
    cdef const int32_t[::1] source_words, target_words
    cdef const int64_t[::1] source_starts, target_starts
    cdef vector[View] views
    cdef list arrays
    cdef const float[:, ::1] nulls, jumps, mirrored
    cdef bint markov

    def __init__(self, source, target, nulls, jumps):
        self.source_words, self.source_starts = source.words, source.starts
        self.target_words, self.target_starts = target.words, target.starts
        self.nulls = nulls
        self.arrays = []
        self.markov = jumps is not None
        if self.markov:
            self.jumps, self.mirrored = jumps, jumps[:, ::-1].copy()

    def add_view(self, const int32_t[::1] classes, const int32_t[:] sources, const int32_t[:] targets, const float[:] counts,
                 const float[:, ::1] own, const float[:, ::1] inherited, const float[:, ::1] rarity):
        self.arrays += [classes, own, inherited, rarity]
        self.views.resize(self.views.size() + 1)
        cdef View* view = &self.views.back()
        cdef int side
        cdef Py_ssize_t i
        cdef size_t start = 0, slots
        cdef Row row
        view.classes = &classes[0]
        for side in range(2):
            view.own[side], view.inherited[side], view.rarity[side] = &own[side, 0], &inherited[side, 0], &rarity[side, 0]
        for size in np.bincount(sources, minlength=own.shape[1]).tolist():
            slots = 1 << (3 * size).bit_length()
            view.rows.push_back(Row(start, slots - 1))
            start += slots
        view.entries.assign(start, Entry(-1, 0))
        for i in range(counts.shape[0]):
            row = view.rows[sources[i]]
            find_entry(&view.entries[row.start], row.mask, targets[i])[0] = Entry(targets[i], counts[i])

    cdef int infer(self, Pair* pair, Py_ssize_t index, float[:, ::1] uses) except -1 nogil:
        cdef int sources = self.source_starts[index + 1] - self.source_starts[index]
        cdef int targets = self.target_starts[index + 1] - self.target_starts[index]
        cdef int side, i, j
        cdef size_t view
        cdef Chain* chain
        if sources == 0 or targets == 0:
            return 0
        pair.words[0] = &self.source_words[self.source_starts[index]]
        pair.words[1] = &self.target_words[self.target_starts[index]]
        resize_chain(&pair.chains[0], targets, sources)
        resize_chain(&pair.chains[1], sources, targets)
        pair.chains[0].emissions.assign(sources * targets, 1)
        pair.chains[1].posteriors.assign(sources * targets, 1)
        for view in range(self.views.size()):
            refine(pair, &self.views[view])
        for i in range(sources):
            for j in range(targets):
                pair.chains[1].emissions[j * sources + i] = pair.chains[1].posteriors[i * targets + j]
        for side in range(2):
            chain = &pair.chains[side]
            for i in range(chain.words):
                chain.nulls[i] = self.nulls[side, pair.words[side][i]]
            if self.markov:
                markov_posteriors(chain, &self.jumps[side, LONGEST], &self.mirrored[side, LONGEST], &uses[side, LONGEST])
            else:
                independent_posteriors(chain)
        return 1

    def expect(self, Py_ssize_t first, Py_ssize_t last, float floor):
        cdef Expectations batch = Expectations()
        cdef float[:, ::1] uses = batch.jump_uses
        cdef Pair pair
        cdef Py_ssize_t index
        cdef int i, j, sources, targets
        cdef float count, a, b
        with nogil:
            for index in range(first, last):
                if self.infer(&pair, index, uses):
                    sources, targets = pair.chains[0].words, pair.chains[1].words
                    for i in range(sources):
                        for j in range(targets):
                            a, b = pair.chains[0].posteriors[i * targets + j], pair.chains[1].posteriors[j * sources + i]
                            count = a * b
                            if K[0] and self.markov:
                                count = (1 - K[0]) * count + K[0] * sqrtf(count)
                            if K[1] and self.markov:
                                count = (1 - K[1]) * count + K[1] * (a + b) / 2
                            if count > floor:
                                batch.events.push_back(Event(pair.words[0][i], pair.words[1][j], count))
        return batch

    def decode(self, Py_ssize_t first, Py_ssize_t last, uint8_t[::1] reverse, uint8_t[::1] forward):
        cdef float[:, ::1] uses = Expectations().jump_uses
        cdef Pair pair
        cdef Py_ssize_t index
        with nogil:
            for index in range(first, last):
                if self.infer(&pair, index, uses):
                    best_links(&pair.chains[0], &pair.chains[1], &reverse[self.source_starts[index]])
                    best_links(&pair.chains[1], &pair.chains[0], &forward[self.target_starts[index]])


cdef void best_links(const Chain* chain, const Chain* other, uint8_t* links) noexcept nogil:
    cdef int word, state
    cdef float best, score, a, b
    for word in range(chain.words):
        best = K[2]
        for state in range(chain.states):
            a, b = chain.posteriors[word * chain.states + state], other.posteriors[state * chain.words + word]
            score = K[3] * a + (1 - K[3]) * b
            if score > best:
                best, links[word] = score, state


cdef int refine(Pair* pair, View* view) except -1 nogil:
    cdef int i, j, sources = pair.chains[0].words, targets = pair.chains[1].words
    cdef int32_t kind
    cdef Row row
    pair.classes.resize(targets)
    pair.counts.resize(targets)
    pair.own.resize(targets)
    pair.inherited.resize(targets)
    pair.rarity.resize(targets)
    cdef float* counts = pair.counts.data()
    cdef float* own = pair.own.data()
    cdef float* inherited = pair.inherited.data()
    cdef float* rarity = pair.rarity.data()
    cdef float* values
    cdef float a, b
    for j in range(targets):
        kind = pair.classes[j] = view.classes[pair.words[1][j]]
        own[j], inherited[j], rarity[j] = view.own[1][kind], view.inherited[1][kind], view.rarity[1][kind]
    for i in range(sources):
        kind = view.classes[pair.words[0][i]]
        row = view.rows[kind]
        for j in range(targets):
            counts[j] = find_entry(&view.entries[row.start], row.mask, pair.classes[j]).count
        values, a = &pair.chains[0].emissions[i * targets], view.rarity[0][kind]
        for j in range(targets):
            values[j] = counts[j] * own[j] * a + inherited[j] * values[j]
        values, a, b = &pair.chains[1].posteriors[i * targets], view.own[0][kind], view.inherited[0][kind]
        for j in range(targets):
            values[j] = counts[j] * rarity[j] * a + b * values[j]
    return 0
