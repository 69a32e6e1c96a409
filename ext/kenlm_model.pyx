"""A language model that is asked through the kenlm package, under the GIL. KenLM binaries can be read no other way.

A State's `left` numbers a Fragment. So does its `right` while it is open; once closed, that numbers one of kenlm's own
states, which are minimal.
"""
import threading

cimport cython
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from smtfb._ext.language_model cimport CLOSED, UNKNOWN_WORD, Joint, LanguageModel, State, bonus
from smtfb._ext.vocabulary cimport Spelling, Vocabulary

# States made during a search are numbered from here, and forgotten when the thread's next search begins.
cdef uint32_t PASSING = 1 << 29


@cython.final
@cython.no_gc
cdef class Fragment:
    cdef tuple words
    cdef double score  # of the words with nothing before them
    cdef object after  # kenlm's state after them


@cython.final
cdef class Numbering:
    """Fragments by their words, and fragments that hold only a state by that."""

    cdef list fragments
    cdef dict numbers
    cdef uint32_t first

    def __init__(self, first):
        self.fragments, self.numbers, self.first = [], {}, first

    cdef uint32_t number(self, tuple words, double score, after) except? 0:
        cdef Fragment fragment
        key = after if words is None else words
        if (found := self.numbers.get(key)) is None:
            fragment = Fragment.__new__(Fragment)
            fragment.words, fragment.score, fragment.after = words, score, after
            self.fragments.append(fragment)
            found = self.numbers[key] = self.first + len(self.fragments) - 1
        return found


@cython.final
cdef class KenlmModel(LanguageModel):
    """`model` is a `kenlm.Model`, and `new_state` is `kenlm.State`."""

    cdef object model, new_state, score_word, score_fully, thread
    cdef Py_ssize_t reach
    cdef Vocabulary words
    cdef Numbering lasting

    def __init__(self, model, new_state):
        self.model, self.new_state, self.reach = model, new_state, model.order - 1
        self.score_word, self.score_fully = model.BaseScore, model.BaseFullScore
        self.words = Vocabulary.from_bytes(b"<unk>\n<s>\n</s>\n")
        self.thread, self.lasting = threading.local(), Numbering(0)
        empty, start = new_state(), new_state()
        model.NullContextWrite(empty)
        model.BeginSentenceWrite(start)
        self.lasting.number((), 0, empty)
        self.start = State(CLOSED, self.lasting.number(None, 0, start))

    cdef uint32_t index(self, Spelling word) except? 0 nogil:
        with gil:
            text = word.text[:word.size].decode()
            return self.words.add(text) if text in self.model else UNKNOWN_WORD

    cdef int append(self, State* state, uint32_t word, float* score) except -1 nogil:
        with gil:
            score[0] += self.extend(state, (self.words.word(word),), self.lasting)
        return 0

    cdef int look_up(self, State first, uint32_t second_left, Joint* joint) except -1 nogil:
        with gil:
            joint.correction = self.correction(&first, second_left, self.thread.passing)
        joint.state = first
        return 0

    cdef int begin_search(self, vector[Joint]* memo) except -1 nogil:
        with gil:
            self.thread.passing = Numbering(PASSING)
        memo.clear()
        return LanguageModel.begin_search(self, memo)

    cdef Fragment fragment(self, uint32_t number, Numbering passing):
        number &= CLOSED - 1
        return passing.fragments[number - PASSING] if number >= PASSING else self.lasting.fragments[number]

    cdef double correction(self, State* first, uint32_t second_left, Numbering passing) except? -1:
        cdef Fragment second = self.fragment(second_left, passing)
        return self.extend(first, second.words, passing) - second.score

    cdef double extend(self, State* state, tuple words, Numbering numbering) except? -1:
        """Add words to a fragment, and return their score.

        It closes with the first word that makes it longer than any n-gram which could reach back from it.
        """
        cdef Fragment opening = self.fragment(state.right, numbering)
        cdef bint closed = state.left & CLOSED
        cdef double total = 0
        cdef Py_ssize_t length
        left, after = opening.words, opening.after
        for word in words:
            before, after = after, self.new_state()
            if closed:
                total += self.score_word(before, word, after)
                continue
            found, left = self.score_fully(before, word, after), left + (word,)
            length = len(left)
            total += found.log_prob + (bonus(length) if found.ngram_length == length else 0)
            if closed := found.ngram_length < length or length == self.reach:
                state.left = numbering.number(left, opening.score + total, after) | CLOSED
        if closed:
            state.right = numbering.number(None, 0, after)
        else:
            state.left = state.right = numbering.number(left, opening.score + total, after)
        return total
