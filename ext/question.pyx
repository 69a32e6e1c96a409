"""A question as a parser's search sees it."""
from smtfb._ext.fragments cimport Fragments, atom_of


cdef class Question:
    """`words` are (spelling, stem, masked stem, content, probability of a name), `cues` (atom, position, value) and
    `mentions` (start, end, kinds, text, identity, features, cues). Word i has the associations of row `rows[i]` of
    the lexicon, or none if that is -1.
    """

    def __init__(self, Fragments fragments, words, cues, mentions, list rows, starts, associations):
        cdef Vocabulary vocabulary = Vocabulary(fragments.vocabulary)
        cdef Mention mention
        self.vocabulary = vocabulary
        for spelling, stem, masked, content, in_name in words:
            self.words.push_back(QuestionWord(
                vocabulary.add(spelling), atom_of(stem, vocabulary), atom_of(masked, vocabulary), content, in_name
            ))
        for atom, position, value in cues:
            self.cues.push_back(Cue(atom_of(atom, vocabulary), position, value))
        for mention.start, mention.end, mention.kinds, text, identity, features, paired in mentions:
            mention.text, mention.atom = vocabulary.add(text), atom_of(identity, vocabulary)
            mention.scores_begin = self.mention_cues.size()
            for atom, value in features.items():
                self.mention_cues.push_back(Cue(atom_of(atom, vocabulary), mention.start, value))
            mention.cues_begin = self.mention_cues.size()
            for atom in paired:
                self.mention_cues.push_back(Cue(atom_of(atom, vocabulary), mention.start, 1))
            mention.cues_end = self.mention_cues.size()
            self.mentions.push_back(mention)
        self.add_links(starts, associations, rows, fragments.fragments.size())

    cdef int add_links(
        self, const int32_t[::1] starts, const Association[::1] table, list rows, size_t count
    ) except -1:
        """A counting sort by fragment. Starts are filled one place ahead, and move into place as links arrive."""
        cdef int32_t position, row, i
        self.link_starts.resize(count + 2, 0)
        for row in rows:
            if row >= 0:
                for i in range(starts[row], starts[row + 1]):
                    self.link_starts[table[i].fragment + 2] += 1
        for i in range(2, <int32_t>count + 2):
            self.link_starts[i] += self.link_starts[i - 1]
        self.links.resize(self.link_starts.back())
        for position, row in enumerate(rows):
            if row >= 0:
                for i in range(starts[row], starts[row + 1]):
                    self.links[self.link_starts[table[i].fragment + 1]] = Link(position, table[i])
                    self.link_starts[table[i].fragment + 1] += 1
        return 0
