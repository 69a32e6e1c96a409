"""The decoder's input: a sentence, or a lattice of alternatives."""
from smtfb._ext.features cimport feature_key


cdef class Lattice:
    """`positions[i]` is a word, or a list of arcs `(word, distance, copy, features)` that leave position i.

    `copy` is the word that a pass-through rule writes, or None for no such rule. New words and feature names go into
    the vocabulary, which should be the sentence's own.
    """

    def __init__(self, Vocabulary vocabulary, positions):
        cdef int32_t start, word, begin
        self.vocabulary, self.size, self.linear = vocabulary, len(positions), True
        for start, position in enumerate(positions):
            self.first_arc.push_back(self.arcs.size())
            if isinstance(position, str):
                word = vocabulary.add(position)
                self.arcs.push_back(Arc(start + 1, word, word, 0, 0))
                continue
            for text, distance, copy, features in position:
                if not 0 < distance <= self.size - start:
                    raise ValueError(f"the arc {text!r} from position {start} does not end inside the lattice")
                self.linear = self.linear and distance == 1
                begin = self.features.size()
                for name, value in features.items():
                    self.features.push_back(Feature(feature_key(name, vocabulary), value))
                word = -1 if copy is None else vocabulary.add(copy)
                self.arcs.push_back(Arc(start + distance, vocabulary.add(text), word, begin, self.features.size()))
        self.first_arc.resize(self.size + 2, self.arcs.size())

    cdef int32_t horizon(self, int32_t start, int32_t span) except -1 nogil:
        """The last position that `span` arcs reach from `start`. A span of 0 is no limit."""
        if span == 0 or span >= self.size - start:
            return self.size
        if self.linear:
            return start + span
        cdef vector[int32_t] distances = vector[int32_t](1, 0)  # from `start`
        cdef size_t here = 0, there
        cdef int32_t arc
        while here < distances.size():
            if distances[here] < span:
                for arc in range(self.first_arc[start + here], self.first_arc[start + here + 1]):
                    there = self.arcs[arc].end - start
                    if there >= distances.size():
                        distances.resize(there + 1, span)
                    distances[there] = min(distances[there], distances[here] + 1)
            here += 1
        return start + distances.size() - 1
