from libc.stdint cimport int32_t, uint64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from smtfb._ext.chart cimport Chart
from smtfb._ext.features cimport FeatureFunctions
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.parse_features cimport Describer, Fact
from smtfb._ext.parse_steps cimport Option, Steps
from smtfb._ext.rules cimport RuleTable


cdef class ChartWriter:
    cdef FeatureFunctions functions
    cdef Steps steps
    cdef Describer describer
    cdef vector[string] template_names
    cdef int32_t label
    cdef bint named        # whether each chart holds the names of its features
    cdef IndexMap spelt    # from a fact and an outcome to its place in `keys`; without names, kept from chart to chart
    cdef vector[uint64_t] keys
    # The chart in hand:
    cdef Chart chart
    cdef RuleTable* rules
    cdef IndexMap cells    # by the first and the last step of a subtree
    cdef IndexMap groups   # by what makes up a rule
    cdef vector[int32_t] path, pending  # the steps of one parse, and the cells that wait for their parent
    cdef string name

    cdef Chart write(self, const vector[int32_t]& parses)
    cdef int write_goal(self, const vector[int32_t]& parses) except -1 nogil
    cdef int32_t write_subtree(self, size_t* place) except -1 nogil
    cdef int32_t write_cell(self, int32_t first, int32_t closer, size_t children) except -1 nogil
    cdef int32_t write_rule(self, Option option, int32_t arity) except -1 nogil
    cdef int32_t token(self, int32_t stem, const char* ending, size_t size) except -1 nogil
    cdef int write_step(self, int32_t step) except -1 nogil
    cdef int write_fact(self, const Fact* fact, uint64_t outcome) except -1 nogil
    cdef int spell_atom(self, char separator, uint64_t atom) except -1 nogil
    cdef int32_t end_path(self) except -1 nogil
