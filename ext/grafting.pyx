"""Adds one derivation from elsewhere to a forest. It shares no node with the others, so it adds no further ones."""
cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from smtfb._ext.derivations cimport Derivations
from smtfb._ext.forest cimport Edge, Forest, Node, copy_edge
from smtfb._ext.hashing cimport IndexMap
from smtfb._ext.rules cimport Rule, source_of, target_of
from smtfb._ext.vocabulary cimport Spelling, Vocabulary


@cython.final
cdef class Graft:
    cdef Derivations derivations
    cdef Forest donor, result
    cdef IndexMap copies
    cdef size_t step

    cdef int run(self, Forest forest) except -1 nogil:
        cdef vector[Edge] rivals  # the goal's edges, which have to come last
        self.result.nodes, self.result.edges, self.result.tails = forest.nodes, forest.edges, forest.tails
        self.result.rows, self.result.rules = forest.rows, forest.rules
        if not forest.nodes.empty():
            rivals.assign(forest.edges.begin() + forest.nodes.back().edges_begin, forest.edges.end())
            self.result.edges.resize(forest.nodes.back().edges_begin)
            self.result.nodes.pop_back()
        self.add_step()
        self.result.edges.insert(self.result.edges.end() - 1, rivals.begin(), rivals.end())
        self.result.nodes[self.result.nodes.size() - 1].edges_end = self.result.edges.size()
        self.result.vocabulary.intern_lines(forest.vocabulary.text.data(), forest.vocabulary.text.size())
        self.result.vocabulary.intern_lines(self.donor.vocabulary.text.data(), self.donor.vocabulary.text.size())
        self.renumber_words(forest.rules.rules.size())
        return 0

    cdef int32_t add_step(self) except -1 nogil:
        """Add a node for the next step, after those for the steps under it, and return its number."""
        cdef Node node = self.donor.nodes[self.derivations.steps[self.step].node]
        cdef int32_t symbol, tail, edge = self.derivations.steps[self.step].edge
        cdef const Rule* rule = &self.donor.rules.rules[self.donor.edges[edge].rule]
        cdef vector[int32_t] tails
        tails.resize(rule.arity)
        self.step += 1
        for symbol in target_of(&self.donor.rules, rule)[:rule.target_size]:
            if symbol < 0:
                tail = self.add_step()
                tails[-1 - symbol] = tail
        copy_edge(self.donor, edge, self.result, &self.copies)
        self.result.tails.insert(self.result.tails.end(), tails.begin(), tails.end())
        self.result.nodes.push_back(Node(node.start, node.end, self.result.edges.size() - 1, self.result.edges.size()))
        return self.result.nodes.size() - 1

    cdef int renumber_words(self, size_t first_rule) except -1 nogil:
        """The two forests may number the input's own words differently."""
        cdef Rule* rule
        cdef int32_t* symbols
        cdef size_t number
        cdef int32_t i
        for number in range(first_rule, self.result.rules.rules.size()):
            rule = &self.result.rules.rules[number]
            rule.label = self.renumbered(rule.label)
            symbols = source_of(&self.result.rules, rule)
            for i in range(rule.source_size + rule.target_size):
                if symbols[i] >= 0:
                    symbols[i] = self.renumbered(symbols[i])
                elif i < rule.source_size:
                    symbols[i] = -1 - self.renumbered(-1 - symbols[i])
        return 0

    cdef int32_t renumbered(self, int32_t word) except -1 nogil:
        cdef Spelling spelling = self.donor.vocabulary.spelling(word)
        return self.result.vocabulary.intern(spelling.text, spelling.size)


def with_derivation(Forest forest, Derivations derivations, Py_ssize_t index=0):
    """A copy of the forest that also holds this derivation of the same input."""
    cdef Graft graft = Graft()
    graft.derivations, graft.donor = derivations, derivations.forest
    if forest.vocabulary.parent is not graft.donor.vocabulary.parent:
        raise ValueError("the derivation is another decoder's")
    graft.result = Forest(Vocabulary(forest.vocabulary.parent), forest.templates | graft.donor.templates)
    graft.step = derivations.step_starts[derivations.checked(index)]
    with nogil:
        graft.run(forest)
    return graft.result
