# Hashes, and the one hash map of the compiled core. All inline: there is no hashing.pyx.
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector


cdef extern from *:
    # Call it where the loop is: GCC drops a call to a function that does nothing but prefetch.
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil
    int lowest_bit "__builtin_ctzll"(uint64_t bits) noexcept nogil


cdef inline uint64_t mix(uint64_t value) noexcept nogil:
    """A bijection in which every input bit reaches the low bits."""
    value = (value ^ (value >> 32)) * 0x9E3779B97F4A7C15ULL
    value = (value ^ (value >> 29)) * 0xBF58476D1CE4E5B9ULL
    return value ^ (value >> 32)


cdef inline uint64_t combine(uint64_t seed, uint64_t value) noexcept nogil:
    """The hash of a sequence, from the hash of all but its last value."""
    return mix(seed + 0x2545F4914F6CDD1DULL + value * 0xD6E8FEB86659FD93ULL)


cdef inline uint64_t pair_key(uint32_t high, uint32_t low) noexcept nogil:
    return (<uint64_t>high << 32) | low


cdef inline uint64_t hash_text(const char* text, size_t size) noexcept nogil:
    """FNV-1a. Words and features are identified by this hash of their UTF-8 spelling."""
    cdef uint64_t value = 0xCBF29CE484222325ULL
    cdef size_t i
    for i in range(size):
        value = (value ^ <unsigned char>text[i]) * 0x100000001B3ULL
    return mix(value)


cdef struct MapSlot:
    uint64_t key
    int32_t value
    uint32_t stamp  # the slot is in use if this equals the map's stamp


cdef cppclass IndexMap:
    # Open addressing from 64-bit keys to values >= 0. Clearing takes constant time and keeps the memory.
    vector[MapSlot] slots  # empty, or a power of two that is at most half full
    size_t count
    uint32_t stamp

    inline IndexMap() nogil:
        this.count = 0
        this.stamp = 1


cdef inline MapSlot* map_probe(const IndexMap* table, uint64_t key) noexcept nogil:
    cdef size_t mask = table.slots.size() - 1
    cdef size_t i = ((key ^ (key >> 31)) * 0x9E3779B97F4A7C15ULL >> 32) & mask
    cdef MapSlot* slots = <MapSlot*>table.slots.const_data()
    while slots[i].stamp == table.stamp and slots[i].key != key:
        i = (i + 1) & mask
    return slots + i


cdef inline int32_t map_get(const IndexMap* table, uint64_t key) noexcept nogil:
    """The key's value, or -1."""
    if table.count == 0:
        return -1
    cdef MapSlot* slot = map_probe(table, key)
    return slot.value if slot.stamp == table.stamp else -1


cdef inline int map_grow(IndexMap* table) except -1 nogil:
    cdef vector[MapSlot] old
    cdef size_t i
    old.resize(max(<size_t>16, 2 * table.slots.size()))
    old.swap(table.slots)
    for i in range(old.size()):
        if old[i].stamp == table.stamp:
            map_probe(table, old[i].key)[0] = old[i]
    return 0


cdef inline int32_t map_setdefault(IndexMap* table, uint64_t key, int32_t value) except -1 nogil:
    """The key's value, which becomes `value` if the key is new."""
    if 2 * table.count >= table.slots.size():
        map_grow(table)
    cdef MapSlot* slot = map_probe(table, key)
    if slot.stamp != table.stamp:
        slot.key = key
        slot.value = value
        slot.stamp = table.stamp
        table.count += 1
    return slot.value


cdef inline void map_clear(IndexMap* table) noexcept nogil:
    table.count = 0
    table.stamp += 1
    if table.stamp == 0:
        table.slots.clear()
        table.stamp = 1
