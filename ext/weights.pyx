"""The weights of the log-linear model."""
from libc.math cimport fabs

# Far above any tuned weight, and low enough that no sum of scores overflows.
LARGEST = 1e30


cdef class Weights:
    """Weights by feature name; a missing one is 0. Threads may read them while nobody writes."""

    def __init__(self, values=None):
        self.names = Vocabulary()
        for name, value in dict(values or {}).items():
            self[name] = value

    def __getitem__(self, str name):
        cdef int32_t index = self.names.find(name)
        return self.values[index] if index >= 0 else 0.0

    def __setitem__(self, str name, double value):
        if not fabs(value) <= LARGEST:
            raise ValueError(f"the weight of {name} must be a number of at most {LARGEST:g}, not {value}")
        cdef size_t index = self.names.add(name)
        if index == self.values.size():
            self.values.push_back(0)
        self.values[index] = value

    def __len__(self):
        return self.values.size()

    def __iter__(self):
        return iter(self.names)

    def __contains__(self, str name):
        return name in self.names

    def __reduce__(self):
        return Weights, (self.items(),)

    def keys(self):
        return list(self.names)

    def items(self):
        return list(zip(self.names, self.values))
