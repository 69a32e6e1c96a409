"""Patterns that all threads share, under a memory cap.

New patterns, and old ones that are used again, go into the young generation. When that holds half the cap, the old
one is dropped. A grammar keeps its rules alive by itself, so nothing depends on what the cache still holds.
"""
from smtfb._ext.corpus_index cimport Match
from smtfb._ext.hashing cimport map_clear, map_get, map_setdefault
from smtfb._ext.rules cimport bytes_of_rules

cdef size_t OVERHEAD = 200  # for each pattern: its slots, and the allocator's headers


cdef class PatternCache:
    def __cinit__(self, size_t capacity):
        self.shards = new Shards()
        self.generation_bytes = capacity // (2 * SHARDS)

    def __dealloc__(self):
        del self.shards

    cdef int get(self, uint64_t key, shared_ptr[Pattern]* pattern) except -1 nogil:
        """Returns whether the key was found."""
        cdef Shard* shard = &self.shards.items[key % SHARDS]
        cdef int32_t number
        shard.lock.lock()
        try:
            number = map_get(&shard.generations[shard.young].numbers, key)
            if number >= 0:
                pattern[0] = shard.generations[shard.young].patterns[number]
                return True
            number = map_get(&shard.generations[1 - shard.young].numbers, key)
            if number >= 0:
                pattern[0] = shard.generations[1 - shard.young].patterns[number]
                self.insert(shard, key, pattern)
            return number >= 0
        finally:
            shard.lock.unlock()

    cdef int put(self, uint64_t key, const shared_ptr[Pattern]* pattern) except -1 nogil:
        cdef Shard* shard = &self.shards.items[key % SHARDS]
        shard.lock.lock()
        try:
            return self.insert(shard, key, pattern)
        finally:
            shard.lock.unlock()

    cdef int insert(self, Shard* shard, uint64_t key, const shared_ptr[Pattern]* pattern) except -1 nogil:
        cdef Generation* young = &shard.generations[shard.young]
        if young.bytes >= self.generation_bytes:
            shard.young = 1 - shard.young
            young = &shard.generations[shard.young]
            map_clear(&young.numbers)
            young.patterns.clear()
            young.bytes = 0
        young.patterns.push_back(pattern[0])
        map_setdefault(&young.numbers, key, young.patterns.size() - 1)
        young.bytes += OVERHEAD
        cdef Pattern* found = pattern.get()
        if found != NULL:
            young.bytes += sizeof(Pattern) + found.occurrences.listed.size() * sizeof(Match)
            young.bytes += bytes_of_rules(found.rules.get()) if found.rules.get() != NULL else 0
        return 0
