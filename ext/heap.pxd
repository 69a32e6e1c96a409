# A max-heap of items by score. Each is one integer, so sifting needs no unpredictable branch. There is no heap.pyx.
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from smtfb._ext.hashing cimport pair_key


cdef inline uint64_t heap_key(double score, int32_t item) noexcept nogil:
    """Sorts by the score in single precision, and then prefers the earlier item. The item -1 is the last of all."""
    cdef float rounded = score
    cdef int32_t bits
    memcpy(&bits, &rounded, 4)
    return pair_key(bits ^ (bits >> 31 | <int32_t>0x80000000U), ~item)


cdef inline int32_t item_of(uint64_t key) noexcept nogil:
    return ~<int32_t>key


cdef inline void sift_up(uint64_t* keys, size_t hole, uint64_t key) noexcept nogil:
    while hole and keys[(hole - 1) >> 1] < key:
        keys[hole] = keys[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    keys[hole] = key


cdef inline int heap_push(vector[uint64_t]* heap, uint64_t key) except -1 nogil:
    heap.push_back(key)
    sift_up(heap.data(), heap.size() - 1, key)
    return 0


cdef inline int32_t heap_pop(vector[uint64_t]* heap) noexcept nogil:
    cdef uint64_t* keys = heap.data()
    cdef size_t hole = 0, child = 1, last = heap.size() - 1
    cdef uint64_t top = keys[0], moved = keys[last]
    keys[last] = 0
    while child < last:
        child += keys[child] < keys[child + 1]
        keys[hole] = keys[child]
        hole, child = child, 2 * child + 1
    sift_up(keys, hole, moved)
    heap.pop_back()
    return item_of(top)
