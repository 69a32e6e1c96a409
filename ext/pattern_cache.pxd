from libc.stdint cimport int32_t, uint64_t
from libcpp.memory cimport shared_ptr
from libcpp.mutex cimport mutex
from libcpp.vector cimport vector

from smtfb._ext.corpus_index cimport Occurrences
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.rule_counts cimport VARIANTS
from smtfb._ext.rules cimport RuleTable


cdef enum:
    SHARDS = 64


cdef cppclass Pattern:
    # All that the corpus says about a core pattern. It never changes once it is cached.
    Occurrences occurrences        # left empty if no longer pattern can grow from it
    shared_ptr[RuleTable] rules    # null if it yields none
    int32_t bounds[VARIANTS + 1]   # variant v is rules bounds[v]..bounds[v + 1]


cdef cppclass Generation:
    IndexMap numbers
    vector[shared_ptr[Pattern]] patterns
    size_t bytes


cdef cppclass Shard:
    mutex lock
    Generation generations[2]
    int young


cdef cppclass Shards:
    Shard items[SHARDS]


cdef class PatternCache:
    cdef Shards* shards
    cdef size_t generation_bytes

    cdef int get(self, uint64_t key, shared_ptr[Pattern]* pattern) except -1 nogil
    cdef int put(self, uint64_t key, const shared_ptr[Pattern]* pattern) except -1 nogil
    cdef int insert(self, Shard* shard, uint64_t key, const shared_ptr[Pattern]* pattern) except -1 nogil
