"""A parser's rules and their automaton, as flat arrays."""
from smtfb._ext.features cimport feature_key


cdef uint64_t atom_of(str word, Vocabulary vocabulary) except? 0:
    """Atoms end up in the names of features, where `=` would start the value."""
    return feature_key(word.replace("=", "_"), vocabulary)


cdef class Fragments:
    """The arguments list the fields of the structs in fragments.pxd, with strings for atoms and words."""

    def __init__(self, Vocabulary vocabulary, fragments, states, choices, successors):
        cdef Fragment fragment
        cdef int i
        numbers = {}
        self.vocabulary = vocabulary
        for outcomes, family, label, leaves, copies, suffix, closes in fragments:
            fragment.atom, fragment.family = atom_of(outcomes[0], vocabulary), atom_of(family, vocabulary)
            for i in range(OUTCOMES):
                fragment.outcomes[i] = numbers.setdefault(outcomes[i], len(numbers)) if i < len(outcomes) else -1
            fragment.label = vocabulary.add(label) if label else -1
            fragment.leaves_begin = self.leaves.size()
            for token in leaves:
                self.leaves.push_back(vocabulary.add(token))
            fragment.leaves_end = self.leaves.size()
            fragment.copies, fragment.suffix, fragment.closes = copies, vocabulary.add(suffix), closes
            self.fragments.push_back(fragment)
        self.outcomes = [atom_of(outcome, vocabulary) for outcome in numbers]
        for slot, group, choice, closer, result in states:
            self.states.push_back(
                NodeState(atom_of(slot, vocabulary), atom_of(group, vocabulary), choice, closer, result)
            )
        self.choices.resize(len(choices))
        for i, listed in enumerate(choices):
            for number, state in listed:
                self.choices[i].push_back(Choice(number, state))
        self.successors = successors
