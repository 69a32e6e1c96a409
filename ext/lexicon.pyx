"""Word translation probabilities, as a hash table that is mapped from disk."""
import numpy as np

from libc.stdint cimport uint8_t

from smtfb.storage.arrays import damaged_array


cdef class Lexicon:
    def __init__(self, array):
        cdef const uint8_t[:, ::1] view = array
        if view.shape[1] != sizeof(Costs) or len(array).bit_count() != 1:
            raise damaged_array(array)
        self.array, self.slots, self.mask = array, <const Costs*>&view[0, 0], view.shape[0] - 1

    cdef int fail(self) except -1 nogil:
        with gil:
            raise damaged_array(self.array)

    @staticmethod
    def build(
        const int32_t[::1] sources, const int32_t[::1] targets,
        const float[::1] target_given_source, const float[::1] source_given_target,
    ):
        cdef Lexicon lexicon = Lexicon(np.empty((1 << int(1.5 * len(sources)).bit_length(), sizeof(Costs)), np.uint8))
        cdef Costs* slot = <Costs*>lexicon.slots
        cdef Py_ssize_t i
        for i in range(<Py_ssize_t>lexicon.mask + 1):
            slot[i] = Costs(-1, -1, UNSEEN, UNSEEN)
        for i in range(sources.shape[0]):
            slot = <Costs*>costs_of(lexicon, sources[i], targets[i])
            slot[0] = Costs(sources[i], targets[i], target_given_source[i], source_given_target[i])
        return lexicon
